"""What the prompt does while a statement is typed, and how one statement goes on from another."""

import json
import os
import subprocess

import pytest
from terminal import CTRL_C, END, ENTER, LEFT, RIGHT, TAB, prompt_fixture, terminal_fixture  # noqa: F401

CLEAR = "\x15"


def styles(shell, text):
    """The colour and the reversal of each character of that text, where it last stands on the screen."""
    row, line = [(row, line) for row, line in enumerate(shell.screen.split("\n")) if text in line][-1]
    cells = shell.display.buffer[row]
    return [
        (cells[column].fg, cells[column].reverse) for column in range(line.index(text), line.index(text) + len(text))
    ]


def test_the_line_is_coloured_by_what_the_parser_reads(prompt):
    prompt.type('users where (count == 1) and name == "A')
    prompt.wait_until(lambda: '"A' in prompt.screen and styles(prompt, '"A')[1][0] == "green", "colour")
    found = [styles(prompt, word)[0][0] for word in ["users where", "where", "count", "1)", "and name"]]
    assert found == ["default", "magenta", "default", "cyan", "magenta"]
    prompt.type(LEFT * 15)
    prompt.wait_until(lambda: styles(prompt, "(count")[0][1], "marked bracket")


@pytest.mark.parametrize("key", [RIGHT, END])
def test_a_suggestion_is_taken_only_by_its_key(prompt, key):
    prompt.enter("1234 * 2")
    prompt.type("\f12")
    prompt.see(r"\Adoc> 1234 \* 2")
    assert prompt.enter("") == "12"
    prompt.type("\f123")
    prompt.see(r"\Adoc> 1234 \* 2")
    assert prompt.enter(key + "0") == "24680"


def test_a_preview_shows_below_a_wrapped_line_at_the_bottom_and_leaves_no_trace(example, terminal):
    shell = terminal(columns=40, rows=12)
    shell.ready()
    for _ in range(6):
        shell.enter("1")
    line = 'users where name != "' + "界" * 20 + '" select name'
    shell.type(line)
    shell.see("^Ada Finch$", "select name$")
    assert shell.enter(" count") == "8"
    assert shell.see("^8\ndoc>", without="Ada").count("界") == 20


def test_a_preview_only_reads_local_files(store, terminal):
    store.write("t.json", '[{"id": 1}, {"id": 2}]')
    store.write("s.sqlite", "no database")
    os.mkfifo(store.folder / "pipe.json")
    shell = terminal()
    shell.ready()
    for typed, shown in [("t where id > 0 delete", "would reach 2 documents"), ('t export "x.json"', "2 rows")]:
        shell.type(CLEAR + typed)
        shell.see(shown)
    for typed in ['from "pipe.json"', 'from "s.sqlite" at a', "range(1000000000) count"]:
        shell.type(CLEAR + typed)
        with pytest.raises(subprocess.TimeoutExpired):
            shell.process.wait(0.4)
        shell.type(CTRL_C)
        shell.expect(r"\^C")
        shell.ready()
    assert shell.enter("changes count") == "0"
    assert "exported" in shell.enter('[1] export "t.json" overwrite')
    assert sorted(os.listdir(store.folder / ".")) == ["pipe.json", "s.sqlite", "t.json"]


@pytest.mark.parametrize("variables, first", [({"NO_COLOR": "1"}, "1"), ({"TERM": "dumb"}, "1"), ({}, "preview off")])
def test_painting_can_be_off(example, store, terminal, variables, first):
    store.env |= variables
    shell = terminal()
    shell.ready()
    shell.enter(first)
    shell.type("users get name")
    with pytest.raises(subprocess.TimeoutExpired):
        shell.process.wait(0.6)
    shell.enter(" count")
    assert "Ada" not in shell.raw
    assert ("\x1b[35m" in shell.raw) == (not variables)


