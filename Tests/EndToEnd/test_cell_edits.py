"""A write that goes straight to a CSV file's cells does what it does in a transaction, by way of JSON."""

import random
import re

import pytest

COLUMNS = {
    "n": ["1", "20", "", "-3", "4.50", " 7"],
    "price": ["$1.00", "$20.50", '"$1,200.00"', ""],
    "note": ["a", '"b, c"', "", '""', '"two\nlines"', "#1", "'=x", "N/A", "é"],
    "ok": ["TRUE", "FALSE", ""],
}
PICKS = [
    "",
    "where n > 2",
    "where id % 2 == 0",
    "sort note desc limit 3",
    "last",
    "skip 1 limit 4 reverse",
    "where id == 3",
]
WRITES = [
    "update n += 1",
    "update n = null, price = null, note = null, ok = null",
    'update note = note + "!", ok = not ok',
    'update note = "12"',
    'update note = "x,\\"y\\"\\n"',
    'update n = "many"',
    "update price = price * 2, price += 1",
    "update price = price, n = n",
    "update note = [1]",
    "update n = position()",
    "update extra = n * 2, more = note",
    'update extra = "12", note = null',
    "update extra = null, notes = ok",
    "update extra += 1",
    "update n -= 0.5, price -= 1",
    "update id = id + 1",
    'update id = "k\\(id)", n = id',
    "update id = 2",
    "update _id = n",
    'default extra = n, note = "x"',
    "default n = [1]",
    "unset note",
    "unset ok, n",
    "unset n, price, note, ok",
    "rename note to remark",
    'rename ok to "a,b"',
    "rename n to note",
    'insert {note: "x, y", price: 3, n: 1.50}',
    'insert [{id: 50, extra: true}, {note: "12"}, {}]',
    "insert {id: 1}",
    "insert {note: [1]}",
    "insert (t first without id)",
    "delete",
]


def table(chance):
    end = chance.choice(["\n", "\r\n"])
    separator, ids_first = chance.choice([",", ",", ", "]), chance.random() < 0.7
    lines = [separator.join(["id", *COLUMNS] if ids_first else [*COLUMNS, "id"])]
    for number in range(chance.randrange(1, 9)):
        cells = [chance.choice(choices) for choices in COLUMNS.values()]
        cells = [str(number), *cells] if ids_first else [*cells, str(number)]
        lines.append(separator.join(cells[: chance.choice([5, 5, 5, 3])]))
        lines += [""] * (chance.random() < 0.1)
    return (end.join(lines) + chance.choice([end, end, ""])).encode()


def outcome(store, text, script):
    """Whether it has failed, the file afterwards, and its warnings."""
    store.write("t.csv", text)
    lines = store.run("-e", script, status=None)[1].splitlines()
    failed = any("error: " in line for line in lines)
    warnings = sorted(line.split("warning: ", 1)[1] for line in lines if "warning: " in line)
    return failed, re.sub(rb"[0-9a-f]{8}-[0-9a-f-]{27}", b"a new key", store.read("t.csv")), [] if failed else warnings


@pytest.mark.parametrize("seed", range(6))
def test_both_ways_write_the_same_bytes(store, seed):
    chance = random.Random(seed)
    for write in WRITES * 2:
        is_for_all = write.startswith(("rename", "insert")) or (write.startswith("unset") and chance.random() < 0.3)
        text, pick = table(chance), "" if is_for_all else chance.choice(PICKS)
        statement = f"t {pick} {write if pick or write != 'delete' else 'delete all'}"
        direct, by_json = (outcome(store, text, script) for script in (statement, f"begin; {statement}; commit"))
        assert direct == by_json, (statement, text)


