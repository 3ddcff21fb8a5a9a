"""Runs the scripts of examples/ that need no web server, as examples/README.md says to."""

import json
import shutil
import sqlite3
import uuid
from contextlib import closing

import pytest
from harness import PROJECT

EXAMPLES = PROJECT / "examples"


@pytest.fixture
def run(example):
    """Runs a script on the example store, with read-only bundled files beside it."""
    for path in shutil.copytree(EXAMPLES / "bundled", example.root / "bundled").iterdir():
        path.chmod(0o444)
    shutil.copytree(EXAMPLES / "logs", example.root / "logs")
    return lambda name, *options, **keywords: example.run("-q", *options, EXAMPLES / name, **keywords)


def sections(text):
    """Each titled table's rows, with single spaces, by title."""
    parts = [part.splitlines() for part in text.split("\n\n")]
    return {title: [" ".join(row.split()) for row in rows] for title, _header, _rule, *rows in parts}


def friends(store):
    return {user["name"]: [friend["name"] for friend in user["friends"]] for user in store.load("users.json")}


def test_the_readme_lists_every_script():
    readme = (EXAMPLES / "README.md").read_text()
    assert [path.name for path in EXAMPLES.glob("*.dsh") if f"({path.name})" not in readme] == []


def test_social_network(run):
    out, _ = run("social-network.dsh", "--read-only", "--fail-on-warning")
    assert sections(out) == {
        "Active users, the longest-standing first": [
            "Hana Quill 2017",
            "Dov Marsh 2018",
            "Ada Finch 2019",
            "Ben Okoro 2020",
            "Fay Lindqvist 2022",
        ],
        "Friends of Ada's friends": ["Dov Marsh Lisbon", "Eli Navarro Oslo"],
        "Friends of both Ada and Ben": ["Cleo Tanaka"],
        "The most listed": [
            "Ada Finch Ben Okoro, Cleo Tanaka, Fay Lindqvist",
            "Ben Okoro Ada Finch, Cleo Tanaka, Dov Marsh",
            "Cleo Tanaka Ada Finch, Ben Okoro, Eli Navarro",
        ],
        "Listed, but not listed back": [
            "Fay Lindqvist Gus Adeyemi",
            "Fay Lindqvist Ada Finch",
            "Hana Quill Fay Lindqvist",
        ],
    }


def test_blog_report(run):
    out, _ = run("blog-report.dsh", "--read-only", "--fail-on-warning")
    assert [line for line in out.splitlines() if line and "---" not in line] == [
        "# 5 posts, 4 comments",
        "## Most liked",
        "| title | author | likes | replies |",
        "| Sourdough notes | Imre Vale | 30 | 1 |",
        "| Pickles in a hurry | Juno Park | 14 | 1 |",
        "| Sowing beans | Imre Vale | 12 | 2 |",
        "## Topics",
        "| topic | posts | likes |",
        "| kitchen | 2 | 44 |",
        "| garden | 2 | 13 |",
        "| workshop | 1 | 4 |",
        "## Authors",
        "| name | latest | received |",
        "| Imre Vale | 2024-09-08 | 3 |",
        "| Juno Park | 2025-06-27 | 1 |",
        "| Kit Moreau | 2025-03-11 | 0 |",
        "No comments yet: A plane that sings; Slugs, again",
    ]


def test_blog_report_stops_at_a_dangling_reference(run, example):
    example.do("authors last delete")
    out, _ = run("blog-report.dsh", status=1)
    assert "dangling reference" in out and "Most liked" not in out


def test_league_table(run):
    out, _ = run("league-table.dsh", "--read-only", "--fail-on-warning")
    assert [line for line in out.splitlines() if line.startswith("|") and "---" not in line] == [
        "| place | author | posts | likes | percent |",
        "| 1 | Imre Vale | 2 | 42 | 68.9 |",
        "| 2 | Juno Park | 2 | 18 | 29.5 |",
        "| 3 | Kit Moreau | 1 | 1 | 1.6 |",
        "| topic | title | likes |",
        "| kitchen | Sourdough notes | 30 |",
        "| garden | Sowing beans | 12 |",
        "| workshop | A plane that sings | 4 |",
        "| topic | 2024 | 2025 |",
        "| garden | 12 | 1 |",
        "| workshop | 4 |  |",
        "| kitchen | 30 | 14 |",
    ]


def test_log_report(run):
    out, _ = run("log-report.dsh", "--read-only", "--fail-on-warning")
    assert [line for line in out.splitlines() if line.startswith("|") and "---" not in line] == [
        "| file | requests | errors |",
        "| 2026-03/web.jsonl.gz | 4 | 2 |",
        "| 2026-04/web.jsonl | 3 | 1 |",
        "| path | median | worst |",
        "| /pay | 1610 | 3000 |",
        "| /cart | 950 | 1200 |",
        "| day | count |",
        "| 2026-03-30 | 1 |",
        "| 2026-03-31 | 1 |",
        "| 2026-04-01 | 1 |",
    ]


