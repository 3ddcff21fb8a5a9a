"""The library as an app has it on Apple's platforms, with nothing but the toolchain.

`make test-build` builds the apps: the Swift in the README and the manual, and a probe that runs statements.
"""

import json
import os
import re
import shutil
import subprocess

import pytest
from doc_samples import PAGES, code_of
from harness import PROJECT
from servers import Reply, redirect, serve_fixture, server_fixture, tagged  # noqa: F401

PRODUCTS = PROJECT / ".build/tests/debug"
HEADERS = ["pcre2.h", "curl/curl.h", "xxhash.h", "isa-l/igzip_lib.h", "zstd.h", "plist/plist.h", "histedit.h", "zlib.h"]
MANIFEST = """// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "app", platforms: [.macOS(.v15)], dependencies: [%s],
    targets: [.executableTarget(name: "App", dependencies: [.product(name: "DocQuery", package: "docshell")])])
"""


def publish(repository):
    """Commits the working tree's package to a repository of its own."""
    for folder in ("Sources", "Tests/DocQueryTests"):
        shutil.copytree(PROJECT / folder, repository / folder)
    shutil.copy(PROJECT / "Package.swift", repository)
    script = "git init -qb main && git add -A && git commit -qm Publish"
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}
    subprocess.run(script, shell=True, cwd=repository, env=environment, check=True)


def test_an_app_can_depend_on_it_and_needs_no_other_headers(tmp_path):
    publish(tmp_path / "docshell")
    dependency = re.sub(r"https://[^\"]*", f"file://{tmp_path}/docshell", code_of(PAGES["MyApp"])["dependency"])
    files = {"Package.swift": MANIFEST % dependency, "Sources/App/main.swift": "import DocQuery\n"}
    files |= {f"unusable/{name}": f"#error {name} is not a part of the toolchain\n" for name in HEADERS}
    for name, text in files.items():
        (tmp_path / "app" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "app" / name).write_text(text)
    # SwiftPM checks the whole package for any target. The Swift of it has been compiled with the tests.
    for target in ("CDocScan", "CDocSystem", "CDocCodecs"):
        command = ["swift", "build", "--disable-dependency-cache", "-Xcc", f"-I{tmp_path}/app/unusable"]
        environment = os.environ | {"DOCSHELL_TOOLCHAIN_ONLY": "1"}
        subprocess.run([*command, "--target", target], cwd=tmp_path / "app", env=environment, check=True)


@pytest.fixture
def probe(store):
    """Gives an expression's value after some statements, or the message of an error."""

    def run(expression, after=""):
        command = [PRODUCTS / "Probe", after, expression]
        return json.loads(subprocess.check_output(command, cwd=store.folder, env=store.env, timeout=60))[0]

    return run


@pytest.mark.parametrize("name", PAGES)
def test_the_code_prints_what_its_comments_say(name, example):
    comments = re.findall(r"print\(.*\)  // (.*)", code_of(PAGES[name])["program"])
    environment = example.env | {"XDG_DATA_HOME": str(example.root / "data")}
    printed = subprocess.check_output([PRODUCTS / name], cwd=example.folder, env=environment, text=True, timeout=60)
    assert printed.splitlines() == [line for comment in comments for line in comment.split(", and then ")]


def test_it_uses_no_other_library():
    program = (PRODUCTS / "Readme").read_bytes()
    assert not [name for name in (b"el_init", b"pcre2_", b"curl_easy", b"XXH3_", b"PQconnect") if name in program]


def test_patterns_give_what_the_command_gives(probe, store):
    text = '"Café 12, naïve 😀 345"'
    expression = rf"""[{text} matches '(?i)^CAFÉ', {text} matches '^\d', capture({text}, '😀 (\d+)'), "" matches ""]"""
    assert probe(expression) == store.value(expression) == [True, False, "345", True]
    assert "is wrong" in probe('"a" matches "("')
    assert "gave up" in probe(f""""{"a" * 100_000}b" matches 'a*[cd]|b'""")


@pytest.mark.parametrize("slow", ["(a+)+", "(?:((((((((a))))))))|((((((((a)))))))))+"])
def test_a_pattern_that_backtracks_too_long_is_not_taken_for_one_that_does_not_match(probe, slow):
    assert "gave up" in probe(f""""{"a" * 60}b" matches '^(?:{slow}$|a+b)'""")
    assert probe("""pad("b", 200000, "a") matches '(?:a|c)b'""") is True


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
