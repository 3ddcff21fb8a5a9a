"""`browse`: each key, and each way of ending."""

import base64
import json
import os
import signal
import sqlite3
import subprocess

import pytest
from terminal import (
    BACKSPACE,
    CTRL_C,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    HOME,
    LEFT,
    PAGE_DOWN,
    PAGE_UP,
    RIGHT,
    UP,
    pasted,
    terminal_fixture,  # noqa: F401
)

SHOP = """{
  "users": [{"id": 1, "name": "Ada", "age": 30.0}, {"id": 2, "name": "Bo", "age": 4, "tags": ["x", "y"]}],
  "posts": [{"id": 1, "userId": 2, "title": "Beans"}, {"id": 2, "userId": 9, "title": "Kale"}],
  "likes": [{"id": 1, "userId": 2}]
}
"""
LEAVES_SCREEN = "\x1b[?1049l"


@pytest.fixture(name="browse")
def browse_fixture(store, terminal):
    store.env["SWIFT_BACKTRACE"] = "enable=no"
    store.write("db.json", SHOP)

    def start(query, *arguments, **size):
        shell = terminal(*arguments, "-e", f"{query} browse", **({"rows": 24} | size))
        shell.see("q quit")
        return shell

    return start


def press(shell, keys, *patterns, **options):
    shell.type(keys)
    return shell.see(*patterns, **options)


def test_keys_move_through_a_long_and_wide_table(store, browse):
    store.write("t.json", json.dumps([{f"column{c}": f"r{r}c{c}" for c in range(20)} for r in range(3000)]))
    shell = browse("t")
    steps = [("j", 1, 0), (DOWN, 2, 0), ("k", 1, 0), (UP + UP, 0, 0), ("l", 0, 1), (RIGHT, 0, 2), ("h", 0, 1)]
    steps += [(LEFT + LEFT, 0, 0), (PAGE_DOWN, 20, 0), (PAGE_UP, 0, 0), ("G", 2999, 0), ("g", 0, 0), (END, 2999, 0)]
    for keys, row, column in [*steps, (PAGE_UP * 30, 2399, 0), (HOME, 0, 0), ("l" * 25, 0, 19)]:
        press(shell, keys, rf"^\[{row}\]\.column{column} ", rf"\br{row}c{column}\b")


def test_enter_follows_a_reference_and_r_finds_the_way_back(browse):
    shell = browse("posts")
    press(shell, "l" + ENTER, 'name +"Bo"', r"^users\[1\]\.id")
    press(shell, "r", r"posts\.userId +1", r"likes\.userId +1")
    press(shell, ENTER, "^posts where userId == 2$", "Beans", without="Kale")
    press(shell, BACKSPACE * 2, 'name +"Bo"')
    press(shell, ESCAPE, r"^posts\[0\]\.userId")
    press(shell, "j" + ENTER, "no document of users has id 9", 'title +"Kale"')


def test_a_tree_folds_and_a_long_text_opens(store, browse):
    store.write("d.json", json.dumps({"a": {"b": list(range(50))}, "text": "word " * 100 + "end\x1b[31m"}))
    shell = browse("d")
    shell.see(r"▸ b +\[50 items\]")
    press(shell, "j" + ENTER, r"\[7\] +7")
    press(shell, "ll", r"^a\.b\[0\]")
    press(shell, "hh", "▸ b")
    press(shell, "G" + ENTER, r"word end\\u001b\[31m")
    assert "end\x1b" not in shell.raw


def test_search_goes_through_cells_depths_and_rows_and_then_starts_again(store, browse):
    rows = [{"a": "x", "b": {"c": ["x"]}} for _ in range(900)]
    rows[1], rows[800] = {"a": "Needle", "b": {"c": ["x", "a needle"]}}, {"a": "x", "b": {"needles": 1}}
    store.write("t.json", json.dumps(rows))
    shell = browse("t")
    press(shell, "/NEEDLE" + ENTER, r"^\[1\]\.a ")
    press(shell, "n", r"^\[1\]\.b\.c\[1\] ")
    press(shell, "n", r"^\[800\]\.b\.needles ")
    press(shell, "n", r"^\[1\]\.a ", "back at the start")
    press(shell, "/hay" + ENTER, r"^\[1\]\.a ", 'nothing has "hay"')


def test_a_large_object_is_opened_a_member_at_a_time(store, browse):
    entries = [{"n": n, "pad": "x" * 1000} for n in range(6000)]
    entries[5000]["deep"] = {"v": "needle"}
    path = store.write("big.json", json.dumps({"name": "big", "log": {"version": 1, "entries": entries}}))
    before = path.read_text()
    shell = browse("big")
    shell.see(r"log +\{.*B\}")
    press(shell, "/needle" + ENTER, r"^log\.entries\[5000\]\.deep\.v ")
    press(shell, "ethread" + ENTER, 'v +"thread"')
    assert path.read_text() == before.replace("needle", "thread")


def test_s_sorts_both_ways_and_an_edit_still_reaches_the_row_shown(store, browse):
    path = store.write("t.json", '[{"n": 2}, {"n": 3}, {"n": 1}]')
    shell = browse("t")
    press(shell, "s", "^t sort n$", r"^\[2\]\.n")
    press(shell, "s", "^t sort n desc$", r"^\[1\]\.n")
    press(shell, "je7" + ENTER, "updated 1 document", r"^\[0\]\.n +row 1 ")
    assert path.read_text() == '[{"n": 7}, {"n": 3}, {"n": 1}]'


