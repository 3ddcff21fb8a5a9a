"""At the stated limits everything works, and past them the refusal is clear. Memory and processor time are capped."""

import resource
import signal
import sys
import time

import pytest


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def run(store, script, status=0):
    store.write("script.dsh", script)
    return store.run("-q", "-o", "jsonl", "script.dsh", status=status, preexec_fn=cap)


@pytest.mark.parametrize("opener, closer", [("[", "]"), ('{"a":', "}")])
def test_data_nests_a_thousand_levels(store, opener, closer):
    deep = opener * 998 + "1" + closer * 998
    store.write("t.json", f'[{{"d":{deep}}}]')
    out, _ = run(store, "t update e = d; t where d == e sort d distinct this; let $s = t schema; t schema jsonschema")
    assert out.startswith(f'{{"d":{deep},"e":{deep}}}\n')
    assert "1,000 levels" in run(store, "t update e = [d]", status=1)[1]
    for depth in (1001, 1_000_000):
        store.write("t.json", opener * depth + "1" + closer * depth)
        assert "1,000 levels" in run(store, "t count", status=1)[1]


@pytest.mark.parametrize("opener, closer", [("(", ")"), ("[", "]"), ("not ", ""), ("if true {", "}")])
def test_a_statement_nests_two_hundred_levels(store, opener, closer):
    run(store, opener * 200 + "1" + closer * 200)
    for depth in (201, 10_000):
        assert "200 levels" in run(store, opener * depth + "1" + closer * depth, status=2)[1]


def test_a_script_cannot_run_itself_for_ever(store):
    assert "run itself" in run(store, 'run "script.dsh"', status=1)[1]


def test_a_million_members(store):
    text = "{" + ",".join(f'"k{n}":{n}' for n in range(1_000_000)) + "}"
    store.write("t.json", text)
    assert run(store, "t update k7 = 0; t.k999999")[0] == "999999\n"
    assert store.read("t.json") == text.replace('"k7":7', '"k7":0').encode()


def test_a_string_of_a_hundred_megabytes(store):
    path = store.write("t.json", b'[{"s":"' + b"x" * 100_000_000 + b'","n":1}]')
    assert run(store, "t update n = 2; t select n, length: length(s)")[0] == '{"n":2,"length":100000000}\n'
    path.unlink()


def test_a_hundred_thousand_inserts_in_one_statement(store):
    store.write("t.json", '[{"id":0}]')
    store.write("new.json", "[" + '{"a":1},' * 100_000 + "]")
    assert run(store, "t insert new; t last")[0] == '{"id":100000,"a":1}\n'


def test_ten_thousand_of_each_write_in_one_transaction(store):
    store.write("t.json", '[{"id":0,"n":0}]')
    store.write("keys.json", list(range(1, 10_001)))
    script = """begin
for $key in @keys { t insert {n: 1} }
for $key in @keys { t where id == $key update n += 1; t upsert {id: $key, seen: true} }
for $key in @keys where this > 1 { t where id == $key delete }
commit"""
    run(store, script)
    assert store.read("t.json") == b'[{"id":0,"n":0},{"id":1,"n":2,"seen":true}]'


@pytest.mark.parametrize(
    "statement",
    ["e get (o where ^.l > v * 10 count)", "e get any(o, ^.l < -v)", "e unnest l where 0.5 in o.v count"],
)
def test_an_interrupt_stops_work_inside_one_document(store, statement):
    store.write("e.json", {"l": list(range(200_000)), "o": [{"v": n} for n in range(200_000)]})
    process = store.start("-e", f'print "started"; {statement}')
    try:
        process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) in (130, -signal.SIGINT)
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("statement", ["check", "relations", "collections", "c1 delete all", "c1 insert {}"])
def test_a_store_may_have_more_files_than_can_be_open(store, statement):
    for number in range(300):
        store.write(f"c{number}.json", [{"id": 1, f"c{(number + 1) % 300}Id": 1}])

    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

    out, err = store.run("-e", statement, preexec_fn=limit_descriptors)
    assert "open files" not in out + err
    assert statement != "relations" or out.count("declared") == 300
