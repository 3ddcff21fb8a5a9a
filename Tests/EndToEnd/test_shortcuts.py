"""Dates and numbers that are worked out without values agree with the general way, and with Python."""

import datetime
import json
import random

import pytest

SUFFIXES = ["", "T00:00", "T23:59:60Z", " 12:30:15 +0530", "T01:02:03.5-11:00", "T13:00:00.000123456+14:00"]
#: `{}` is a date. Taking it from a list keeps the call off the quick way.
CALLS = [
    *(f"{part}({{}})" for part in ["year", "month", "day", "hour", "minute", "weekday", "date", "epoch"]),
    *(
        f'trunc({{}}, "{unit}"{zone})'
        for unit in ["second", "hour", "day", "week", "month", "quarter", "year"]
        for zone in ["", ', "+05:45"', ', "America/St_Johns"']
    ),
    *(f'shift({{}}, n, "{unit}")' for unit in ["minutes", "hours", "days", "months", "years"]),
    'format({}, "%d.%m.%Y %H%M%S é")',
    'format({}, "%Y-%m-%d %H", "Asia/Tokyo")',
    'elapsed({}, "2020-02-29", "days")',
    'elapsed("1970-01-01T00:00:00.5Z", {}, "seconds")',
]


def lines_of(store, statement):
    return [json.loads(line) for line in store.do(statement, "-o", "jsonl")[0].splitlines()]


@pytest.fixture
def dates(store):
    chance = random.Random(1)
    days = [datetime.date.fromordinal(chance.randrange(20_000, 3_630_000)) for _ in range(300)]
    days += [datetime.date(year, 3, 1) - datetime.timedelta(back) for year in (1900, 2000, 2024) for back in (0, 1, 29)]
    rows = [{"d": day.isoformat() + chance.choice(SUFFIXES), "n": chance.randrange(-25, 25)} for day in days]
    odd = [{"d": d, "n": 1} for d in [None, "2020", {"$date": 86_400_000}]]
    store.write("t.json", json.dumps(rows + odd))
    return days


def test_each_call_gives_what_the_general_way_does(store, dates):
    def results(date):
        return lines_of(store, f"t get [{', '.join(call.format(date) for call in CALLS)}]")

    assert results("d") == results("[d][0]")
    twice = 'shift(shift({}, 12, "hours"), 12, "hours")'
    assert results(twice.format("d")) == results("[" + twice.format("[d][0]") + "][0]")


def test_keys_and_tests_agree_too(store, dates):
    for call in CALLS:
        quick, general = (lines_of(store, f"t count by k: {call.format(date)}") for date in ("d", "[d][0]"))
        assert quick == general, call


def test_the_calendar_is_pythons(store, dates):
    parts = "[year(this), month(this), day(this), weekday(this), epoch(this) / 86400]"
    assert lines_of(store, f"t limit {len(dates)} get substring(d, 0, 10) get {parts}") == [
        [day.year, day.month, day.day, day.isoweekday(), (day - datetime.date(1970, 1, 1)).days] for day in dates
    ]


def test_a_quotient_compares_as_its_fifteen_digits(store):
    pairs = [(1, 3), (2, 3), (10**15 + 1, 3 * 10**15), (333333333333333, 10**15), (-1, 3), (0, 5), (1, -3), (7, 7)]
    store.write("t.json", json.dumps([{"a": a, "b": b} for a, b in pairs]))
    tests = [f"{{}} {sign} {bound}" for sign in ("<", "<=", ">", "==") for bound in ("0.333333333333333", "0", "1")]
    quick, general = (
        lines_of(store, f"t get [{', '.join(test.format(quotient) for test in tests)}]")
        for quotient in ("a / b", "[a / b][0]")
    )
    assert quick == general
    assert quick[0][:3] == [False, False, True]


def test_relate_gives_the_same_when_it_holds_only_some_fields(store):
    store.write("kv.json", {"a": {"n": 1, "m": 2}, "b": None, "c": [{"n": 3}], "d": 4})
    store.write("t.json", [{"k": k} for k in ["a", "b", "c", "d", "e", None, ["a", "e", "c"]] * 3])
    start = 'load "kv.json" keyed; t relate k to kv as x'
    few = lines_of(store, f"{start} get [x.n, x is null]")
    assert few == lines_of(store, f"{start} get [x.n, x is null, x] get this[0:2]")
    assert few[-7:-3] == [[1, False], [None, True], [[3], False], [None, False]]


