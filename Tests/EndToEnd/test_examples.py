"""Runs the scripts of examples/ that need no web server, as examples/README.md says to."""

import json
import re
import shutil
import sqlite3
import subprocess
import uuid
from contextlib import closing

import pytest
from harness import BINARY, PROJECT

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


def copy_folder(store, name):
    """Makes the store a copy of that folder of examples/, and returns its files."""
    shutil.copytree(EXAMPLES / name, store.folder, dirs_exist_ok=True)
    return store.snapshot()


def replaced(files, *pairs):
    for old, new in pairs:
        files = {name: text.replace(old.encode(), new.encode()) for name, text in files.items()}
    return files


def run_script(store, name, status=0, **arguments):
    options = [word for pair in arguments.items() for word in ("--arg", *pair)]
    return store.run("-q", "--fail-on-warning", *options, EXAMPLES / name, status=status)


def test_raise_image_tag(store):
    before = copy_folder(store, "deploy")
    assert "no manifest uses sho" in run_script(store, "raise-image-tag.dsh", status=1, image="sho", tag="1")[1]
    for _ in range(2):
        out, _ = run_script(store, "raise-image-tag.dsh", image="shop", tag="1.5.0")
        assert out == "nightly.yaml:13: shop:1.5.0\nshop.yaml:10: shop:1.5.0\nshop.yaml:13: shop:1.5.0\n"
        assert store.snapshot() == replaced(before, ("shop:1.4.0", "shop:1.5.0"), ("shop:1.3.2", "shop:1.5.0"))


def test_raise_version(store):
    before = copy_folder(store, "release")
    assert run_script(store, "raise-version.dsh") == ("1.9.3 -> 1.10.0, build 42\n", "")
    assert store.snapshot() == replaced(
        before, ('"1.9.3"  #', '"1.10.0"  #'), (">1.9.3<", ">1.10.0<"), (">41<", ">42<")
    )
    store.do("undo")
    assert store.snapshot() == before


def test_raise_version_changes_nothing_if_the_files_disagree(store):
    copy_folder(store, "release")
    store.do('Cargo update package.version = "2.0.0"')
    before = store.snapshot()
    assert "different versions" in run_script(store, "raise-version.dsh", status=1)[1]
    assert store.snapshot() == before


def test_rename_author(store):
    before = copy_folder(store, "blog")
    for old, new in [("nobody", "kit"), ("juno", "imre")]:
        run_script(store, "rename-author.dsh", status=1, old=old, new=new)
        assert store.snapshot() == before
    out, _ = run_script(store, "rename-author.dsh", old="juno", new="juno-park")
    assert out == "Sowing beans, by imre\nPickles in a hurry, by juno-park\n"
    assert store.snapshot() == replaced(before, ("juno", "juno-park"), ("Ask juno-park", "Ask juno"))


@pytest.fixture
def shell(store):
    """Runs commands in examples/repository, after those of its README."""
    copy_folder(store, "repository")
    programs = store.root / "bin"
    programs.mkdir()
    (programs / "docshell").symlink_to(BINARY)
    store.env |= {"PATH": f"{programs}:{store.env['PATH']}", "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        store.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}

    def run(commands, status=0):
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=store.folder, env=store.env, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr

    run(re.search(r"```sh\n(.*?)```", store.read("README.md").decode(), re.S)[1])
    return run


def merge_of(ours, theirs):
    return f"""git switch -c other; docshell -e '{theirs}'; git commit -am theirs
        git switch main; docshell -e '{ours}'; git commit -am ours
        git merge --no-edit other"""


def test_repository_merges_two_additions(store, shell):
    assert store.value("plants.id") == ["bean", "dill", "kale", "leek"]
    shell("git reset --hard HEAD^; git config --remove-section merge.docshell; git merge leeks", status=1)


def test_repository_refuses_what_breaks_its_rules(store, shell):
    assert "would break the schema" in store.refuse("plants update spacing = 0")
    assert "plants" in store.refuse('beds where id == "north" delete')


def test_repository_marks_a_conflict(store, shell):
    err = shell(merge_of("plants first update spacing = 1", "plants first update spacing = 2"), status=1)
    assert "[0].spacing: both changed it" in err
    assert store.read("plants.json").count(b"<<<<<<<") == 1


def test_repository_check_finds_what_a_clean_merge_breaks(store, shell):
    shell(
        merge_of('beds where id == "north" update id = "shade"', 'plants insert {id: "mint", bed: "north", spacing: 9}')
    )
    problems = json.loads(store.run("-e", "check", status=1)[0])
    assert [(p["file"], p["line"], p["problem"]) for p in problems] == [("plants.json", 6, "dangling reference")]
