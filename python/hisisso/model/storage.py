"""The model file, which docs/file-format.md describes."""

import json
import math
import os
from pathlib import Path
from typing import Any, TypeVar

from .._files import write_atomically
from ..errors import InputError
from ..units import Unit
from .formula import Formula
from .graph import ARITY, PLAIN, Coding, Record, flatten, unflatten
from .heads import Heads, plain_label

Kind = TypeVar("Kind", bound=Formula)

FORMAT = "hisisso-model"
VERSION = 2
MAX_BYTES = 16 * 2**20
MAX_NODES = 50_000
MAX_COEFFICIENTS = 50_000
MAX_NAME_LENGTH = 1000

_NOTHING = type(None)
_LABEL = (str, int, float, bool)


def save(model: Formula, path: str | os.PathLike[str]) -> None:
    document = _document(model)
    data = _layout(document).encode()
    # A file that `load` would refuse must not replace one that it accepts.
    try:
        _check_size(data)
        _model(document, type(model))
    except InputError as error:
        raise InputError(f"Cannot save the model to {os.fspath(path)}: {error}") from None
    write_atomically(path, data)


def load(path: str | os.PathLike[str], build: type[Kind]) -> Kind:
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        _check_size(data)
        return _model(_decode(data), build)
    except InputError as error:
        raise InputError(f"Cannot load the model in {os.fspath(path)}: {error}") from None


def _document(model: Formula) -> dict[str, Any]:
    records, positions = flatten(model.descriptors)
    heads = model.heads
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "unit": model.unit and str(model.unit),
        "link": model.link,
        "heads": heads and _heads_entry(heads),
        "intercept": model.intercept.tolist() if heads else model.intercept,
        "coefficients": model.coefficients.tolist(),
        "descriptors": positions,
        "nodes": [_node_entry(record) for record in records],
    }


def _heads_entry(heads: Heads) -> dict[str, Any]:
    return {
        "task": heads.task,
        "tasks": [plain_label(task) for task in heads.tasks],
        "targets": list(heads.targets),
        "units": [unit and str(unit) for unit in heads.units],
        "classes": [plain_label(label) for label in heads.classes],
    }


def _node_entry(record: Record) -> dict[str, Any]:
    entry: dict[str, Any] = {"op": record.op}
    if record.name or record.op in ("column", "named"):
        entry["name"] = record.name
    if record.op == "constant":
        entry["value"] = record.value
    if record.args:
        entry["args"] = list(record.args)
    if record.unit:
        entry["unit"] = str(record.unit)
    if record.header_unit:
        entry["header_unit"] = record.header_unit
    coding = record.coding
    if coding.fill is not None:
        entry["fill"] = coding.fill
    if coding.source:
        entry |= {"source": coding.source, "category": coding.category}
        entry["categories"] = list(coding.categories)
    return entry


def _layout(document: dict[str, Any]) -> str:
    """JSON with one line per key and per node, so that files are easy to read and compare."""
    nodes = ",\n".join(f"    {json.dumps(entry)}" for entry in document["nodes"])
    lines = [
        f'  "{key}": {json.dumps(value)},' for key, value in document.items() if key != "nodes"
    ]
    return "\n".join(["{", *lines, '  "nodes": [', nodes, "  ]", "}", ""])


def _check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MiB.")


def _decode(data: bytes) -> Any:
    try:
        return json.loads(data)
    except RecursionError:
        raise InputError("it is nested too deeply to be a model file.") from None
    except ValueError as error:
        raise InputError(f"it is damaged or not JSON ({error}).") from None


def _model(document: Any, build: type[Kind]) -> Kind:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'it is not a model file, which has "format": "{FORMAT}".')
    version = _field(document, "version", int)
    if version > VERSION:
        raise InputError(
            f"it has format version {version}, and this hisisso reads up to {VERSION}. "
            "Upgrade hisisso."
        )
    if version < 1:
        raise InputError(f"there is no format version {version}.")
    entries = _list(document, "nodes", dict, limit=MAX_NODES)
    positions = _positions(document, "descriptors", len(entries))
    heads = _heads(_field(document, "heads", dict, _NOTHING))
    coefficients, intercept = _numbers(document, heads, len(positions))
    nodes = unflatten([_record(entry, index) for index, entry in enumerate(entries)])
    return build(
        [nodes[position] for position in positions],
        coefficients,
        intercept,
        link=_field(document, "link", str),
        target=_field(document, "target", str),
        unit=_unit(_field(document, "unit", str, _NOTHING)),
        heads=heads,
    )


