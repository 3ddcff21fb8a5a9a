"""After a random edit of a generated file, another parser gives the edited value, and the other lines stay."""

import copy
import json
import plistlib
import random
import re
import tomllib

import pytest
import yaml

TEXTS = [
    "oak",
    "no",
    "010",
    "a: b # c",
    'it\'s "é"',
    "",
    " x",
    "up\ndown\n",
    "up\n down",
    "1:30",
    "-",
    "[x]",
    "a,b",
    "<&>",
    "\\n",
]


class Generator:
    """Every name is different, and so is every comment."""

    def __init__(self, rng, has_null):
        self.rng, self.count, self.has_null = rng, 0, has_null

    def number(self):
        self.count += 1
        return self.count

    def name(self):
        return self.rng.choice(["k%d", "k%d", "k-%d", "k %d", "k.%d"]) % self.number()

    def scalar(self):
        choices = [
            self.number(),
            self.number() + 0.5,
            f"w{self.number()}",
            f"w{self.number()}",
            self.rng.choice(TEXTS),
            True,
        ]
        return self.rng.choice(choices + [None] * self.has_null)

    def mapping(self, depth, least=0):
        return {self.name(): self.value(depth - 1) for _ in range(self.rng.randint(least, 3))}

    def value(self, depth):
        kind = self.rng.random()
        if depth <= 0 or kind < 0.4:
            return self.scalar()
        if kind < 0.55:
            return [self.mapping(depth, 1) for _ in range(self.rng.randint(1, 3))]
        if kind < 0.7:
            return [self.value(depth - 1) for _ in range(self.rng.randint(0, 3))]
        return self.mapping(depth)

    def trailing(self):
        return f"  # t{self.number()}" if self.rng.random() < 0.3 else ""

    def above(self, indent):
        return self.rng.choice([[], [], [], [""], [f"{indent}# a{self.number()}"]])