@pytest.mark.parametrize(
    "statement",
    [
        'where id % 3 == 0 update fee += 1, name = name + "!"',
        "sort fee desc, id update fee = fee + id",
        'update fee = if(id > 50000, "free", fee)',
        "update fee = if(id == 55555, [1], fee + 1)",
        "update fee += (@t max fee)",
        "where id % 2 == 0 update fee = position()",
        "where id > 40000 update twice = fee * 2",
        "unset name",
        "where id % 3 == 0 unset name, fee",
        "where id >= 0 unset name",
        "where id > 50000 update id += 1",
        "default twice = fee * 2, name = 1",
        'insert [{name: "new"}, {id: 70000, extra: 1}]',
        "rename name to title",
    ],
)
def test_both_ways_agree_on_a_file_that_every_core_works_on(store, statement):
    text = ("id,name,fee\n" + "".join(f"{n},a name of some length {n},{n % 7}.50\n" for n in range(60_000))).encode()
    direct, by_json = (outcome(store, text, script) for script in (f"t {statement}", f"begin; t {statement}; commit"))
    assert direct == by_json
    assert direct[0] == ("[1]" in statement) == (direct[1] == text)


def test_only_the_cells_that_change_are_written_and_undo_takes_them_back(store):
    rows = [f'{number},"name {number}",{number % 7}.50\n' for number in range(30_000)]
    before = "id,name,fee\n" + "".join(rows)
    store.write("t.csv", before)
    store.do("t where id % 1000 == 1 sort id desc update fee += 0.25; t where id >= 29998 delete")
    wanted = [row.replace(".50", ".75") if number % 1000 == 1 else row for number, row in enumerate(rows[:-2])]
    assert store.read("t.csv").decode() == "id,name,fee\n" + "".join(wanted)
    store.do("undo; undo")
    assert store.read("t.csv").decode() == before


@pytest.mark.parametrize(
    "name, text, statements",
    [
        ("t.csv", "id,n\n1,4\n2,5\n", 't insert {n: 1}; t first update n = "x"; t get n'),
        ("t.csv", "id,n\n1,4\n2,5\n", 'begin; t first update n = "x"; commit; t get n; undo; t get n'),
        ("t.yaml", "a: &n 1\nb: *n\n", "t update a = 2; t get b"),
    ],
)
def test_a_dry_run_reads_what_the_real_run_reads(store, name, text, statements):
    store.write(name, text)
    rehearsed = store.do(statements, "--dry-run")[0]
    assert store.read(name).decode() == text
    assert rehearsed.split("--- ")[0].split("diff --git")[0] == store.do(statements)[0]


@pytest.mark.parametrize("script", ["%s", "begin; %s; commit"])
def test_a_numeric_string_adds_to_an_empty_cell_as_a_number(store, script):
    store.write("t.csv", "id,a\n1,\n2,4\n")
    store.do(script % 't update a += "3"')
    assert store.read("t.csv") == b"id,a\n1,3\n2,7\n"


def test_a_new_column_is_told_from_a_misspelling(store):
    store.write("t.csv", "id,price\n1,4\n2,5\n")
    assert "`prize` is a new field, and is much like `price`" in store.do("t last update prize = 1")[1]
    assert store.read("t.csv") == b"id,price,prize\n1,4,\n2,5,1\n"
    assert store.value("begin; t last update extra = 2; t sum extra; commit") == 2


def test_a_delete_of_cells_still_finds_the_referrers_and_follows_references(store):
    store.write("users.csv", "id,name\n1,Ann\n2,Ben\n3,Cy\n")
    store.write("posts.csv", "id,userId,by\n1,2,\n2,3,\n")
    assert "posts.userId" in store.do("users where id == 3 delete")[1]
    store.do("posts first update by = userId->name")
    assert store.read("posts.csv") == b"id,userId,by\n1,2,Ben\n2,3,\n"


def test_a_changed_key_in_cells_stays_unique_and_takes_its_references_along(store):
    store.write("users.csv", "id,boss\n1,\n2,1\n3,2\n")
    store.write("posts.csv", "id,userId\n1,2\n2,3\n")
    assert "already has a document with id 3" in store.refuse("users where id < 3 update id += 1")
    rules = "relate posts.userId to users on update cascade; relate users.boss to users on update cascade"
    store.do(f"{rules}; users update id += 1")
    assert store.read("users.csv") == b"id,boss\n2,\n3,2\n4,3\n"
    assert store.read("posts.csv") == b"id,userId\n1,3\n2,4\n"
    assert "1 reference in posts.userId is left dangling" in store.run("-e", "users last update id = 9")[1]