def test_a_stage_goes_on_from_the_last_query_and_a_write_asks(prompt):
    prompt.enter("topics")
    prompt.enter("sort name desc")
    prompt.enter("nonsense where")
    assert "workshop" in prompt.enter("limit 1")
    for answer, count in [("n", "0"), ("y", "1")]:
        prompt.type("update seen = true" + ENTER)
        prompt.expect(r"\ntopics sort name desc limit 1 update seen = true\nRun this\? \[y/N\] ")
        prompt.enter(answer)
        assert prompt.enter("print count(topics where has(seen))") == count
    prompt.type("\x1b[A" * 2)
    prompt.see("^doc> topics sort name desc limit 1 update seen = true$")


def test_going_on_leaves_collections_and_random_picks_alone(store, prompt):
    store.write("search.json", "[1, 2]")
    prompt.enter("users sample 2")
    assert "picks at random" in prompt.enter("delete")
    assert prompt.enter("search count") == "2"
    assert prompt.enter("count(users)") == "8"


def test_after_a_query_relate_may_declare_or_go_on(store, prompt):
    store.write("notes.json", [{"id": 1, "by": 3, "about": {"topic": 2}}])
    prompt.enter("notes")
    prompt.enter("relate notes.by to topics")
    prompt.enter("relate posts.topicId to topics on delete restrict")
    assert "kitchen" in prompt.enter("relate about.topic to topics as t get t.name")
    assert "workshop" in prompt.enter("notes get by->name")
    assert "delete or change those documents first" in prompt.enter("topics first delete")


def test_values_are_completed_in_a_list_and_after_going_on(prompt):
    prompt.enter("users")
    prompt.type("wher" + TAB + 'address.city in ["Oslo", "Ky' + TAB)
    prompt.see(r'^doc> where address.city in \["Oslo", "Kyoto"')


def test_a_tall_document_is_folded_and_its_footer_goes_in(store, terminal):
    store.write("d.json", json.dumps({"name": "x", "the parts": {f"p{n}": {"a": n, "b": n} for n in range(500)}}))
    shell = terminal(rows=20)
    shell.ready()
    shown = shell.enter("d")
    assert "{500 fields}" in shown and len(shown.split("\n")) == 3
    inner = shell.enter(shown.split("`")[3])
    assert "more fields" in inner and len(inner.split("\n")) <= 18


@pytest.mark.parametrize(
    "text, opens", [('[{"a": 1}, {"a": 2}]', True), ('{"a": 1}\n{"a": 2}\n', True), ("[1, 2] sum this", False)]
)
def test_piped_data_opens_the_prompt_and_a_piped_script_runs(store, terminal, text, opens):
    with store.write("piped.txt", text).open() as piped:
        shell = terminal(piped=piped)
    if opens:
        shell.ready()
        assert shell.enter("sum a") == "3"
    else:
        shell.expect("^3\n")
        assert shell.status() == 0


def test_ctrl_x_ctrl_e_edits_the_line_and_waits_for_enter(store, terminal):
    store.env["VISUAL"] = "sed -i.bak s/20/40/"
    shell = terminal()
    shell.ready()
    shell.enter("20 + 2 + 1")
    shell.type("\f20 + 2")
    shell.see(r"\Adoc> 20 \+ 2 \+ 1")
    shell.type("\x18")
    with pytest.raises(subprocess.TimeoutExpired):
        shell.process.wait(0.1)
    shell.type("\x05")
    shell.see(r"^doc> 40 \+ 2$", without="20")
    shell.type(ENTER)
    shell.see("^42$")


def test_going_on_says_when_a_write_has_changed_what_the_query_gives(prompt):
    prompt.enter("posts where likes > 10 limit 1")
    for is_warned in [False, True]:
        prompt.type("update likes = 0" + ENTER)
        assert ("no longer gives" in prompt.expect(r"Run this\? \[y/N\] ")) == is_warned
        prompt.enter("y")
    assert "users browse" in prompt.enter("browse users")
