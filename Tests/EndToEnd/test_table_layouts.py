"""CSV as banks and spreadsheets save it: what is no row is passed over, and an edit keeps it."""

import pytest

TABLE = "day;text;amount\n02.01.2024;A;10\n03.01.2024;B;20\n"
LAYOUTS = {
    "preamble": "Card:;1111\nOwner:;Ada\n\n" + TABLE,
    "preamble with no gap": "Card:;1111\n" + TABLE,
    "padded preamble": "Card:;1111;\n;;\n" + TABLE,
    "title": '"Account 999"\n' + TABLE,
    "comments": "# made by hand; twice\n" + TABLE.replace("03.", "# paused\n03.") + "# end\n",
    "fence": "```csv\n" + TABLE + "```\n",
    "header again": TABLE.replace("03.", "\ufeffday;text;amount\n03."),
    "total": TABLE + "Total;;30\n",
    "empty cell": TABLE.replace("10\n", "10;\n"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_lines_that_are_no_rows(store, name):
    store.write("t.csv", LAYOUTS[name])
    assert store.value("t get amount", "--fail-on-warning") == [10, 20]
    store.do('t where text == "A" update text = "C"')
    assert store.read("t.csv").decode() == LAYOUTS[name].replace(";A;", ";C;")


def test_an_insert_goes_above_the_total_which_keeps_its_sums(store):
    store.write("t.csv", 'item,cost\nA,$10.00\nB,$990.00\nTotal,"$1,000.00"')
    assert "total" in store.do('t insert {item: "C", cost: 2.5}')[1]
    assert store.read("t.csv") == b'item,cost\nA,$10.00\nB,$990.00\nC,$2.50\nTotal,"$1,002.50"'
    store.do("t delete all")
    assert store.read("t.csv") == b"item,cost\nTotal,$0.00"
    assert store.value("t") == []


def test_an_unclear_start_names_the_option(store):
    store.write("t.csv", "Card:;1111;\n" + TABLE)
    assert "`preamble 1`" in store.refuse("t count")
    assert store.value('from "t.csv" preamble 1 count') == 2


@pytest.mark.parametrize(
    "cells, change, last",
    [
        (["+50,00", "-20,00"], "amt = 7", "+7,00"),
        (["1.000,00", "5,00-"], "amt = -1234.5", "1.234,50-"),
        (["-110.7 €", "9.5 €"], "amt += 0.25", "9.75 €"),
        (["($2.00)", "$10.00"], "amt = -3", "($3.00)"),
        (["$1,000", "$20"], "amt = amt * -100", "-$2,000"),
    ],
)
def test_a_new_amount_is_spelled_like_its_column(store, cells, change, last):
    store.write("t.csv", f"id;amt\n1;{cells[0]}\n2;{cells[1]}\n")
    assert store.do(f"t last update {change}", "-q")[1] == ""
    assert store.read("t.csv").decode() == f"id;amt\n1;{cells[0]}\n2;{last}\n"


def test_an_edit_may_not_change_what_other_cells_mean(store):
    store.write("t.csv", "id;n\n1;1.250\n2;5,50\n")
    assert "1250 would be read as 1.250" in store.refuse("t last delete")
    assert "would change their value" in store.refuse('t last update n = "soon"')


def test_the_guard_leaves_phone_numbers_as_their_column_has_them(store):
    store.write("t.csv", "id,phone,note\n1,+44 20 7946 0000,x\n2,,y\n")
    store.do('t last update phone = "+44 20 7946 0002", note = "+44 20"; t first update phone = "+SUM(A1)"')
    assert store.read("t.csv") == b"id,phone,note\n1,'+SUM(A1),x\n2,+44 20 7946 0002,'+44 20\n"


def test_a_pattern_has_one_type_for_each_column(store):
    store.write("d/part2.csv", "id,zip,n\n1,02134,NA\n")
    store.write("d/part10.csv", "id,zip,n\n2,10001,3\n")
    assert store.value('from "d/*.csv"') == [{"id": 1, "zip": "02134", "n": None}, {"id": 2, "zip": "10001", "n": 3}]
    store.do('load "d/*.csv"; begin; d update id += 2; d last update n = 4; commit')
    assert store.read("d/part10.csv") == b"id,zip,n\n4,10001,4\n"
    store.write("e/a.csv", "cash\n$5\n")
    store.write("e/b.csv", "cash\n€7\n")
    assert "another currency" in store.refuse('from "e/*.csv" sum cash')


@pytest.mark.parametrize("name, text", [("orders.csv", "id,userId\n1,2\n"), ("orders.json5", "[{id: 1, userId: 2}]")])
def test_a_file_of_any_format_refers(store, name, text):
    store.write("users.json", [{"id": 1}, {"id": 2}])
    store.write(name, text)
    assert store.value("relations get from") == ["orders.userId"]
    assert "orders.userId" in store.do("users last delete")[1]
    assert store.value("users insert {}; users.id") == [1, 3]
    assert "1 problem" in store.run("-e", "check", status=1)[1]


@pytest.mark.parametrize(
    "rows, words",
    [([{"a": "1", "b": "2"}], "quotes every cell"), ([{"a": "x", "b": "y"}, {"a": None, "b": None}], "a row of nulls")],
)
def test_an_export_that_cannot_read_back_says_so(store, rows, words):
    store.write("t.json", rows)
    assert words in store.do('t export "u.csv"')[1]