def test_clean_export(run, example):
    for _ in range(2):
        assert run("clean-export.dsh", "--fail-on-warning") == ("3 orders, 1309.4 euros\n", "")
    assert example.read("clean-orders.csv").decode().splitlines() == [
        "id,customer,zip,ordered,amount",
        "1001,Ada Finch,01067,2026-01-03T00:00:00Z,1204.50",
        '1002,Ben Okoro,"10115",2026-02-17T00:00:00Z,89.90',
        "1003,Cleo Tanaka,,2026-03-01T00:00:00Z,15.00",
    ]
    assert example.value("orders") == example.value("clean_orders")


def test_habits_from_defaults(run, example):
    for _ in range(2):
        out, _ = run("habits-from-defaults.dsh", "--fail-on-warning")
        assert json.loads(out) == [
            {"name": "Stretch", "createdAt": "2024-01-02T00:00:00Z"},
            {"name": "Read", "createdAt": "2024-05-28T12:00:00Z"},
        ]
    assert example.value("settings get [lastOpened, showsBadges]") == [["2026-04-01T07:30:00Z", True]]


def test_swift_models(run, example):
    for _ in range(2):
        assert run("swift-models.dsh") == ("Optional in User: nickname\n", "")
    user, item = example.read("User.swift").decode(), example.read("FeedItem.swift").decode()
    for declaration in ["struct User: Codable", "var id: UUID", "var registered: Date", "var nickname: String?"]:
        assert declaration in user
    assert "struct FeedItem: Codable" in item and "var author: Author" in item
    jsonschema = pytest.importorskip("jsonschema")
    validator = jsonschema.Draft202012Validator(example.load("user.schema.json"))
    users = example.load("users.json")
    assert all(map(validator.is_valid, users))
    assert not validator.is_valid(users[0] | {"age": "old"})


def test_todo_list(run, example):
    shown = "[ ] 4 Buy oat milk\n[ ] 3 Water the plants\n[x] 2 Add a task of your own\n"
    assert run("todo-list.dsh") == (shown, "")
    assert example.load("todos.json") == [
        {"id": 2, "title": "Add a task of your own", "done": True},
        {"id": 3, "title": "Water the plants", "done": False},
        {"id": 4, "title": "Buy oat milk", "done": False},
    ]
    assert (example.root / "bundled/todos.json").read_bytes() == (EXAMPLES / "bundled/todos.json").read_bytes()
    before = example.snapshot()
    assert run("todo-list.dsh") == (shown, "")
    assert example.snapshot() == before


def test_habit_migration(run, example):
    out, _ = run("habit-migration.dsh")
    habits = example.load("habits.json")
    assert len({uuid.UUID(habit.pop("id")) for habit in habits}) == 2
    assert json.loads(out) == habits
    assert habits == [
        {
            "name": "Stretch",
            "createdAt": "2024-01-02T00:00:00Z",
            "doneOn": ["2024-01-03T00:00:00Z", "2024-01-04T00:00:00.500Z"],
            "weeklyGoal": 7,
            "isArchived": False,
        },
        {
            "name": "Practise piano",
            "createdAt": "2024-05-28T12:00:00Z",
            "doneOn": [],
            "weeklyGoal": 3,
            "isArchived": False,
        },
    ]
    assert example.value("migrations get name") == ["swift-names", "ids-and-goals", "iso-dates"]
    before = example.snapshot()
    assert run("habit-migration.dsh") == (out, "")
    assert example.snapshot() == before


def test_friendship(run, example):
    before = example.snapshot()
    expected = friends(example) | {
        "Ada Finch": ["Ben Okoro", "Gus Adeyemi"],
        "Cleo Tanaka": ["Ben Okoro", "Eli Navarro"],
        "Gus Adeyemi": ["Ada Finch"],
    }
    for _ in range(2):
        out, _ = run("friendship.dsh", "--fail-on-warning")
        assert out.splitlines()[0] == "Ada Finch: Ben Okoro, Gus Adeyemi"
        assert friends(example) == expected
    example.do("undo")
    assert example.snapshot() == before


def test_friendship_changes_nothing_if_somebody_is_missing(run, example):
    example.do('users where name ~ "gus" delete')
    before = example.snapshot()
    _, err = run("friendship.dsh", status=1)
    assert "one of the three is not a user" in err
    assert example.snapshot() == before


def test_ready_made_store(run, example):
    for _ in range(2):
        assert run("ready-made-store.dsh", "--fail-on-warning") == ("plants: 3\n", "")
    with closing(sqlite3.connect(example.folder / "plants.sqlite")) as app:
        assert app.execute("SELECT id, name FROM plants WHERE sow = 'April'").fetchall() == [(2, "dill")]
        assert app.execute("SELECT count(*) FROM pragma_index_list('plants')").fetchall() == [(1,)]


def test_move_to_database(run, example, served_database):
    example.env["BLOG_URL"] = served_database.url
    for _ in range(2):
        out, _ = run("move-to-database.dsh", "--fail-on-warning")
        assert json.loads(out) == example.value("posts sum likes by author: authorId->name sort sum desc")
    assert example.value("blog.comments sort id get text", f"blog={served_database.url}") == example.value(
        "comments get text"
    )
