"""The prompt: arrival, editing, control, and results on a terminal."""

import re
import signal

import pytest
from servers import Reply, serve_fixture, server_fixture  # noqa: F401
from terminal import (  # noqa: F401
    CTRL_C,
    CTRL_D,
    CTRL_W,
    DELETE,
    END,
    ENTER,
    HOME,
    LEFT,
    WORD_LEFT,
    pasted,
    prompt_fixture,
    terminal_fixture,
)

IN_TRANSACTION = "(transaction) doc> "


def test_arrival_lists_the_collections_and_a_query_that_works(example, terminal):
    shell = terminal()
    greeting = shell.ready()
    assert all(name in greeting for name in ("authors", "comments", "posts", "topics", "users"))
    assert "error" not in shell.enter(re.search("Try: (.*)", greeting)[1])


def test_arrival_in_an_empty_folder_shows_how_to_start(terminal):
    shell = terminal()
    assert "hello" in shell.enter(re.search("Try: (.*)", shell.ready())[1])


def test_an_error_does_not_end_the_shell(prompt):
    assert "did you mean `posts`" in prompt.enter("psots count")
    assert "error" in prompt.enter("posts where )")
    assert prompt.enter("posts count") == "5"
    assert prompt.enter("$_ + 1") == "6"
    assert prompt.leave() == 0


def test_a_statement_continues(prompt):
    prompt.enter("posts where (likes > 20 or", "...> ")
    assert prompt.enter("likes < 2) count") == "2"


def test_ctrl_c_drops_the_line_and_the_lines_before_it(prompt):
    prompt.enter("posts where (", "...> ")
    prompt.type("likes")
    prompt.expect("likes")
    prompt.drop_line()
    assert prompt.enter("1 + 1") == "2"


def test_ctrl_c_stops_a_statement_that_shows_progress(prompt, server):
    server["/slow"] = Reply(list(range(1000)), then="stall")
    prompt.type(f'from "{server.url}/slow"' + ENTER)
    prompt.expect("fetching .*█")
    prompt.type(CTRL_C)
    prompt.ready()
    assert prompt.enter("posts count") == "5"


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        (f"2 + 3{HOME}1{END}0", "42"),
        (f"123{LEFT}{LEFT}{DELETE}", "13"),
        (f"10 + 20{WORD_LEFT}1", "130"),
        (f"1 + 999{CTRL_W}2", "3"),
        (f'print "é日本"{LEFT}\x7f', "é日"),
    ],
)
def test_editing_keys(prompt, keys, result):
    assert prompt.enter(keys) == result


def test_a_paste_runs_as_a_whole_at_enter(prompt):
    prompt.type(pasted("# popular\rposts\r\twhere likes > 10\r\tcount\rprint 6 * 7\r") + ENTER)
    assert prompt.ready().endswith("\n3\n42\n")


def test_editrc_is_read(store, terminal):
    (store.root / ".editrc").write_text('bind -s ^T "6 * 7"\n')
    shell = terminal()
    shell.ready()
    assert shell.enter("\x14") == "42"


@pytest.mark.parametrize("locale", ["C", "xx_XX.ISO-8859-1"])
def test_input_is_utf8_in_any_locale(store, terminal, locale):
    store.env |= {"LANG": locale, "LC_ALL": locale}
    shell = terminal()
    shell.ready()
    assert shell.enter('upper("é") + "日本👍"') == "É日本👍"


def test_a_dumb_terminal_gets_no_escape_sequences(example, terminal):
    example.env["TERM"] = "dumb"
    shell = terminal()
    shell.ready()
    assert "Imre Vale" in shell.enter("authors")
    assert "error" in shell.enter("nothing")
    assert "\x1b" not in shell.raw


@pytest.mark.parametrize("is_colored", [True, False])
def test_json_is_coloured_unless_no_color(example, terminal, is_colored):
    example.env |= {} if is_colored else {"NO_COLOR": "1"}
    shell = terminal("-o", "json")
    shell.ready()
    start = len(shell.raw)
    shell.enter("authors first")
    assert bool(re.search(r'\x1b\[[0-9;]+m"', shell.raw[start:])) == is_colored


@pytest.mark.parametrize("columns", [40, 80, 200])
def test_a_table_fits_the_present_width_and_keeps_names_whole(prompt, columns):
    prompt.resize(columns)
    prompt.type("users" + ENTER)
    prompt.expect("users\n")
    table = prompt.ready()
    assert max(map(len, table.splitlines())) <= columns
    assert "Cleo Tanaka" in table
    assert ("hidden" in table) == (columns < 200)


def test_numbers_align_right(prompt):
    rows = prompt.enter("posts select likes limit 2").splitlines()
    assert rows[2:4] == ["   12", "    4"]
    assert rows[4].startswith("2 rows")


