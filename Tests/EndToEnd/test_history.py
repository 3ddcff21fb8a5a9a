"""The history of statements, within a shell and between shells."""

import json

import pytest
from terminal import CTRL_R, ENTER, UP, prompt_fixture, terminal_fixture  # noqa: F401


def history_file(store):
    (path,) = (store.root / "state/docshell").glob("history*")
    return path


def saved(store):
    return [json.loads(line) for line in history_file(store).read_text().splitlines()]


def test_an_entry_is_saved_at_once_and_only_for_the_user(store, prompt, terminal):
    prompt.enter("6 * 7")
    assert saved(store) == ["6 * 7"]
    assert history_file(store).stat().st_mode & 0o077 == 0
    later = terminal()
    later.ready()
    assert later.enter(UP) == "42"


def test_two_shells_lose_nothing_and_see_each_other(store, prompt, terminal):
    other = terminal()
    other.ready()
    for shell, line in [(prompt, "1"), (other, "2"), (prompt, "3")]:
        shell.enter(line)
    assert other.leave() == 0
    assert saved(store) == ["1", "2", "3"]
    assert prompt.enter(UP * 2) == "2"


def test_a_continued_statement_is_one_entry(store, prompt):
    prompt.enter("(6 *", "...> ")
    prompt.enter("7)")
    assert saved(store) == ["(6 *\n7)"]
    assert prompt.enter(UP).endswith("42")


def test_a_mistake_can_be_recalled_and_mended(prompt):
    prompt.enter("posts coun")
    assert prompt.enter(UP + "t") == "5"


def test_ctrl_r_finds_an_entry(prompt):
    for line in ("posts count", "topics count", "1"):
        prompt.enter(line)
    prompt.type(CTRL_R + "pos" + ENTER)
    prompt.expect("5\n")


def test_ctrl_c_in_a_search_does_not_leave(prompt):
    prompt.enter("posts count")
    prompt.type(CTRL_R + "pos")
    prompt.expect("posts count")
    prompt.drop_line()
    assert prompt.enter("6 * 7") == "42"


@pytest.mark.parametrize(
    "line",
    [
        ' print "opensesame"',
        'from $url header "Authorization" = "Bearer opensesame"',
        'from $url header "Authorization" = "Bearer " + "opensesame"',
        'from $url header "Authorization" = ("opensesame")',
        'from $url header "Authorization: Bearer opensesame"',
        'let $url = "http://ana:opensesame@127.0.0.1/"',
    ],
)
def test_secrets_are_not_saved(store, prompt, line):
    prompt.enter(line)
    prompt.enter("1")
    assert saved(store) == ["1"]


def test_a_header_from_the_environment_is_saved(store, prompt):
    line = 'from $url header "Authorization" = "Bearer " + env("KEY")'
    prompt.enter(line)
    assert saved(store) == [line]


def test_a_damaged_line_costs_only_itself(store, prompt, terminal):
    prompt.enter("6 * 7")
    with history_file(store).open("ab") as file:
        file.write(b'"cut of\xff\n')
    later = terminal()
    later.ready()
    assert later.enter(UP) == "42"


def test_a_history_that_cannot_be_written_is_no_error(store, terminal):
    (store.root / "state").write_text("a file, where a folder should be")
    shell = terminal()
    shell.ready()
    assert shell.enter("6 * 7") == "42"
    assert shell.enter(UP) == "42"


def test_a_literal_secret_stays_out_wherever_it_stands(store, prompt):
    secret = [
        'let $u = "http://h/x?a=1&api_key=hunter99"',
        '"postgres://h/db?password=hunter99"',
        'let $token = "hunter99"',
    ]
    secret.append('explain from "http://h/x" param accessToken = "hunter99"')
    harmless = ['let $u = "http://h/x?author=ada&keyword=b"', 'let $u = "http://h/x?key=\\($token)"']
    for line in secret + harmless:
        prompt.enter(line)
    assert saved(store) == harmless
