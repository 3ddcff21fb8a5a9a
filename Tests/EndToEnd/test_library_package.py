"""Builds an app that gets DocQuery from a Git URL, with nothing but the toolchain, as on Apple's platforms.

It is made of the Swift in the README and the manual, the library's own tests, and a probe that runs statements.
"""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import PROJECT
from servers import Reply, redirect, serve_fixture, server_fixture, tagged  # noqa: F401

PAGES = {"Readme": "README.md", "MyApp": "docs/library.md"}
# Kept between runs, so that only a change is built again.
WORK = PROJECT / ".build/adopter"
HEADERS = ["pcre2.h", "curl/curl.h", "xxhash.h", "isa-l/igzip_lib.h", "zstd.h", "plist/plist.h", "histedit.h", "zlib.h"]
MANIFEST = """// swift-tools-version: 6.0
import PackageDescription

let library: Target.Dependency = .product(name: "DocQuery", package: "docshell")
let package = Package(
    name: "adopter", platforms: [.macOS(.v15)], dependencies: [%s],
    targets: ["Readme", "MyApp", "Probe"].map { .executableTarget(name: $0, dependencies: [library]) }
        + [.testTarget(name: "AppTests", dependencies: [library, "MyApp"])])
"""
PROBE = """import DocQuery
import Foundation

var options = DocumentStore.Options()
options.keepsUndoHistory = true
let store = try DocumentStore(folder: URL(filePath: "."), options: options)
do {
    try await store.run(CommandLine.arguments[1])
    print(try await store.value(of: "string([(\\(CommandLine.arguments[2]))])", as: String.self))
} catch let error as StoreError {
    print(String(decoding: try JSONEncoder().encode([error.message]), as: UTF8.self))
}
"""


def code_of(page):
    """Its Swift, by what that is for."""
    parts = {"dependency": "", "test": "", "program": ""}
    for block in re.findall(r"^```swift\n(.*?)^```$", (PROJECT / page).read_text(), re.M | re.S):
        parts["dependency" if block.startswith(".package") else "test" if "@Test" in block else "program"] += block
    return parts


def publish(repository):
    """Commits the working tree's package to a repository of its own."""
    for folder in ("Sources", "Tests/DocQueryTests"):
        shutil.rmtree(repository / folder, ignore_errors=True)
        shutil.copytree(PROJECT / folder, repository / folder)
    shutil.copy(PROJECT / "Package.swift", repository)
    script = "git init -qb main && git add -A && (git diff --cached --quiet || git commit -qm Update)"
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}
    subprocess.run(script, shell=True, cwd=repository, env=environment, check=True)


def swift(*arguments):
    environment = os.environ | {"DOCSHELL_TOOLCHAIN_ONLY": "1", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    command = ["swift", arguments[0], "--disable-dependency-cache", "-Xcc", f"-I{WORK}/app/unusable", *arguments[1:]]
    done = subprocess.run(command, cwd=WORK / "app", env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def products():
    publish(WORK / "docshell")
    manual, tests = code_of(PAGES["MyApp"]), PROJECT / "Tests/DocQueryTests"
    files = {
        "Package.swift": MANIFEST % re.sub(r"https://[^\"]*", f"file://{WORK}/docshell", manual["dependency"]),
        "Sources/Probe/main.swift": PROBE,
        "Tests/AppTests/ManualTests.swift": manual["test"],
        **{f"Sources/{name}/main.swift": code_of(page)["program"] for name, page in PAGES.items()},
        **{f"unusable/{name}": f"#error {name} is not a part of the toolchain\n" for name in HEADERS},
    }
    for path in [*tests.glob("Library/*"), tests / "Support/Scratch.swift", tests / "Support/TextGenerator.swift"]:
        files[f"Tests/AppTests/{path.name}"] = path.read_text()
    for path in (WORK / "app").glob("Tests/AppTests/*"):
        if f"Tests/AppTests/{path.name}" not in files:
            path.unlink()
    for name, text in files.items():
        path = WORK / "app" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
    swift("package", "update")
    swift("build", "--build-tests", "-debug-info-format", "none")
    return WORK / "app/.build/debug"


@pytest.fixture
def probe(products, store):
    """Gives an expression's value after some statements, or the message of an error."""

    def run(expression, after=""):
        command = [products / "Probe", after, expression]
        return json.loads(subprocess.check_output(command, cwd=store.folder, env=store.env, timeout=60))[0]

    return run


@pytest.mark.parametrize("name", PAGES)
def test_the_code_prints_what_its_comments_say(name, products, example):
    comments = re.findall(r"print\(.*\)  // (.*)", code_of(PAGES[name])["program"])
    environment = example.env | {"XDG_DATA_HOME": str(example.root / "data")}
    printed = subprocess.check_output([products / name], cwd=example.folder, env=environment, text=True, timeout=60)
    assert printed.splitlines() == [line for comment in comments for line in comment.split(", and then ")]


def test_the_tests_pass(products):
    report = swift("test", "--skip-build")
    assert "aFinishedTodoIsNotOpen() passed" in report and "SavingTests passed" in report


def test_it_uses_no_other_library(products):
    program = (products / "Readme").read_bytes()
    assert not [name for name in (b"el_init", b"pcre2_", b"curl_easy", b"XXH3_", b"PQconnect") if name in program]


def test_patterns_give_what_the_command_gives(probe, store):
    text = '"Café 12, naïve 😀 345"'
    expression = rf"""[{text} matches '(?i)^CAFÉ', {text} matches '^\d', capture({text}, '😀 (\d+)'), "" matches ""]"""
    assert probe(expression) == store.value(expression) == [True, False, "345", True]
    assert "is wrong" in probe('"a" matches "("')
    assert "gave up" in probe(f""""{"a" * 100_000}b" matches 'a*[cd]|b'""")


def test_urls_are_fetched_cached_and_never_taken_in_part(probe, store, server):
    birds = [{"id": n} for n in range(100)]
    server["/birds"], server["/moved"] = tagged(birds), redirect("/birds")
    server["/packed"], server["/half"] = Reply(birds, gzipped=True), Reply(birds, then="hang up")
    for path in ("birds", "birds", "moved", "packed"):
        assert probe(f'from "{server.url}/{path}"') == birds
    assert server.requests[1].headers["If-None-Match"]
    assert store.value(f'from "{server.url}/birds"', "--offline") == birds
    assert "cut off" in probe(f'from "{server.url}/half"') and "404" in probe(f'from "{server.url}/none"')


def test_stored_formats_pass_between_the_configurations(probe, store):
    text = json.dumps([{"id": n} for n in range(1000)])
    store.write("t.json", text)
    store.do('migrate "m" { t update a = 1 }')
    assert probe("t sum a", after='migrate "m" { t update a = 1 }; t update a = 2; index t.id') == 2000
    assert store.value("index get current") == [True] and store.value("t where id == 7 sum a") == 2
    store.do("undo")
    probe("1", after="undo")
    assert (store.folder / "t.json").read_text() == text