def test_a_target_that_is_a_list_stands_for_its_elements(store):
    store.write("kv.json", {"a": {"v": 1}, "c": [{"v": 3}]})
    store.write("t.json", [{"k": "c"}, {"k": "c"}, {"k": "a"}, {"k": ["a", "c"]}])
    start = 'load "kv.json" keyed; relate t.k to kv; t'
    assert lines_of(store, f"{start} get k->v") == [[3], [3], 1, [1, 3]]
    assert lines_of(store, f"{start} get k->v == 3") == [True, True, False, True]


def test_leaves_of_stored_text_are_those_of_its_value(store):
    wide = json.dumps({f"k{number}": [number] for number in range(40)})
    store.write(
        "t.json", r'{"a": 1, "b": {"x": 1, "x": [NaN, -2.50, {}]}, "\u0063": ["\"", true, []], "w": ' + wide + "}"
    )
    assert lines_of(store, "t leaves limit 8 get [path, value]") == [
        ["a", 1], ["b.x[0]", None], ["b.x[1]", -2.5], ["b.x[2]", {}],
        ["c[0]", '"'], ["c[1]", True], ["c[2]", []], ["w.k0[0]", 0],
    ]  # fmt: skip
    assert lines_of(store, "t leaves where value == 39 get path") == ["w.k39[0]"]


TEXTS = [
    "",
    " ",
    "  Ab-c d--E ",
    "a-b",
    "-",
    "@x@",
    "Éa-ü ",
    "tab\t-",
    'q"-',
    "e\u0301-x",
    "007",
    "2020-01-01",
    "x" * 70,
]
TEXT_CALLS = [
    *(f"{name}({{}})" for name in ["lower", "upper", "trim", "unaccent", "length"]),
    *(f"substring({{}}, {bounds})" for bounds in ["0", "2, 3", "-2", "-99, 4", "99", "1, 0"]),
    *(f"replace({{}}, {texts})" for texts in ['"-", ""', '"--", "+++"', '"", "x"', '"a", "\\""', '"é", "e"']),
    *(f"pad({{}}, {width})" for width in ["5", '-6, "*"', '4, "é"', "0"]),
    *(f'split({{}}, "{mark}")[{index}]' for mark in ["-", "--", "@"] for index in (0, 1, 2, -1)),
    'upper(trim(replace({}, "-", " ")))',
    'lower({}) == "a-b"',
    'upper({}) startswith "A"',
]


def test_text_functions_give_what_the_general_way_does(store):
    store.write("t.json", json.dumps([{"s": text} for text in [*TEXTS, None, 12, ["a-B", None]]], ensure_ascii=False))
    for stage in ("select v: {}", "count by v: {}"):
        quick, general = (
            lines_of(store, "; ".join("t " + stage.format(call.format(text)) for call in TEXT_CALLS))
            for text in ("s", "[s][0]")
        )
        assert quick == general
    assert lines_of(store, 't skip 2 first select a: pad(upper(trim(s)), 11, "."), b: split(s, "-")[2]') == [
        {"a": "..AB-C D--E", "b": ""}
    ]


def test_an_inner_field_is_the_last_of_its_name(store):
    store.write(
        "t.jsonl",
        """{"a": {"b": 1, "c": {"d": 2}}}
{"a": {"b": 1, "c": {"d": 2}}, "a": {"c": 5}}
{"a": {"b": 1, "b": 3, "c": {"d": 2}, "c": {}}}
{"a": {"b": 1}, "a": [{"b": 4}, {"b": 1}]}
{"b": 9, "a": {"\\u0062": 6, "d": 7}, "d": 8}
""",
    )
    assert lines_of(store, "t get [a.b, a.c.d]") == [[1, 2], [None, None], [3, None], [[4, 1], []], [6, None]]
    assert lines_of(store, "t where a.b == 1 count") == [2]


