"""Makes the files that a software project holds: a lock file, manifests, a log and a string catalogue."""

import base64
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data import Maker

LICENSES = ["MIT", "MIT", "MIT", "ISC", "Apache-2.0", "BSD-3-Clause"]
#: The lock file has this member at any size.
KNOWN_PACKAGE = "node_modules/left-pad"

DEPLOYMENT = """\
# The {team} team looks after this.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  labels: {{app: {name}, team: {team}}}
spec:
  replicas: {replicas}  # The autoscaler may add more.
  template:
    spec:
      containers:
        - name: web
          image: "{team}/{name}:{version}"
          args: ["--port", "{port}"]
          ports:
            - containerPort: {port}
          env:
            - name: GREETING
              value: {text}
          resources:
            limits:
              cpu: 500m
              memory: 256Mi
"""
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {name}
data:
  version: '{version}'
  notes: |
    {text}
    {text}
"""


def version(maker: Maker) -> str:
    return ".".join(str(maker.random.randrange(20)) for _ in range(3))


def package(maker: Maker, name: str) -> dict[str, object]:
    pick, release = maker.random, version(maker)
    return {
        "version": release,
        "resolved": f"https://packages.example/{name}-{release}.tgz",
        "integrity": "sha512-" + base64.b64encode(pick.randbytes(64)).decode(),
        **({"dev": True} if pick.random() < 0.4 else {}),
        "license": pick.choice(LICENSES),
        "dependencies": {word: "^" + version(maker) for word in maker.text(pick.randrange(1, 10)).split()},
        "engines": {"node": f">={pick.randrange(8, 24)}"},
    }


def write_lock(path: Path, count: int) -> None:
    """Each package takes about 500 bytes, laid out as jaq prints it."""
    maker = Maker(1)
    with open(path, "w", encoding="utf-8") as file:
        file.write('{\n  "name": "library",\n  "lockfileVersion": 3,\n  "packages": {')
        for number in range(count):
            name = KNOWN_PACKAGE if number == count // 2 else f"node_modules/{maker.text(1)}-{number}"
            member = f'"{name}": {json.dumps(package(maker, Path(name).name), indent=2)}'
            file.write((",\n" if number else "\n") + textwrap.indent(member, "    "))
        file.write("\n  }\n}\n")


def manifests(count: int, more_replicas: int = 0) -> Iterator[str]:
    """Three in four are deployments. `more_replicas` gives the text that an edit of those should leave."""
    maker = Maker(2)
    for number in range(count):
        yield (DEPLOYMENT if number % 4 else SETTINGS).format(
            name=f"{maker.text(1)}-{number}",
            team=maker.words[maker.random.randrange(30)],
            replicas=maker.random.randrange(1, 10) + more_replicas,
            version=version(maker),
            port=maker.random.randrange(1024, 9000),
            text=maker.text(12),
        )


def write_manifests(path: Path, count: int) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines("---\n" + manifest for manifest in manifests(count))


def is_faulty(number: int) -> bool:
    return number % 997 == 500


def write_log(path: Path, count: int) -> None:
    """The lines are loans. Each that `is_faulty` breaks the benchmark's schema in one way."""
    maker = Maker(1000)
    faults: list[dict[str, object]] = [{"fee": -1}, {"memberId": "none"}, {"item": {"kind": "map"}}, {"extra": 1}]
    with open(path, "w", encoding="utf-8") as file:
        for number in range(count):
            loan = maker.loan(number) | (maker.random.choice(faults) if is_faulty(number) else {})
            file.write(json.dumps(loan, separators=(",", ":")) + "\n")


def catalogue(count: int, *sides: int) -> dict[str, Any]:
    """A string catalogue with the work of sides 0 and 1, each of which changes, deletes and adds 1% of the strings."""
    maker = Maker(3)
    strings = {}
    for number in range(count):
        texts = {language: maker.text(5) for language in ("de", "en", "fr")}
        name, place = f"{maker.text(2)} {number}", number % 100
        for side in sides:
            if place == 10:
                texts[("de", "fr")[side]] += " (revised)"
        units = {key: {"stringUnit": {"state": "translated", "value": text}} for key, text in texts.items()}
        if place - 30 not in sides:
            strings[name] = {"localizations": units}
        for side in sides:
            if place == 60:
                strings[f"{name}, from side {side}"] = {"localizations": units}
    return {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