class YAML(Generator):
    parse = staticmethod(yaml.safe_load)

    def text(self, value):
        self.step, self.dash = self.rng.choice([2, 4]), self.rng.choice([0, 2])
        return "\n".join(self.lines(value, 0)) + "\n"

    def inline(self, value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{name}: {self.inline(inner)}" for name, inner in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        if isinstance(value, str) and re.fullmatch(r"w\d+", value):
            return self.rng.choice(["%s", "'%s'", '"%s"']) % value
        return json.dumps(value, ensure_ascii=False)

    def lines(self, value, column):
        lines, indent = [], " " * column
        for name, inner in value.items() if isinstance(value, dict) else [(None, inner) for inner in value]:
            head = indent + ("-" if name is None else name + ":")
            lines += self.above(indent)
            if inner == "up\ndown\n":
                lines += [head + " |" + self.trailing(), indent + "  up", indent + "  down"]
            elif inner is None and name is not None:
                lines.append(head + self.trailing())
            elif isinstance(inner, list) and inner and self.rng.random() < 0.15:
                lines += (
                    [head + " ["] + [f"{indent}  {self.inline(x)},{self.trailing()}" for x in inner] + [indent + "  ]"]
                )
            elif not isinstance(inner, (dict, list)) or not inner or self.rng.random() < 0.25:
                lines.append(f"{head} {self.inline(inner)}{self.trailing()}")
            elif name is None:
                below = self.lines(inner, column + 2)
                compact = below[0].strip() and not below[0].strip().startswith("#")
                lines += [head + " " + below[0].lstrip(), *below[1:]] if compact else [head, *below]
            else:
                lines += [
                    head + self.trailing(),
                    *self.lines(inner, column + (self.dash if isinstance(inner, list) else self.step)),
                ]
        return lines


class TOML(Generator):
    parse = staticmethod(tomllib.loads)

    def text(self, value):
        return "\n".join(self.lines(value, [])) + "\n"

    def key(self, path):
        return ".".join(name if re.fullmatch(r"[\w-]+", name) else json.dumps(name) for name in path)

    def inline(self, value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.key([name])} = {self.inline(inner)}" for name, inner in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        return json.dumps(value, ensure_ascii=False)

    def pairs(self, path, value):
        if isinstance(value, dict) and value and self.rng.random() < 0.5:
            return [line for name, inner in value.items() for line in self.pairs([*path, name], inner)]
        if isinstance(value, list) and self.rng.random() < 0.4:
            return [f"{self.key(path)} = ["] + [f"  {self.inline(x)},{self.trailing()}" for x in value] + ["]"]
        return [*self.above(""), f"{self.key(path)} = {self.inline(value)}{self.trailing()}"]

    def lines(self, table, path):
        lines, sections = [], []
        for name, value in table.items():
            inner = [*path, name]
            if isinstance(value, dict) and self.rng.random() < 0.7:
                below = self.lines(value, inner)
                is_implied = below[:1] == [""] and below[1].startswith("[") and self.rng.random() < 0.5
                sections += below if is_implied else ["", f"[{self.key(inner)}]{self.trailing()}", *below]
            elif (
                isinstance(value, list)
                and value
                and all(isinstance(x, dict) for x in value)
                and self.rng.random() < 0.7
            ):
                for element in value:
                    sections += ["", *self.above("")[:1], f"[[{self.key(inner)}]]", *self.lines(element, inner)]
            else:
                lines += self.pairs([name], value)
        return lines + sections


class PropertyList(Generator):
    @staticmethod
    def parse(text):
        return plistlib.loads(text.encode())

    def text(self, value):
        text = plistlib.dumps(value, sort_keys=False).decode()
        return re.sub(
            r"(?m)^\t+(?=<key>)",
            lambda m: f"{m[0]}<!-- # a{self.number()} -->\n{m[0]}" if self.rng.random() < 0.2 else m[0],
            text,
        )


def paths(value, path=()):
    for step in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (*path, step)
        yield from paths(value[step], (*path, step))


def spelled(path):
    return "this" + "".join(f"[{json.dumps(step)}]" for step in path)


def random_edit(make, value):
    """Changes the value, and gives the statement, what `$v` is, and the path that may change."""
    rng = make.rng
    path = rng.choice(list(paths(value)))
    holder = value
    for step in path[:-1]:
        holder = holder[step]
    old, new, kind = (
        holder[path[-1]],
        make.value(2),
        rng.choice(["set", "set", "add", "add", "unset", "rename", "reorder"]),
    )
    if kind == "unset" and (len(path) > 1 or len(value) > 1):
        del holder[path[-1]]
        return f"t unset {spelled(path)}", None, path
    if kind == "rename" and all(isinstance(step, str) for step in path):
        name = make.name()
        members = {name if step == path[-1] else step: inner for step, inner in holder.items()}
        holder.clear()
        holder.update(members)
        return f"t rename {spelled(path)} to {json.dumps(name)}", None, path
    if kind == "add" and isinstance(old, dict):
        name = make.name()
        old[name] = new
        return f"t update {spelled([*path, name])} = $v", new, (*path, name)
    if kind == "add" and isinstance(old, list):
        new = old[: (cut := rng.randint(0, len(old)))] + [new] + old[cut:]
    elif kind == "reorder" and isinstance(old, (dict, list)):
        new = dict(rng.sample(list(old.items()), len(old))) if isinstance(old, dict) else rng.sample(old, len(old))
    holder[path[-1]] = new
    return f"t update {spelled(path)} = $v", new, path


def tokens(value):
    return set(re.findall(r"k[- .]?\d+|w\d+", json.dumps(value)))


@pytest.mark.parametrize("ending, generator", [("yaml", YAML), ("toml", TOML), ("plist", PropertyList)])
def test_a_random_edit(store, request, ending, generator):
    rng = random.Random(f"{request.config.getoption('seed')} {ending}")
    for _ in range(250):
        make = generator(rng, has_null=ending == "yaml")
        text = make.text(make.mapping(4, 1))
        before = make.parse(text)
        wanted = copy.deepcopy(before)
        statement, new, path = random_edit(make, wanted)
        line_end, mark = rng.choice([("\n", ""), ("\n", ""), ("\r\n", "\ufeff")])
        store.write(f"t.{ending}", mark + text.replace("\n", line_end))
        _, err = store.run("-e", statement, "--argjson", "v", json.dumps(new), status=None)
        saved = store.read(f"t.{ending}").decode()
        after = saved.removeprefix(mark).replace(line_end, "\n")
        report = f"{statement} with {json.dumps(new)}\n{text}\n{after}\n{err}"
        assert mark + after.replace("\n", line_end) == saved, report
        assert "error" not in err and make.parse(after) == wanted, report
        outer = copy.deepcopy(before)
        old = before
        for step in path:
            old = old.get(step) if isinstance(old, dict) else old[step]
        if path[0] in outer:
            del outer[path[0]]
        # The lines of the other members at the top stay, and no comment goes unless it lay in the old value.
        untouched = [line for line in text.splitlines() if tokens(line) and tokens(line) <= tokens(outer)]
        assert [line for line in after.splitlines() if line in untouched] == untouched, report
        if not isinstance(old, (dict, list)) or old == new or "rename" in statement:
            lost = set(re.findall(r"# [at]\d+", text)) - set(re.findall(r"# [at]\d+", after))
            assert len(lost) <= ("unset" in statement) and not any("# a" in c for c in lost), report


@pytest.mark.parametrize("source", ["c", 'from "*.yaml"'])
def test_a_value_that_is_set_to_what_it_was_does_not_follow_its_anchor(store, source):
    store.write("c.yaml", "v: &n 1\nw: *n\nbase: &b\n  size: 1\nstaging:\n  <<: *b\nname: a\n")
    assert "`w` follows an anchor" in store.refuse(f"{source} update v = 5, w = 1")
    assert "`staging.size` follows" in store.refuse(f"{source} update base.size = 5, staging.size = 1")
    store.do(f'{source} update v = 5, name = "a"')
    assert store.read("c.yaml").startswith(b"v: &n 5\nw: *n\n")


def test_a_restated_alias_is_guarded_among_many_values_across_statements_and_under_a_schema(store):
    many = "".join(f"k{number}: {number}\n" for number in range(100))
    store.write("c.yaml", many + "base: &b\n  size: 1\nstaging:\n  <<: *b\n")
    restating = ", ".join(f"k{number} = {number}" for number in range(100))
    for statements in [
        f"c update {restating}, base.size = 5, staging.size = 1",
        "begin; c update base.size = 5; c update staging.size = 1; commit",
        'validate c against {type: "object"}; c update base.size = 5, staging.size = 1',
    ]:
        assert "`staging.size` follows" in store.refuse(statements), statements
    store.do("c update base.size = 5; c update staging.size = 1")
    assert store.value("c get [base.size, staging.size]") == [5, 1]
