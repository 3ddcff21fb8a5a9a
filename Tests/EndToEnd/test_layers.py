"""The modules and their folders stand in the order that docs/architecture.md gives.

The compiler holds modules to what they import. Folders are checked here, by the types that their files name.
"""

import re

import pytest
from harness import PROJECT

SOURCES = PROJECT / "Sources"
DECLARATION = r"(?:class|struct|enum|protocol|typealias|actor) (\w+)"


def documented_layers():
    """Each module's folders, in the order of the table. Those in one row do not use one another."""
    page = (PROJECT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| (Doc[\w, ]+) \|.*\|([^|]*)\|$", page, re.MULTILINE)
    return [(names.split(", "), re.findall(r"\w+", folders)) for names, folders in rows]


LAYERS = documented_layers()
MODULES = {module: folders for modules, folders in LAYERS for module in modules}


def code_of(path):
    """Without comments, and of each string only what is interpolated."""
    pattern = r'"""[\s\S]*?"""|#"[^\n]*?"#|"(?:[^"\\\n]|\\.)*"|//[^\n]*'
    return re.sub(pattern, lambda found: " ".join(re.findall(r"\\\((.*?)\)", found[0])), path.read_text())


def upward_references(sources, order):
    """Those of a file to a type in a later folder. `sources` maps a folder and a name to the code."""
    homes = {}
    for (folder, _), code in sources.items():
        for name in re.findall(r"^(?:@\w+ |package |public |final |indirect )*" + DECLARATION, code, re.MULTILINE):
            homes[name] = folder
        for outer, body in re.findall(r"^extension (\w+) \{\n(.*?)^\}", code, re.MULTILINE | re.DOTALL):
            for name in re.findall(r"^    (?:\w+ )*" + DECLARATION, body, re.MULTILINE):
                homes[f"{outer}.{name}"] = folder
    found = set()
    for (folder, file), code in sources.items():
        own = set(re.findall(DECLARATION, code))
        # A public type that is nested in another belongs to the folder that declares it.
        code = re.sub(r"^extension \w+ \{(?=\s+public " + DECLARATION + ")", "", code, flags=re.MULTILINE)
        for name, nested in re.findall(r"(?<![.\w])([A-Z]\w+)(\.[A-Z]\w+)?", code):
            home = homes.get(name + nested, homes.get(name))
            if home is not None and name not in own and order.index(home) > order.index(folder):
                found.add(f"{folder}/{file} uses {name} of {home}")
    return sorted(found)


def test_every_module_is_in_the_table():
    assert set(MODULES) == {path.name for path in SOURCES.glob("Doc*")} - {"DocLibc"}


@pytest.mark.parametrize("module", MODULES)
def test_a_module_imports_only_those_above_it(module):
    row = next(index for index, (modules, _) in enumerate(LAYERS) if module in modules)
    allowed = {name for modules, _ in LAYERS[:row] for name in modules} | {"DocLibc"}
    for path in (SOURCES / module).rglob("*.swift"):
        assert set(re.findall(r"^\s*import (Doc\w+)", path.read_text(), re.MULTILINE)) <= allowed, path


@pytest.mark.parametrize("module", MODULES)
def test_a_folder_uses_only_those_before_it(module):
    """The files at the top of a module come last."""
    root = SOURCES / module
    assert sorted(MODULES[module]) == sorted(path.name for path in root.iterdir() if path.is_dir())
    sources = {
        ((path.parent.relative_to(root).parts or ["."])[0], path.name): code_of(path) for path in root.rglob("*.swift")
    }
    assert upward_references(sources, MODULES[module] + ["."]) == []


def test_a_cycle_is_seen():
    sources = {("Low", "A"): "struct Byte { let row: Row }", ("High", "B"): "struct Row { let byte: Byte }"}
    assert upward_references(sources, ["Low", "High"]) == ["Low/A uses Row of High"]
