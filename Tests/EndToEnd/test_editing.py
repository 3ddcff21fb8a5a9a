"""`edit`, with a script for an editor."""

import json
import re
import sqlite3
from pathlib import Path

import pytest
from harness import BINARY
from terminal import ENTER, terminal_fixture  # noqa: F401


@pytest.fixture(name="editor")
def editor_fixture(store, tmp_path_factory):
    """Sets an editor that runs a shell command, with the file as $1."""
    folder = tmp_path_factory.mktemp("editor")

    def use(command):
        (folder / "run").write_text(f"#!/bin/sh\n{command}\n")
        (folder / "run").chmod(0o755)
        store.env |= {"VISUAL": str(folder / "run"), "TMPDIR": str(folder)}
        return folder

    return use


def saving(value):
    return f"cat > \"$1\" <<'END'\n{value if isinstance(value, str) else json.dumps(value)}\nEND"


def kept_text(message):
    return Path(re.search(r"kept in (/\S+\.json)", message)[1]).read_text()


@pytest.mark.parametrize(
    "name, before, query, edited, after",
    [
        (
            "t.json",
            '[{"id":1,"n":1.0}, {"id":2,"n":2}]',
            "t",
            '[{"id":1,"n":1.0},{"id":2,"n":3}]',
            '[{"id":1,"n":1.0}, {"id":2,"n":3}]',
        ),
        ("t.json", '[{"id":1},{"id":2},{"id":3}]', "t where id > 1", '[{"id":3},{}]', '[{"id":1},{"id":3},{"id":4}]'),
        ("t.json", '[{"a":1,/**/"b":1},{"a":2,"b":2}]', "t", '[{"a":1,"b":5}]', '[{"a":1,/**/"b":5}]'),
        ("t.json", "[[1],[2],[1]]", "t", "[[3],[2],[1]]", "[[3],[2],[1]]"),
        ("t.json", '[{"l":[1]},{"l":[2]},{"l":[1]}]', "t each l", "[2,1,1]", '[{"l":[2]},{"l":[1]},{"l":[1]}]'),
        ("t.json", '[{"l":[1]},{"l":[2]},{"l":[1]}]', "t.l", "[2,1]", '[{"l":[]},{"l":[2]},{"l":[1]}]'),
        ("t.yaml", "- n: a # one\n- n: b # two\n", "t", '[{"n":"bb"}]', "- n: bb # two\n"),
        ("t.json", '[{"a":1},{"a":1}]', "t last", '{"a":2}', '[{"a":1},{"a":2}]'),
        (
            "t.json",
            '{"p":{"x":{"v":1},"y":{"v":2}}}',
            "t.p.*",
            '{"y":{"v":3},"z":{"v":4}}',
            '{"p":{"y":{"v":3},"z":{"v":4}}}',
        ),
        ("t.json", '[{"l":[1,2]},{"l":[3]}]', "t each l", "[1,5,3]", '[{"l":[1,5]},{"l":[3]}]'),
        ("t.yaml", "a: 1 # one\nb: !Ref x\n", "t", '{"a":2,"b":"x"}', "a: 2 # one\nb: !Ref x\n"),
        (
            "t.toml",
            "at = 2024-01-01\nn = 0x10\n",
            "t",
            '{"at":"2024-01-01","n":16,"k":1}',
            "at = 2024-01-01\nn = 0x10\nk = 1\n",
        ),
        ("t.csv", "id;n;p\r\n1;a;1,50\r\n", "t", '[{"id":1,"n":"b","p":1.50}]', "id;n;p\r\n1;b;1,50\r\n"),
    ],
)
def test_only_what_differs_is_saved_and_undo_takes_it_back(store, editor, name, before, query, edited, after):
    folder = editor(saving(edited))
    store.write(name, before)
    store.do(f"{query} edit")
    assert store.read(name).decode() == after
    assert [path.name for path in folder.iterdir()] == ["run"]
    store.do("undo")
    assert store.read(name).decode() == before


def test_a_changed_key_takes_its_referrers_along_and_another_document_does_not(store, editor):
    before = '{"u":[{"id":1,"n":"a"}],"p":[{"id":1,"by":1}]}'
    statement = "relate p.by to u on delete cascade on update cascade; u edit"
    for document, posts in [({"id": 2, "n": "a"}, [{"id": 1, "by": 2}]), ({"id": 2, "n": "b"}, [])]:
        store.write("db.json", before)
        editor(saving([document]))
        store.do(statement)
        assert json.loads(store.read("db.json").decode()) == {"u": [document], "p": posts}


@pytest.mark.parametrize(
    "command, cause",
    [
        (saving('[{"id":1,"n":"mine"'), r"edit\.json:\d+:\d+"),
        (saving('{"id":1,"n":"mine"}'), "was a list"),
        (saving('[{"id":1,"n":"mine","n":"b"}]'), "two members"),
        (saving('[{"id":1,"n":"mine"},{"id":1,"n":"b"}]'), "already has"),
        (saving('[{"id":1,"n":"mine"}]') + "\nexit 3", "status 3"),
    ],
)
def test_a_failure_writes_nothing_and_keeps_the_text(store, editor, command, cause):
    store.write("t.json", '[{"id":1,"n":"a"}]')
    editor(command)
    message = store.refuse("t edit")
    assert re.search(cause, message) and "mine" in kept_text(message)
    assert store.read("t.json").decode() == '[{"id":1,"n":"a"}]'


def test_the_file_is_private_and_no_editor_opens_for_what_cannot_be_saved(store, editor):
    store.write("t.json", "[{}]")
    folder = editor('ls -ld "$1" "$(dirname "$1")" | cut -c1-10 > "$TMPDIR/modes"')
    for statement in ["t select a edit", "t sample 1 edit", "let $x = t edit"]:
        store.refuse(statement)
    assert not (folder / "modes").exists()
    store.do("t edit")
    assert sorted((folder / "modes").read_text().split()) == ["-rw-------", "drwx------"]


def test_after_a_conflict_the_prompt_reopens_the_text_and_keeps_both_changes(store, editor, terminal):
    store.write("t.json", '[{"id":1,"a":"old","b":"old"}]')
    editor(f'sed -i.bak \'/"a"/s/old/mine/\' "$1"; {BINARY} -q -e \'t update b = "theirs"\'')
    shell = terminal()
    shell.ready()
    shell.type("t edit" + ENTER)
    shell.expect(r"(?s)have changed while the editor was open.*Reopen it\? \[y/N\] ")
    assert store.read("t.json").decode() == '[{"id":1,"a":"old","b":"theirs"}]'
    assert "1 changed" in shell.enter("y")
    assert store.read("t.json").decode() == '[{"id":1,"a":"mine","b":"theirs"}]'


def test_rows_of_a_database_are_edited_in_one_commit(store, editor):
    with sqlite3.connect(store.folder / "s.sqlite") as database:
        database.executescript(
            "create table a (id integer primary key, n text); insert into a values (1,'x'), (2,'y');"
        )
    editor(saving([{"id": 2, "n": "z"}, {"n": "new"}]))
    store.do('load "s.sqlite" at a as a; a edit')
    assert [row[1] for row in database.execute("select * from a order by id")] == ["z", "new"]
    store.do('load "s.sqlite" at a as a; a count; undo')
    assert database.execute("select * from a").fetchall() == [(1, "x"), (2, "y")]


def test_a_deletion_that_could_be_from_either_document_is_refused(store, editor):
    store.write("t.json", '[{"l":[1]},{"l":[1]}]')
    editor(saving([1]))
    assert "not clear which" in store.refuse("t each l edit")
