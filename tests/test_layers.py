"""The package has the shape that docs/architecture.md describes."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import hisisso

ROOT = Path(hisisso.__file__).parent
FILES = {path.relative_to(ROOT).with_suffix("").parts: path for path in ROOT.rglob("*.py")}
LAYERS = [
    "_defaults _engine _files _labels _openmp _parameters errors units tables datasets chemistry",
    "model",
    "estimation running",
    "sisso hierarchy genetic growth typed",
    "auto validation ensemble candidates jobs baselines importance assessment reading",
    "cli plots reporting __init__ __main__",
]
LAYER = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, kind)]


def imports(parts):
    """The package's files that one imports, also inside functions or only for their types."""
    for node in nodes(FILES[parts], ast.ImportFrom):
        base = (*parts[: -node.level], *filter(None, (node.module or "").split(".")))
        for alias in node.names if node.level else ():
            options = [(*base, alias.name), (*base, alias.name, "__init__"), base]
            found = next((each for each in options if each in FILES), (*base, "__init__"))
            if found != ("__init__",):  # It imports nothing until a name is asked for.
                yield found


def test_each_layer_imports_only_from_those_below():
    upwards = [(a, b) for a in FILES for b in imports(a) if LAYER[b[0]] > LAYER[a[0]]]
    assert not upwards


def test_no_files_import_each_other():
    order = list(graphlib.TopologicalSorter({a: set(imports(a)) for a in FILES}).static_order())
    assert order.index(("model", "graph")) < order.index(("model", "exports", "text"))


def test_a_class_name_names_one_thing():
    names = Counter(node.name for path in FILES.values() for node in nodes(path, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