@pytest.mark.parametrize(
    "keys, old, new",
    [
        ("le12\r", '"Ada"', '"12"'),
        ("lenull\r", '"Ada"', "null"),
        ('le""\r', '"Ada"', '""'),
        ('lea\\(1)"\r', '"Ada"', r'"a\\(1)\""'),
        ("le" + pasted("q\rd") + "\r", '"Ada"', r'"q\nd"'),
        ("lle31\r", "30.0", "31"),
        ('lle"old"\r', "30.0", '"old"'),
        ("jlll\rdy", '"x", "y"', '"y"'),
        ("dy", '{"id": 1, "name": "Ada", "age": 30.0}, ', ""),
    ],
)
def test_an_edit_changes_its_own_bytes_and_prints_a_statement_that_does_the_same(store, browse, keys, old, new):
    shell = browse("users")
    press(shell, keys, "(updated|deleted) 1")
    shell.type("q")
    assert shell.status() == 0
    assert store.read("db.json").decode() == SHOP.replace(old, new)
    shell.wait_until(lambda: shell.raw.partition(LEAVES_SCREEN)[2].count("users where"), "statement")
    store.write("db.json", SHOP)
    store.do(shell.raw.partition(LEAVES_SCREEN)[2].splitlines()[-1])
    assert store.read("db.json").decode() == SHOP.replace(old, new)


@pytest.mark.parametrize(
    "query, arguments, keys, message",
    [
        ("users", [], "lle1,5\r", "is not JSON"),
        ("users", [], "e2\r", "already has a document"),
        ("users", [], "le\r?", "Keys"),
        ("users", [], "lex\x1b?", "Keys"),
        ("users", [], "dn?", "Keys"),
        ("users", [], "u", "no edit to take back"),
        ("users", ["--read-only"], "d", "allows no write"),
        ("users select name", [], "ex\r", "only stored documents"),
        ("relate posts.userId to users on delete restrict; users", [], "jdy", "refer"),
    ],
)
def test_what_is_refused_or_given_up_writes_nothing(store, browse, query, arguments, keys, message):
    press(browse(query, *arguments), keys, message)
    assert store.read("db.json").decode() == SHOP


def test_an_edit_does_not_overwrite_what_the_user_has_not_seen(store, browse):
    shell = browse("users")
    store.do('users first update name = "Eve"')
    press(shell, "lex" + ENTER, "has changed since it was shown", "Eve")
    assert store.read("db.json").decode() == SHOP.replace("Ada", "Eve")


def test_u_takes_back_only_the_browsers_own_edit(store, browse):
    shell = browse("users")
    press(shell, "lex" + ENTER, "updated 1")
    press(shell, "u", "Ada")
    assert store.read("db.json").decode() == SHOP
    press(shell, "ey" + ENTER, "updated 1")
    store.do("likes delete all")
    press(shell, "u", "last commit is another one")


def test_a_table_of_a_database_is_followed_and_edited(store, browse):
    with sqlite3.connect(store.folder / "s.sqlite") as database:
        database.executescript(
            "create table a (id integer primary key, name text); insert into a values (1, 'one');"
            "create table b (id integer primary key, up integer references a); insert into b values (5, 1);"
        )
    shell = browse("b", "s.sqlite")
    press(shell, "l" + ENTER, 'name +"one"')
    press(shell, "jeuno" + ENTER, 'name +"uno"')
    assert database.execute("select name from a").fetchall() == [("uno",)]
    press(shell, "r", "^b where up == 1$")
    press(shell, "u", "undid|took back")
    assert database.execute("select name from a").fetchall() == [("one",)]


def test_y_copies_the_path_and_a_resized_screen_is_drawn_again(browse):
    shell = browse("users")
    press(shell, "jly", "copied")
    assert f"\x1b]52;c;{base64.b64encode(b'users[1].name').decode()}\a" in shell.raw
    shell.resize(40, 10)
    assert len(shell.see(r"^users\[1\]\.name", "^users$").split("\n")) == 10


@pytest.mark.parametrize("ending", ["q", CTRL_C, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_the_terminal_is_restored_however_it_ends(browse, ending):
    shell = browse("users")
    if isinstance(ending, str):
        shell.type(ending)
    else:
        os.kill(shell.process.pid, ending)
    shell.status()
    shell.wait_until(lambda: LEAVES_SCREEN in shell.raw, "return to the usual screen")
    assert shell.modes == shell.first_modes


def test_ctrl_z_gives_the_terminal_back_and_takes_it_again(browse):
    shell = browse("users")
    shell.type("\x1a")
    shell.wait_until(lambda: LEAVES_SCREEN in shell.raw, "return to the usual screen")
    os.kill(shell.process.pid, signal.SIGCONT)
    press(shell, "j", r"^users\[1\]\.id")


def test_it_needs_a_terminal(store):
    store.write("db.json", SHOP)
    assert "needs a terminal" in store.refuse("users browse")


def test_ctrl_c_stops_a_long_search_and_leaves_the_browser_open(store, browse):
    store.write("t.json", [{"n": n} for n in range(3000)])
    shell = browse("t join t as u on true join t as v on true")
    press(shell, "/nowhere", "^/nowhere")
    shell.type(ENTER)
    with pytest.raises(subprocess.TimeoutExpired):
        shell.process.wait(0.3)
    press(shell, CTRL_C, "interrupted")
    press(shell, "j", r"^\[1\]")


@pytest.mark.parametrize("query, keys", [("s.u", "jl"), ("s.u.*", "jl"), ("s", "G"), ('from "s.json" at u', "jl")])
def test_an_edit_of_a_keyed_collection_reaches_one_member(store, browse, query, keys):
    text = '{"u": {"1": {"id": 1, "n": "a"}, "2": {"id": 2, "n": "b"}}}'
    store.write("s.json", text)
    press(browse(query), keys + "ec" + ENTER, "updated 1")
    assert store.read("s.json").decode() == text.replace('"b"', '"c"')
