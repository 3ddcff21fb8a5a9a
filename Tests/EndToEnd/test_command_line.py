"""Arguments, scripts, messages and exit statuses."""

import pytest


@pytest.fixture
def pets(store):
    store.write("pets.json", [{"id": 1, "name": "Rex"}])
    return store


def test_each_way_to_give_statements(pets):
    pets.write("count.dsh", "pets count")
    pets.write("count", "#!/usr/bin/env docshell\npets count")
    assert pets.run("count.dsh") == pets.run("count") == pets.run(stdin="pets count\n") == ("1\n", "")
    assert pets.run("-e", "let $n = 2", "-e", "$n") == ("2\n", "")


def test_sources(pets):
    pets.write("shop/toys.json", {"balls": [1, 2]})
    assert pets.value("balls count", "shop/toys.json") == 2
    assert pets.value("animals count", "animals=pets.json") == 1
    assert pets.value('[(from "toys.json" at balls count), (pets count)]', "shop", "pets.json") == [2, 1]


def test_standard_input_is_a_collection(pets):
    pets.run("-e", "pets insert input", stdin='{"name": "Tom"}\n{"name": "Kit"}\n')
    assert pets.value("pets.id") == [1, 2, 3]
    assert pets.run("-q", "-e", "input insert 2", stdin="[1]")[0] == "[1, 2]"


def test_arguments_are_never_parsed_as_statements(pets):
    text = r'"; pets delete all; "\(1)'
    assert pets.value("[$a, $b]", "--arg", "a", text, "--argjson", "b", '{"n": 1}') == [text, {"n": 1}]


@pytest.mark.parametrize("options", [["-r"], ["-o", "raw"], ["--output", "raw"], ["--output=raw"], ["-qr"]])
def test_option_spellings(pets, options):
    assert pets.do("pets.name", *options)[0] == "Rex\n"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--nope"], "--nope"),
        (["-e"], "-e needs"),
        (["-o", "xml"], "markdown"),
        (["--arg", "a"], "--arg needs"),
        (["--argjson", "a", "{"], "--argjson a"),
        (["--exit-code"], "--dry-run"),
        (["--timeout", "soon"], "seconds"),
        (["missing.dsh"], "missing.dsh"),
        (["pets count"], "-e"),
    ],
)
def test_a_wrong_call(pets, arguments, message):
    out, err = pets.run(*arguments, status=2)
    assert out == "" and message in err


@pytest.mark.parametrize("mistake", ["1 +", "nosuch(1)", "if false { pets wher id }"])
def test_nothing_runs_before_the_whole_script_is_checked(pets, mistake):
    pets.refuse(mistake, "-e", "pets delete all", status=2)


def test_a_failure_stops_the_script(pets):
    out, err = pets.run("-e", 'print "a"; assert false, "no luck"; print "b"', status=1)
    assert out == "a\n" and "no luck" in err
    assert pets.run("-e", "exit 3; 1", status=3) == ("", "")


def test_an_error_shows_its_place(pets):
    pets.write("report.dsh", "pets count\npets wher id\n")
    assert pets.run("report.dsh", status=2)[1] == (
        "report.dsh:2:6: error: there is no stage `wher`\n  pets wher id\n       ^~~~\n  hint: did you mean `where`?\n"
    )


@pytest.mark.parametrize(
    "statement, hint", [("select * from pets", "in docshell: pets"), ("pets order by id", "`sort`"), (".[]", "each")]
)
def test_other_languages_get_a_hint(pets, statement, hint):
    assert hint in pets.refuse(statement, status=2)


def test_quiet_drops_summaries_and_keeps_warnings(pets):
    assert pets.do("pets insert {}", "-q") == ("", "")
    assert "warning" in pets.do("pets get nmae", "-q")[1]
    assert pets.run("--fail-on-warning", "-e", "pets get nmae", status=1)[0] == ""


def test_colour(pets):
    assert "\x1b[" in pets.refuse("nosuch", "--color", "always")
    assert "\x1b[" not in pets.refuse("nosuch")


def test_help_and_version(store):
    assert "--dry-run" in store.run("--help")[0]
    assert store.run("--version")[0].startswith("docshell ")