def test_powers_and_roots_give_what_the_general_way_does(store):
    numbers = ["0", "0.0", "1", "2", "1.50", "0.001", "10", "99999.99", "3037000500", "1e2", '"4"', "null"]
    store.write("t.json", "[" + ", ".join(f'{{"x": {x}, "n": {n}}}' for x in numbers for n in (0, 1, 2, 3)) + "]")
    calls = ["pow({}, n)", "pow(0 - {}, n)", "pow({}, 2.0)", "pow({}, 0.5)", "pow({}, 2) + 1", "sqrt({})"]
    for stage in ("select v: {}", "count by v: {}", "with v: {} sum v", "where x > 0 sum log({} + 1)"):
        quick, general = (
            store.do("; ".join("t " + stage.format(call.format(x)) for call in calls[2:])) for x in ("x", "[x][0]")
        )
        assert quick == general
    quick, general = (store.do(f"t get [{', '.join(call.format(x) for call in calls)}]") for x in ("x", "[x][0]"))
    assert quick == general
    assert lines_of(store, "t where x == 1.5 get pow(x, n)") == [1, 1.5, 2.25, 3.375]
    assert "`log` needs a number above 0" in store.refuse("t get log(x)")


def test_fromjson_gives_what_the_general_way_does(store):
    texts = ['{"a": 1.50}', ' {"a": "é\\n", "a": [2]} ', '{"a": 1} // c', "[1,]", '"x"', "-0", "NaN", "true", "null"]
    texts += ['{"a": 1} 2', '{"a": ', "", " ", "1\0", "\ufeff3", "01", '{"a": 2}', "[" * 2000]
    store.write("t.json", json.dumps([{"s": text} for text in [*texts, None, 12, ["1", "[2]"]]]))
    for stage in ("select v: {}", "count by v: {}", "get {}.a", "with v: {} get [v]"):
        quick, general = (store.do("t " + stage.format(f'fromjson({s}, "bad")')) for s in ("s", "[s][0]"))
        assert quick == general
    assert lines_of(store, "t limit 3 get fromjson(s).a") == [1.5, [2], 1]
    assert "expected exactly one JSON value" in store.refuse("t get fromjson(s)")


def test_each_document_has_its_own_keys(store):
    store.write("t.jsonl", '{}\n{"a":1,"b":2}\n{"a":3,"b":4}\n{"ab":1}\n{"b":1,"\\u0061":2,"b":3}\n{}\nnull\n')
    assert lines_of(store, "t get keys(this)") == [[], ["a", "b"], ["a", "b"], ["ab"], ["b", "a"], [], None]


def test_a_quotient_keeps_its_further_digits_beside_the_fields_that_are_read(store):
    store.write("t.json", [{"id": n, "a": n, "b": 3, "q": "old", "s": f'"{n}', "unread": 1} for n in (1, 3, 5)])
    start = "t with one: 1, q: a / b, l: [a], two: q"
    assert lines_of(store, f"{start} sort s desc get [id, q * 3 == a, s, one, l[0], two]") == [
        [n, True, f'"{n}', 1, n, "old"] for n in (5, 3, 1)
    ]
    assert "id 1" in store.refuse(f"{start} get q * s")


def test_quotients_are_those_of_the_general_way(store):
    numbers = ["0", "0.0", "1", "-7", "2.50", "0.001", "100", "1024", "0.25", "3", "-0.5", "1.0", "0.00000000000001"]
    numbers += ["999999999999999999", "100000000000000000", "123456789012345.6", "1e3"]
    pairs = [f'{{"a": {a}, "b": {b}}}' for a in numbers for b in numbers if float(b)]
    store.write("t.jsonl", "\n".join(pairs))
    stages = ["select v: {}", "count by v: {}", "with v: {} sum v by b", "max {} by a", "get {} * 10000000000000000"]
    stages += ["get [round({}, 2), floor({}), abs({}), {} % 2, string({}), {} == 0.5, {} / 8]"]
    quick, general = (
        store.do("; ".join("t " + stage.replace("{}", quotient) for stage in stages))[0]
        for quotient in ("(a / b)", "([a][0] / [b][0])")
    )
    assert quick == general
    assert lines_of(store, "t where a == -7 and b in [100, 1024, 0.25] get a / b") == [-0.07, -0.0068359375, -28]
    assert lines_of(store, "t where b == 0.25 and a in [1, 100] get a / b schema get types") == [["int"]]
