"""Random writes, checked against a list of dictionaries. MODEL_SEEDS asks for more seeds."""

import copy
import json
import os
import random
import re
from dataclasses import dataclass

import pytest

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/|[\[\]{}:,]|[^\s\[\]{}:,"/\ufeff]+', re.S)
WORDS = ["oak", "élan", "a/b", "// no comment", 'say "hi"', "}],", "😀", "two\nlines", ""]


def is_comment(token):
    return token.startswith(("//", "/*"))


def parse(text):
    """The top-level values, and each object's text by its `id()`. Comments and trailing commas are allowed."""
    tokens = [match for match in TOKEN.finditer(text) if not is_comment(match[0])][::-1]
    texts = {}

    def value():
        first = tokens.pop()
        if first[0] not in ("[", "{"):
            return json.loads(first[0])
        result, closer = ([], "]") if first[0] == "[" else ({}, "}")
        while tokens[-1][0] != closer:
            entry = value()
            if closer == "]":
                result.append(entry)
            else:
                assert tokens.pop()[0] == ":" and entry not in result
                result[entry] = value()
            if tokens[-1][0] != closer:
                assert tokens.pop()[0] == ","
        texts[id(result)] = text[first.start() : tokens.pop().end()]
        return result

    values = []
    while tokens:
        values.append(value())
    return values, texts


@dataclass
class Layout:
    opening: str
    separator: str
    closing: str
    style: dict
    file: str = "t.json"
    encoding: str = "utf-8"
    line_break: str = "\n"
    is_keyed: bool = False

    def render(self, documents):
        def entry(document):
            name = f'"{document["id"]}": ' if self.is_keyed else ""
            return name + json.dumps(document, **self.style).replace('"n": 10', '"n": 1.0e1').replace("a/b", "a\\/b")

        text = self.opening + self.separator.join(map(entry, documents)) + self.closing
        return text.replace("\n", self.line_break).encode(self.encoding)

    def read(self, content):
        """The documents, their texts by key, and the comments."""
        text = content.decode(self.encoding)
        if self.line_break == "\r\n":
            assert text.count("\r") == text.count("\n") == text.count("\r\n"), text
        values, texts = parse(text)
        if self.file.endswith(".jsonl"):
            documents = values
            assert [json.loads(line) for line in text.lstrip("\ufeff").splitlines() if line.strip()] == documents
        elif self.file == "db.json":
            assert text.startswith(self.opening.rstrip()) and text.endswith(self.closing.lstrip())
            documents = values[0]["t"]
        elif self.is_keyed:
            documents = list(values[0].values())
            assert list(values[0]) == [str(document["id"]) for document in documents]
        else:
            (documents,) = values
        comments = " ".join(token for token in TOKEN.findall(text) if is_comment(token))
        return documents, {document["id"]: texts[id(document)] for document in documents}, comments


TIGHT = {"separators": (",", ":")}
LAYOUTS = {
    "indented": Layout("[\n", ",\n", "\n]\n", {"indent": 2}),
    "one line": Layout("[", ",", "]", TIGHT),
    "padded": Layout("[ ", " , ", " ]", {"separators": (" , ", " : ")}),
    "tabs and CRLF": Layout("[\n", ",\n", "\n]\n", {"indent": "\t"}, line_break="\r\n"),
    "leading commas": Layout("[ ", "\n, ", "\n]\n", {}),
    "trailing comma": Layout("[\n  ", ",\n  ", ",\n]\n", {"ensure_ascii": False}),
    "line comments": Layout("// head\n[ // open\n  ", ", // after\n\n  // before\n  ", " // last\n] // end", {}),
    "block comments": Layout("[/* a */", "/* b, */,/* ] */", "/* c */,/* d */]", TIGHT),
    "comma after a comment": Layout("[", " // x\n,", " // y\n]", {}),
    "byte-order mark": Layout("\ufeff[\n", ",\n", "\n]", {"indent": 4, "ensure_ascii": False}),
    "UTF-16": Layout("\ufeff[\n", ",\n", "\n]\n", {"indent": 4}, encoding="utf-16-le", line_break="\r\n"),
    "lines": Layout("", "\n", "\n", TIGHT, file="t.jsonl"),
    "lines, unended": Layout("\ufeff", "\n\n", "", {}, file="t.jsonl", line_break="\r\n"),
    "keyed": Layout("{\n  ", ",\n  ", "\n}\n", {}, is_keyed=True),
    "member": Layout('{"a": [1.50],\n "t": [\n  ', ",\n  ", '\n ],\n "z": {"n": 1e3}}\n', {}, file="db.json"),
}


class Model:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.last_key = 0
        self.documents = [self.document() for _ in range(self.random.randint(1, 6))]
        self.touched = set()

    def value(self, depth=2):
        kind = self.random.randrange(6 if depth else 4)
        if kind == 4:
            return [self.value(depth - 1) for _ in range(self.random.randrange(3))]
        if kind == 5:
            return {name: self.value(depth - 1) for name in "pq"[: self.random.randrange(3)]}
        return [None, self.random.randint(2, 99), self.random.choice(WORDS), True][kind]

    def document(self):
        self.last_key += 1
        tags = self.random.sample(range(6), self.random.randrange(4))
        return {"id": self.last_key, "n": self.random.randint(8, 12), "tags": tags, "x": self.value()}

    def selection(self):
        limit, key = self.random.randint(8, 12), self.random.randint(1, self.last_key)
        return self.random.choice(
            [
                (f"where n >= {limit}", [d for d in self.documents if d["n"] >= limit]),
                (f"where id == {key}", [d for d in self.documents if d["id"] == key]),
                (f"where id in [{key}, {key - 1}]", [d for d in self.documents if d["id"] in (key, key - 1)]),
                ("first", self.documents[:1]),
                ("last", self.documents[-1:]),
                ("sort n desc skip 1 limit 2", sorted(self.documents, key=lambda d: -d["n"])[1:3]),
            ]
        )

    def statement(self):
        """Changes the model, and returns the statement that does the same."""
        kind = self.random.randrange(14)
        if kind < 2 or not self.documents:
            new = [self.document() for _ in range(self.random.randint(1, 3))]
            self.documents += new
            return f"t insert {json.dumps(new)}"
        if kind == 2:
            old, new, value = self.random.choice(self.documents), self.document(), self.value(0)
            old["x"] = value
            self.touched.add(old["id"])
            self.documents.append(new)
            return f"t upsert {json.dumps([new, {'id': old['id'], 'x': value}])}"
        if kind == 3:
            self.documents.sort(key=lambda d: d["n"])
            return "t replace t sort n"
        where, chosen = self.selection()
        self.touched |= {d["id"] for d in chosen}
        return f"t {where} {self.change(kind, chosen)}"

    def change(self, kind, chosen):
        field, value, tag = self.random.choice("xyz"), self.value(), self.random.randrange(6)
        offset = self.random.randrange(10**6, 10**12)
        if kind < 6:
            self.documents = [d for d in self.documents if d not in chosen]
            return "delete"
        for document in chosen:
            if kind == 6:
                document[field] = copy.deepcopy(value)
            elif kind == 7:
                document.setdefault(field, copy.deepcopy(value))
            elif kind == 8:
                document.pop(field, None)
            elif kind == 9:
                document["n"] += 1
                document["tags"] += [] if tag in document["tags"] else [tag]
            elif kind == 10:
                document["tags"] = [t for t in document["tags"] if t != tag]
            elif kind == 11:
                document["tags"] = [t for t in document["tags"] if t < tag]
            elif kind == 12:
                document["id"] += offset
                self.touched.add(document["id"])
            elif field in document:
                document[f"r{offset}"] = document.pop(field)
        return {
            6: f"update {field} = {json.dumps(value)}",
            7: f"default {field} = {json.dumps(value)}",
            8: f"unset {field}",
            9: f"update n += 1, tags += {tag}",
            10: f"update tags -= {tag}",
            11: f"each tags where this >= {tag} delete",
            12: f"update id = id + {offset}",
            13: f"rename {field} to r{offset}",
        }[kind]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MODEL_SEEDS", 1))))
@pytest.mark.parametrize("name", LAYOUTS)
def test_random_writes_match_the_model(store, name, seed):
    layout, model = LAYOUTS[name], Model(f"{name} {seed}")
    history = [layout.render(model.documents)]
    store.write(layout.file, history[0])
    for _ in range(20):
        _, old_texts, old_comments = layout.read(history[-1])
        saved, model.touched = copy.deepcopy(model.documents), set()
        ending = model.random.choice([None, None, "commit", "commit", "rollback"])
        script, expected = [], []
        for _ in range(model.random.randint(2, 6) if ending else 1):
            script.append(model.statement())
            if model.random.random() < 0.5:
                where, chosen = model.selection()
                script.append(f"[(t {where} limit 99)]")
                expected.append(copy.deepcopy(chosen))
        if ending == "rollback":
            model.documents = saved
        text = "\n".join(["begin", *script, ending] if ending else script)
        out, _ = store.do(text, "-o", "jsonl")
        content = store.read(layout.file)
        context = f"{text}\n{history[-1]!r}\n{content!r}"
        assert [json.loads(line) for line in out.splitlines()] == expected, context
        documents, texts, comments = layout.read(content)
        assert documents == model.documents, context
        assert comments == old_comments, context
        assert all(texts[key] == old_texts[key] for key in texts.keys() & old_texts.keys() - model.touched), context
        if content != history[-1]:
            assert ending != "rollback", context
            history.append(content)
    while len(history) > 1:
        history.pop()
        store.do("undo")
        assert store.snapshot() == {layout.file: history[-1]}
    assert "nothing to undo" in store.refuse("undo")
