"""Files that are large enough for every core, against answers worked out in Python."""

import json
import random
from collections import Counter

import pytest

MAKER = random.Random(5)
USERS = [{"id": f"u{n}", "age": MAKER.randrange(90), "about": "x" * MAKER.choice([5, 600])} for n in range(20_000)]
EVENTS = [
    {
        "id": n,
        "userId": f"u{MAKER.randrange(21_000)}",
        "seen": [{"id": f"u{MAKER.randrange(21_000)}"} for _ in range(MAKER.randrange(3))],
        "kind": MAKER.choice(["a", "b", "é"]),
        "amount": MAKER.randrange(-500, 500) / 4,
    }
    for n in range(30_000)
]
AGES = {user["id"]: user["age"] for user in USERS}
COUNTS = Counter(event["userId"] for event in EVENTS)
FIRSTS = {user: 0 for user in COUNTS} | {event["userId"]: event["id"] for event in reversed(EVENTS)}
LASTS = {event["userId"]: event["seen"] for event in EVENTS}
BY_AMOUNT = sorted(EVENTS, key=lambda event: -event["amount"])
BEST = {event["userId"]: event for event in reversed(BY_AMOUNT)}

ANSWERS = {
    "events sort amount desc get id": [event["id"] for event in BY_AMOUNT],
    "events sort amount desc skip 40 limit 30": BY_AMOUNT[40:70],
    "events sort amount, id desc limit 50 get id": [event["id"] for event in BY_AMOUNT[:-51:-1]],
    "users sort age where age > 87": sorted((user for user in USERS if user["age"] > 87), key=lambda user: user["age"]),
    "events sum amount by kind sort kind get sum": [sum(e["amount"] for e in EVENTS if e["kind"] == k) for k in "abé"],
    "events group kind sort kind get max(items.id)": [max(e["id"] for e in EVENTS if e["kind"] == k) for k in "abé"],
    "events distinct userId": list(COUNTS),
    "events where id > 9 distinct upper(kind)": list(dict.fromkeys(e["kind"].upper() for e in EVENTS[10:])),
    "events distinct by userId get id": list(FIRSTS.values()),
    "events duplicates by userId get id": [e["id"] for e in EVENTS if FIRSTS[e["userId"]] != e["id"]],
    "events sort amount desc distinct by userId limit 9000 get id": [
        e["id"] for e in BY_AMOUNT if BEST[e["userId"]] is e
    ][:9000],
    "events distinct kind, amount": [
        {"kind": kind, "amount": amount} for kind, amount in dict.fromkeys((e["kind"], e["amount"]) for e in EVENTS)
    ],
    "events summarize a: first(id), z: last(seen) by userId get [a, z]": [[FIRSTS[u], LASTS[u]] for u in COUNTS],
    r'events select o: {k: kind, l: [id + 1, seen]}, t: "\(kind)/\(id)"': [
        {"o": {"k": e["kind"], "l": [e["id"] + 1, e["seen"]]}, "t": f"{e['kind']}/{e['id']}"} for e in EVENTS
    ],
    "events sum greatest(amount, id % 7, 2)": sum(max(e["amount"], e["id"] % 7, 2) for e in EVENTS),
    "events count by userId get count": list(COUNTS.values()),
    "events where userId->age > 80 get id": [e["id"] for e in EVENTS if AGES.get(e["userId"], 0) > 80],
    "relate events.seen to users; events where seen->age > 80 get id": [
        e["id"] for e in EVENTS if any(AGES.get(user["id"], 0) > 80 for user in e["seen"])
    ],
    "users get (@events where userId == ^.id count)": [COUNTS[user["id"]] for user in USERS],
    "events sort amount desc limit 1 by userId get id": [e["id"] for e in BY_AMOUNT if BEST[e["userId"]] is e],
    "events join users on userId == users.id get users.age": [AGES[e["userId"]] for e in EVENTS if e["userId"] in AGES],
    "events follow userId get id": [user for user in COUNTS if user in AGES],
    "define events.twice = amount * 2; events get twice": [event["amount"] * 2 for event in EVENTS],
    'events describe where field == "userId" get [present, `distinct`]': [[len(EVENTS), len(COUNTS)]],
    "users get count(referrers(events.userId))": [COUNTS[user["id"]] for user in USERS],
}


@pytest.mark.parametrize("query", ANSWERS)
def test_answer(store, query):
    store.write("users.json", json.dumps(USERS))
    store.write("events.jsonl", "".join(json.dumps(event) + "\n" for event in EVENTS))
    assert store.value(query) == ANSWERS[query]


def test_a_stray_kind_far_into_a_sort_is_noticed(store):
    store.write("t.json", json.dumps([*EVENTS, {"amount": "many"}]))
    assert "mixed kinds" in store.do("t sort amount limit 1")[1]
    assert "mixed kinds" in store.do("t min amount")[1]


def test_a_file_that_is_rewritten_during_a_sort_is_an_error(store):
    path = store.write("t.json", json.dumps(USERS))
    shell = store.start("-o", "jsonl", "-e", "t sort age")
    shell.stdout.readline()
    with open(path, "r+b") as file:
        file.write(b"[" * path.stat().st_size)
    assert b"another program changed t.json" in shell.communicate(timeout=60)[1]
    assert shell.returncode == 1