def _heads(entry: dict[str, Any] | None) -> Heads | None:
    if entry is None:
        return None
    return Heads(
        task=_field(entry, "task", str, _NOTHING),
        tasks=tuple(_list(entry, "tasks", *_LABEL)),
        targets=tuple(_list(entry, "targets", str)),
        units=tuple(map(_unit, _list(entry, "units", str, _NOTHING))),
        classes=tuple(_list(entry, "classes", *_LABEL)),
    )


def _numbers(document: dict[str, Any], heads: Heads | None, dimension: int) -> tuple[Any, Any]:
    if heads is None:
        return _list(document, "coefficients", float, int), _field(
            document, "intercept", float, int
        )
    if heads.count * dimension > MAX_COEFFICIENTS:
        raise InputError(f"it has more than the limit of {MAX_COEFFICIENTS:,} coefficients.")
    rows = _list(document, "coefficients", list)
    if any(len(row) != dimension for row in rows):
        raise InputError('each row of "coefficients" must have one number per descriptor.')
    coefficients = [[_checked(x, "coefficients", (float, int)) for x in row] for row in rows]
    return coefficients, _list(document, "intercept", float, int)


def _record(entry: dict[str, Any], index: int) -> Record:
    try:
        op = _field(entry, "op", str)
        if op not in ARITY:
            raise InputError(f"there is no operator {op!r}.")
        args = _positions(entry, "args", index) if "args" in entry else []
        if len(args) != ARITY[op]:
            raise InputError(f"{op} takes {ARITY[op]} operand(s), not {len(args)}.")
        value = _field(entry, "value", float, int) + 0.0 if op == "constant" else 0.0
        has_name = op in ("column", "named") or (op == "constant" and "name" in entry)
        name = _field(entry, "name", str) if has_name else ""
        unit = _unit(_field(entry, "unit", str, _NOTHING))
        header_unit = _field(entry, "header_unit", str, _NOTHING) if op == "column" else None
        coding = _coding(entry) if op == "column" else PLAIN
        return Record(op, tuple(args), value, name, unit, header_unit or "", coding)
    except InputError as error:
        raise InputError(f"in node {index}, {error}") from None


def _coding(entry: dict[str, Any]) -> Coding:
    given = _field(entry, "fill", float, int, _NOTHING)
    fill = None if given is None else float(given)
    if "source" not in entry:
        return Coding(fill)
    category, categories = _field(entry, "category", str), tuple(_list(entry, "categories", str))
    if category not in categories:
        raise InputError('"category" is not among "categories".')
    return Coding(fill, _field(entry, "source", str), category, categories)


def _unit(text: str | None) -> Unit | None:
    return None if text is None else Unit.parse(text)


def _positions(entry: dict[str, Any], key: str, end: int) -> list[int]:
    positions: list[int] = _list(entry, key, int)
    if not all(0 <= position < end for position in positions):
        raise InputError(f'"{key}" refers to a node that is not defined before it.')
    return positions


def _list(entry: dict[str, Any], key: str, *kinds: type, limit: int = MAX_COEFFICIENTS) -> Any:
    items = _field(entry, key, list)
    if len(items) > limit:
        raise InputError(f'"{key}" has {len(items):,} entries, over the limit of {limit:,}.')
    return [_checked(item, key, kinds) for item in items]


def _field(entry: dict[str, Any], key: str, *kinds: type) -> Any:
    if key not in entry and _NOTHING not in kinds:
        raise InputError(f'"{key}" is missing.')
    return _checked(entry.get(key), key, kinds)


def _checked(value: Any, key: str, kinds: tuple[type, ...]) -> Any:
    kind = type(value)
    if kind not in kinds:
        raise InputError(f'"{key}" holds a value of the wrong type.')
    if (kind is float and not math.isfinite(value)) or (kind is int and abs(value) > 1e308):
        raise InputError(f'"{key}" holds a number that is not finite.')
    if kind is str and len(value) > MAX_NAME_LENGTH:
        raise InputError(f'"{key}" holds text over the limit of {MAX_NAME_LENGTH} characters.')
    return value
