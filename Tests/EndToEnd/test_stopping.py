"""Every stage and function stops for the memory limit and for Ctrl-C, on values far larger than their memory."""

import re
import resource
import signal
import subprocess
import sys
import time

import pytest
from harness import PROJECT

# Nine thousand million numbers, and thirty gigabytes of text, in a few megabytes each.
SETUP = 'let $numbers = range(1, 300000); let $text = pad("", 1000000, "x"); print "ready"; '
HUGE = {
    "numbers": "(range(1, 30000) get $numbers)",
    "texts": "(range(1, 30000) get $text)",
    "doubled": "([1]" + " get [this, this]" * 40 + ")",
}
REFERENCE = (PROJECT / "docs/reference.md").read_text()
FUNCTIONS = dict(re.findall(r"^\| `(\w+)\((.*?)\)`", REFERENCE.split("## Functions", 1)[1], re.M))
# For each stage, what follows it. A row is an object with the value in `v`, and has an `id`.
STAGES = {
    "where": "v == v + []",
    "search": '"y"',
    "sort": "v",
    "limit": "1 by v",
    "skip": "1",
    "first": "",
    "last": "",
    "sample": "1",
    "reverse": "",
    "select": "a: v, b: v",
    "with": "a: v",
    "without": "v.x",
    "get": "v..x",
    "each": "v",
    "unnest": "v",
    "distinct": "v",
    "duplicates": "by v",
    "count": "by v",
    "group": "v",
    **{name: "v" for name in ("sum", "avg", "median", "min", "max")},
    "summarize": "n: count(distinct v), all: list(v)",
    "window": "r: rank(v) by v",
    "pivot": "id max v",
    "unpivot": "v",
    "join": "t on v == t.id",
    "left": "join t on v == t.id",
    "diff": "[{id: 1, v: []}]",
    "relate": "v to t",
    "follow": "v to t",
    "leaves": "",
    "validate": '{properties: {v: {"$ref": "#/$defs/all"}}, "$defs": {all: {items: {"$ref": "#/$defs/all"}}}}',
    "describe": "",
    "schema": "swift",
    "chart": "",
    "export": '"out.csv"',
}
WRITES = ["insert", "upsert", "replace", "seed", "update", "default", "unset", "rename", "delete"]


def statements(huge):
    for name, parameters in FUNCTIONS.items():
        others = {"E": "this == 0", "pattern": '"x"', "unit": '"day"', "old": '"x"', "separator": '"x"', "new": "$text"}
        required = [word.strip() for word in parameters.split("[")[0].split(",") if word.strip(" …")]
        if required and name not in (
            "has",
            "referrers",
            "running",
            "moving",
            "lag",
            "lead",
            "rank",
            "dense_rank",
            "ntile",
        ):
            yield f"{name}({', '.join([huge] + [others.get(word, huge) for word in required[1:]])})"
    for name, rest in STAGES.items():
        yield f"{huge} summarize v: list(this) by id: 1 {name} {rest}"
    yield from (f"{huge} {rest}" for rest in ("sort", "distinct", "describe", "schema", 'export "out.json"', "first"))
    yield from (f"t {stage} {huge}" for stage in ("insert", "upsert", "replace", "update v =", "default v ="))
    yield from (f'print "\\({huge})"', f"print {huge}", f"let $v = {huge}", f"u seed {huge}", f"{huge} == {huge}", huge)


def cap():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64 << 20, 64 << 20))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def test_no_stage_is_left_out():
    stages = set(re.findall(r"^\| `(\w+)", REFERENCE.split("## Functions")[0].split("## Statements")[0], re.M))
    assert stages - set(STAGES) - set(WRITES) <= {"filter", "left", "browse", "edit"} and len(FUNCTIONS) > 70


@pytest.mark.parametrize("kind", HUGE)
def test_all_stops(store, kind):
    """What has not ended by itself after a moment, as for the memory limit, gets Ctrl-C. Neither may end in a crash."""
    store.write("t.json", [{"id": 1}])
    before = store.snapshot()
    for statement in statements(HUGE[kind]):
        store.write("../script.dsh", SETUP + statement)
        with open(store.root / "out", "w") as out:
            process = store.start("--memory", "64MB", "-q", "../script.dsh", stdout=out, preexec_fn=cap)
        try:
            while process.poll() is None and not (store.root / "out").stat().st_size:
                time.sleep(0.005)
            try:
                process.wait(0.04)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGINT)
            err = process.communicate(timeout=10)[1].decode()
        except subprocess.TimeoutExpired:
            pytest.fail(f"it does not stop: {statement}")
        finally:
            process.kill()
        assert process.returncode in (0, 1, 130), (statement, err)
        assert store.snapshot() == before, statement


@pytest.mark.parametrize(
    "statement",
    [
        'pad("", 900000000)',
        'replace($text, "x", $text)',
        "range(1, 9999999)",
        'split(pad("", 15000000), "")',
        'sub($text, "x", pad("$0", 500))',
        'findall(pad("", 15000000), ".")',
        f"upper({HUGE['texts']}) count",
        f"flatten({HUGE['numbers']}) count",
        f"string({HUGE['numbers']})",
        f"join({HUGE['texts']}, '')",
        "[[$text]]" + " get [this, this]" * 12,
        f"{HUGE['doubled']} count",
    ],
)
def test_the_memory_limit_holds_inside_a_value(store, statement):
    _, err = store.run("--memory", "64MB", "-e", SETUP + statement, status=1, preexec_fn=cap)
    assert "memory" in err or "1 GiB" in err


def test_describe_of_many_fields_stops(store):
    store.write("t.json", [{f"k{n}": n for n in range(50_000)}] * 4)
    _, err = store.run("--memory", "8MB", "-e", "t describe", status=None, preexec_fn=cap)
    assert err == "" or "memory" in err


def test_a_second_interrupt_ends_a_script_that_is_blocked(store):
    """Its output is never read, so it waits in a write, where no check comes."""
    process = store.start("-e", 'print "ready"; print pad("", 1000000)', preexec_fn=cap)
    try:
        process.stdout.read(100)
        for _ in range(2):
            process.send_signal(signal.SIGINT)
            try:
                process.wait(0.3)
            except subprocess.TimeoutExpired:
                pass
        assert process.wait(10) == 130
    finally:
        process.kill()
