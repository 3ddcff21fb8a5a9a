"""Builds the Swift in the README and the manual as another package, which gets DocQuery from a Git URL."""

import os
import re
import shutil
import subprocess

import pytest
from harness import PROJECT

PAGES = {"Readme": "README.md", "Manual": "docs/library.md"}
# Kept between runs, so that only a change is built again.
WORK = PROJECT / ".build/dependent"
MANIFEST = """// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "dependent", platforms: [.macOS(.v15)],
    dependencies: [.package(url: "file://%s", revision: "%s")],
    targets: ["Readme", "Manual"].map {
        .executableTarget(name: $0, dependencies: [.product(name: "DocQuery", package: "docshell")])
    })
"""


def code_of(page):
    return "".join(re.findall(r"^```swift\n(.*?)^```$", (PROJECT / page).read_text(), re.M | re.S))


def publish(repository):
    """Commits the working tree's package to a repository of its own, and returns the revision."""
    for folder in ("Sources", "Tests/DocQueryTests"):
        shutil.rmtree(repository / folder, ignore_errors=True)
        shutil.copytree(PROJECT / folder, repository / folder)
    shutil.copy(PROJECT / "Package.swift", repository)
    script = "git init -q && git add -A && (git diff --cached --quiet || git commit -qm Update) && git rev-parse HEAD"
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}
    return subprocess.check_output(script, shell=True, cwd=repository, env=environment, text=True).strip()


@pytest.fixture(scope="module")
def products():
    app = WORK / "app"
    files = {f"Sources/{name}/main.swift": code_of(page) for name, page in PAGES.items()}
    files["Package.swift"] = MANIFEST % (WORK / "docshell", publish(WORK / "docshell"))
    for name, text in files.items():
        path = app / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
    command = ["swift", "build", "--disable-dependency-cache"]
    built = subprocess.run(command, cwd=app, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert built.returncode == 0, built.stdout
    return app / ".build/debug"


@pytest.mark.parametrize("name", PAGES)
def test_the_code_prints_what_its_comments_say(name, products, example):
    comments = re.findall(r"print\(.*\)  // (.*)", code_of(PAGES[name]))
    printed = subprocess.check_output([products / name], cwd=example.folder, env=example.env, text=True, timeout=60)
    assert printed.splitlines() == [line for comment in comments for line in comment.split(", and then ")]


def test_it_needs_no_libedit(products):
    assert b"el_init" not in (products / "Readme").read_bytes()