@pytest.mark.parametrize("way", ["{}", "begin; {}; commit"])
@pytest.mark.parametrize(
    "statement, expected",
    [
        ("update c = id", "id,a,c|1,x,1|\ufeffid,a,c|2,y,2|id,a,c|"),
        ("rename id to xid", "xid,a|1,x|\ufeffxid,a|2,y|xid,a|"),
        ("rename id to `i,d`", '"i,d",a|1,x|"i,d",a|2,y|"i,d",a|'),
        ("unset a", "id|1|\ufeffid|2|id|"),
        ("insert {id: 3, c: 4}", "id,a,c|1,x,|\ufeffid,a,c|2,y,|3,,4|id,a,c|"),
    ],
)
def test_a_header_that_is_repeated_changes_with_the_first(store, way, statement, expected):
    store.write("t.csv", "id,a\n1,x\n\ufeffid,a\n2,y\nid,a\n".encode())
    store.do(way.format(f"t {statement}"))
    assert store.read("t.csv").decode() == expected.replace("|", "\n")


def test_a_comment_that_would_become_a_row_is_named_as_the_cause(store):
    store.write("t.csv", "id,a\n1,x\n# c\n2,y\n")
    assert "a comment in t.csv would be read as a row" in store.refuse("t unset a")


@pytest.mark.parametrize("key", ['"$2"', '" 2"'])
@pytest.mark.parametrize("write", ["first update id = {}", "insert {{id: {}}}"])
def test_a_key_is_unique_as_its_cell_will_be_read(store, key, write):
    store.write("t.csv", "id,n\n1,a\n2,b\n")
    assert "already has a document with id 2" in store.refuse("t " + write.format(key))
    store.write("t.csv", "id,n\nx,a\n2,b\n")
    store.run("-e", "t " + write.format(key))


def test_a_total_whose_sums_stay_gets_no_note(store):
    store.write("t.csv", "id,n,amount\n1,a,10\n2,b,20\n,Total,30\n")
    assert "new sums" not in store.run("-e", 't update z = "k"')[1]
    assert "new sums" in store.run("-e", "t first update amount += 1")[1]


def test_a_delete_of_cells_reads_the_column_that_a_relation_names(store):
    store.write("users.csv", "id,email\n1,a@x\n2,b@x\n")
    store.write("posts.csv", "id,author\n1,a@x\n2,b@x\n")
    store.do("relate posts.author to users.email on delete cascade; users where id == 1 delete")
    assert store.read("posts.csv") == b"id,author\n2,b@x\n"


@pytest.mark.parametrize("key", ['""', '" "', '"NA"'])
@pytest.mark.parametrize(
    ("users", "posts"),
    [
        ("id,n\n1,a\n2,b\n", "id,userId\n1,1\n2,2\n"),
        ("id,n\nk,a\n2,b\n", "id,userId\n1,k\n2,2\n"),
        ("id,n\n1,a\n2,b\n", [{"id": 1, "userId": 1}]),
        ([{"id": "1"}, {"id": "2"}], "id,userId\n1,1\n2,2\n"),
        ([{"id": {"$numberLong": "1"}}], "id,userId\n1,1\n2,2\n"),
    ],
)
def test_a_reference_does_not_follow_a_key_that_would_be_read_as_null(store, users, posts, key):
    for name, content in (("users", users), ("posts", posts)):
        store.write(name + (".csv" if isinstance(content, str) else ".json"), content)
    statement = f"relate posts.userId to users on update cascade; users first update id = {key}"
    assert f"cannot follow a key to {key}" in store.refuse(statement)


def test_among_text_a_marker_is_a_key_like_any_other(store):
    store.write("lands.csv", "id,n\nSW,Namibia\nZA,South Africa\n")
    store.write("towns.csv", "id,landId\n1,SW\n2,ZA\n")
    relation = "relate towns.landId to lands on update cascade"
    store.run("-e", f'{relation}; lands first update id = "NA"')
    assert store.do(f"{relation}; towns first get landId->n", "-r")[0] == "Namibia\n"