def test_one_document_is_shown_with_its_nested_parts(prompt):
    view = prompt.enter("users first")
    assert re.search(r"(?m)^name +Ada Finch$", view) and re.search(r"(?m)^ +city +Lisbon$", view)
    assert "Ben Okoro" in view


def test_data_cannot_send_escape_sequences(store, prompt):
    store.write("odd.json", [{"a\x1b[5m": "b\x1b[5m"}])
    for statement in ("odd", "odd first", "odd get values(this)", "odd where missing"):
        prompt.enter(statement)
    assert "\x1b[5m" not in prompt.raw


def test_a_chart_fits(prompt):
    bars = prompt.enter("posts select title, likes chart").splitlines()
    assert len(bars) == 5 and max(map(len, bars)) <= 80
    assert max(bars, key=lambda bar: bar.count("█")).startswith("Sourdough notes")


def test_only_a_long_result_goes_to_the_pager(store, terminal):
    store.write("rows.json", [{"id": number} for number in range(100)])
    store.env["PAGER"] = "sed s/^/paged:/"
    shell = terminal()
    shell.ready()
    assert "paged:" not in shell.enter("rows limit 5")
    assert "paged:99" in shell.enter("rows")


def test_leaving_the_pager_early_is_no_error(store, terminal):
    store.write("rows.json", [{"id": number} for number in range(30_000)])
    store.env["PAGER"] = "head -n 1"
    shell = terminal()
    shell.ready()
    assert shell.enter("rows").strip() == "id"
    assert shell.enter("rows count") == "30000"


def test_a_pager_that_cannot_start_does_not_swallow_the_result(store, terminal):
    store.write("rows.json", [{"id": number} for number in range(100)])
    store.env["PAGER"] = str(store.root / "no-such-pager")
    shell = terminal()
    shell.ready()
    assert "100 rows" in shell.enter("rows")


def test_a_write_shows_a_diff_and_can_be_undone(store, prompt):
    before = store.snapshot()
    shown = prompt.enter("users first update age += 1")
    assert re.search(r'(?m)^-.*"age": 34,\n\+.*"age": 35,', shown) and "`undo`" in shown
    prompt.enter("undo")
    assert store.snapshot() == before


def test_a_change_by_another_program_is_seen(store, prompt):
    assert prompt.enter("topics count") == "3"
    store.do('topics insert {name: "cellar"}')
    assert prompt.enter("topics count") == "4"


def test_an_error_in_a_transaction_undoes_only_its_statement(store, prompt):
    prompt.enter("begin", IN_TRANSACTION)
    prompt.enter('topics insert {name: "cellar"}', IN_TRANSACTION)
    assert "error" in prompt.enter("topics insert [{id: 9}, {id: 1}]", IN_TRANSACTION)
    prompt.enter("commit")
    assert [topic["id"] for topic in store.load("db.json")["topics"]] == [1, 2, 3, 4]


def test_leaving_a_transaction_asks_and_rolls_back(store, prompt):
    before = store.snapshot()
    prompt.enter("begin; comments delete all", IN_TRANSACTION)
    prompt.type(CTRL_D)
    prompt.expect(r"\[y/N\] ")
    prompt.enter("n", IN_TRANSACTION)
    assert prompt.enter("comments count", IN_TRANSACTION) == "0"
    prompt.type(CTRL_D)
    prompt.expect(r"\[y/N\] ")
    prompt.type("y" + ENTER)
    assert prompt.status() == 0
    assert store.snapshot() == before


@pytest.mark.parametrize(("way", "status"), [(CTRL_D, 0), ("exit 3" + ENTER, 3), (signal.SIGTERM, -signal.SIGTERM)])
def test_the_terminal_is_restored(prompt, way, status):
    if isinstance(way, str):
        prompt.type(way)
    else:
        prompt.process.send_signal(way)
    assert prompt.status() == status
    assert prompt.modes == prompt.first_modes
    prompt.wait_until(lambda: prompt.raw.rfind("\x1b[?2004l") > prompt.raw.rfind("\x1b[?2004h"), "end of paste mode")


def test_help_fits_one_screen_and_has_topics(prompt):
    overview = prompt.enter("help").splitlines()
    assert len(overview) < 24 and max(map(len, overview)) <= 80
    assert "users sort" in prompt.enter("help sort")


def test_a_table_shows_what_the_query_goes_by(store, terminal):
    wide = {f"text{n}": "x" * 20 for n in range(6)}
    store.write("t.json", [{"blank": None, "list": [{}], **wide, "place": {"city": "Oslo"}, "seen": "2020-01-02"}])
    shell = terminal()
    shell.ready()
    header = next(
        line for line in shell.enter('t where place.city == "Oslo" sort seen').splitlines() if "text0" in line
    )
    assert "text1" in header
    assert header.split()[-2:] == ["seen", "place.city"]
