"""Tab: what it adds to the line, and what it lists."""

import re

import pytest
from servers import serve_fixture, server_fixture  # noqa: F401
from terminal import HOME, TAB, prompt_fixture, terminal_fixture  # noqa: F401

RIGHT = "\x1b[C"


def listing(prompt, line):
    prompt.type(line + TAB)
    prompt.expect("\n")
    choices = prompt.ready()
    prompt.drop_line()
    return choices


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        ("aut\t count", "3"),
        ("posts wh\t likes > 20 count", "1"),
        ("posts max lik\t", "30"),
        ("users first get address.ci\t", "Lisbon"),
        ("users first get first(friends.na\t)", "Ben Okoro"),
        ("posts first get authorId->na\t", "Imre Vale"),
        ("comments first get postId->topicId->na\t", "garden"),
        ("users follow friends max ag\t > 0", "true"),
        ("posts select hearts: likes max hea\t", "30"),
        ("posts group writer: authorId max wri\t", "3"),
        ("posts join authors first get authors.na\t", "Imre Vale"),
        ("posts join authors as a on authorId == a.id and a.na\t ~ 'kit' count", "1"),
        ("posts summarize most: max(lik\t) get mo\t", "30"),
        ("posts window place: rank(lik\t) max pla\t", "5"),
        ("users pivot address.city count get Lis\t", "3"),
        ("users first get first(this..cou\t)", "PT"),
        ('users where address.city == "Lis\t first get name', "Ada Finch"),
        ('print upp\t"a")', "A"),
        ('from "us\t first get age', "34"),
        ("posts where any([1], this == 1) max LIK\t", "30"),
    ],
)
def test_one_choice_is_inserted(prompt, keys, result):
    assert prompt.enter(keys) == result


def test_a_name_gets_the_backticks_that_it_needs(store, prompt):
    store.write("films.json", [{"Running time": 92, "größe": 3}])
    assert prompt.enter("films max Run\t") == "92"
    assert prompt.enter("films max `Running t\t") == "92"
    assert prompt.enter("films max grö\t") == "3"


def test_variables(prompt):
    prompt.enter("let $favourite = posts first")
    assert prompt.enter("$fav\t.lik\t") == "12"


def test_a_continued_statement(prompt):
    prompt.enter("posts select id,", "...> ")
    assert prompt.enter("lik\t max likes") == "30"


def test_the_middle_of_a_line(prompt):
    assert prompt.enter(f"aut count{HOME}{RIGHT * 3}\t") == "3"


def test_fields_are_listed_with_their_types(prompt):
    choices = listing(prompt, "users where ")
    for name, kind in [("age", "number"), ("isActive", "bool"), ("registered", "date"), ("friends", "list")]:
        assert re.search(rf"\b{name} +{kind}\b", choices)
    assert max(map(len, choices.splitlines())) <= 80


def test_the_last_fields_of_a_wide_document_are_listed(store, prompt):
    store.write("wide.json", [{f"f{n}": n for n in range(1500)}])
    assert "f1499" in listing(prompt, "wide where f149")


def test_only_the_fields_that_a_stage_leaves_are_listed(prompt):
    choices = listing(prompt, "users select name, age sort ")
    assert "age" in choices and "registered" not in choices


def test_only_stages_that_may_come_next_are_listed(prompt):
    assert "update" in listing(prompt, "posts where likes > 1 ")
    assert "update" not in listing(prompt, "posts select id, title ")


def test_a_change_to_the_file_is_seen(store, prompt):
    store.write("notes.json", [{"older": 1}])
    assert prompt.enter("notes max ol\t") == "1"
    store.write("notes.json", [{"newest": 2}])
    assert prompt.enter("notes max ne\t") == "2"


def test_a_broken_file_offers_nothing_and_harms_nothing(store, prompt):
    store.write("notes.json", "<html>")
    assert "HTML" in prompt.enter("notes max te\t")


def test_tab_neither_writes_nor_fetches(store, prompt, server):
    before = store.snapshot()
    for line in ("comments delete all; comments where zz", f'from "{server.url}/rows" where zz'):
        prompt.type(line + TAB + "!")
        prompt.expect("!")
        prompt.drop_line()
    assert store.snapshot() == before
    assert server.requests == []
