"""The model file, which docs/file-format.md describes."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .._files import write_atomically
from ..chemistry.compositions import SHARE, STATISTICS
from ..errors import InputError
from ..units import Unit
from .fields import MAX_ENTRIES, NOTHING, checked, field, listed
from .formula import Formula
from .graph import ARITY, PLAIN, Coding, Record, flatten, unflatten
from .heads import Heads, plain_label
from .stored_trust import trust_entry, trust_from
from .trust import Trust

Kind = TypeVar("Kind", bound=Formula)
Many = TypeVar("Many")

FORMAT = "hisisso-model"
VERSION = 2
MAX_BYTES = 16 * 2**20
MAX_NODES = 50_000

_LABEL = (str, int, float, bool)


class Members(NamedTuple):
    """What an ensemble has beside its one formula."""

    members: Sequence[Formula]
    trust: Trust
    coverage: float


def save(path: str | os.PathLike[str], model: Formula, ensemble: Members | None = None) -> None:
    document = {"format": FORMAT, "version": VERSION, **_document(model)}
    if ensemble:
        document["ensemble"] = {
            "coverage": ensemble.coverage,
            "trust": trust_entry(ensemble.trust),
            "members": [_document(member) for member in ensemble.members],
        }
    data = _layout(document).encode()
    # A file that `load` would refuse must not replace one that it accepts.
    try:
        _check_size(data)
        _content(document, type(model), lambda *_: None)
    except InputError as error:
        raise InputError(f"Cannot save the model to {os.fspath(path)}: {error}") from None
    write_atomically(path, data)


def load(path: str | os.PathLike[str], build: type[Kind], join: Callable[..., Many]) -> Kind | Many:
    """`build` makes a model, and `join` an ensemble from one and the fields of `Members`."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        _check_size(data)
        return _content(_decode(data), build, join)
    except InputError as error:
        raise InputError(f"Cannot load the model in {os.fspath(path)}: {error}") from None


def _document(model: Formula) -> dict[str, Any]:
    records, positions = flatten(model.descriptors)
    heads = model.heads
    return {
        "target": model.target,
        "unit": model.unit and str(model.unit),
        "link": model.link,
        "heads": heads and _heads_entry(heads),
        "intercept": model.intercept.tolist() if heads else model.intercept,
        "coefficients": model.coefficients.tolist(),
        "descriptors": positions,
        "trust": model.trust and trust_entry(model.trust),
        "committee": [_document(each) for each in (model.trust.committee if model.trust else ())],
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
    if coding.statistic:
        entry |= {"source": coding.source, "statistic": coding.statistic}
        entry["elements"] = dict(coding.elements)
    elif coding.source:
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


def _content(document: Any, build: type[Kind], join: Callable[..., Many]) -> Kind | Many:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'it is not a model file, which has "format": "{FORMAT}".')
    version = field(document, "version", int)
    if version > VERSION:
        raise InputError(
            f"it has format version {version}, and this hisisso reads up to {VERSION}. "
            "Upgrade hisisso."
        )
    if version < 1:
        raise InputError(f"there is no format version {version}.")
    model = _model(document, build)
    if (entry := field(document, "ensemble", dict, NOTHING)) is None:
        return model
    members = tuple(_model(each, build) for each in listed(entry, "members", dict))
    names = {leaf.name for each in (model, *members) for leaf in each.leaves}
    trust = trust_from(field(entry, "trust", dict), names)
    return join(model, members, trust, field(entry, "coverage", float))


def _model(document: dict[str, Any], build: type[Kind]) -> Kind:
    entries = listed(document, "nodes", dict, limit=MAX_NODES)
    positions = _positions(document, "descriptors", len(entries))
    heads = _heads(field(document, "heads", dict, NOTHING))
    coefficients, intercept = _numbers(document, heads, len(positions))
    nodes = unflatten([_record(entry, index) for index, entry in enumerate(entries)])
    model = build(
        [nodes[position] for position in positions],
        coefficients,
        intercept,
        link=field(document, "link", str),
        target=field(document, "target", str),
        unit=_unit(field(document, "unit", str, NOTHING)),
        heads=heads,
    )
    trust = field(document, "trust", dict, NOTHING)
    if trust is None:
        return model
    others = listed(document, "committee", dict) if "committee" in document else []
    committee = tuple(_model(each | {"trust": None}, build) for each in others)
    return model.with_trust(replace(trust_from(trust, model.column_units), committee=committee))


def _heads(entry: dict[str, Any] | None) -> Heads | None:
    if entry is None:
        return None
    return Heads(
        task=field(entry, "task", str, NOTHING),
        tasks=tuple(listed(entry, "tasks", *_LABEL)),
        targets=tuple(listed(entry, "targets", str)),
        units=tuple(map(_unit, listed(entry, "units", str, NOTHING))),
        classes=tuple(listed(entry, "classes", *_LABEL)),
    )


def _numbers(document: dict[str, Any], heads: Heads | None, dimension: int) -> tuple[Any, Any]:
    if heads is None:
        return listed(document, "coefficients", float, int), field(
            document, "intercept", float, int
        )
    if heads.count * dimension > MAX_ENTRIES:
        raise InputError(f"it has more than the limit of {MAX_ENTRIES:,} coefficients.")
    rows = listed(document, "coefficients", list)
    if any(len(row) != dimension for row in rows):
        raise InputError('each row of "coefficients" must have one number per descriptor.')
    coefficients = [[checked(x, "coefficients", (float, int)) for x in row] for row in rows]
    return coefficients, listed(document, "intercept", float, int)


def _record(entry: dict[str, Any], index: int) -> Record:
    try:
        op = field(entry, "op", str)
        if op not in ARITY:
            raise InputError(f"there is no operator {op!r}.")
        args = _positions(entry, "args", index) if "args" in entry else []
        if len(args) != ARITY[op]:
            raise InputError(f"{op} takes {ARITY[op]} operand(s), not {len(args)}.")
        value = field(entry, "value", float, int) + 0.0 if op == "constant" else 0.0
        has_name = op in ("column", "named") or (op == "constant" and "name" in entry)
        name = field(entry, "name", str) if has_name else ""
        unit = _unit(field(entry, "unit", str, NOTHING))
        header_unit = field(entry, "header_unit", str, NOTHING) if op == "column" else None
        coding = _coding(entry) if op == "column" else PLAIN
        return Record(op, tuple(args), value, name, unit, header_unit or "", coding)
    except InputError as error:
        raise InputError(f"in node {index}, {error}") from None


def _coding(entry: dict[str, Any]) -> Coding:
    given = field(entry, "fill", float, int, NOTHING)
    fill = None if given is None else float(given)
    if "source" not in entry:
        return Coding(fill)
    if "statistic" in entry:
        if (statistic := field(entry, "statistic", str)) not in (*STATISTICS, SHARE):
            raise InputError(f"there is no statistic {statistic!r}.")
        values = field(entry, "elements", dict).items()
        elements = tuple((s, float(checked(x, "elements", (float, int)))) for s, x in values)
        return Coding(source=field(entry, "source", str), statistic=statistic, elements=elements)
    category, categories = field(entry, "category", str), tuple(listed(entry, "categories", str))
    if category not in categories:
        raise InputError('"category" is not among "categories".')
    return Coding(fill, field(entry, "source", str), category, categories)


def _unit(text: str | None) -> Unit | None:
    return None if text is None else Unit.parse(text)


def _positions(entry: dict[str, Any], key: str, end: int) -> list[int]:
    positions: list[int] = listed(entry, key, int)
    if not all(0 <= position < end for position in positions):
        raise InputError(f'"{key}" refers to a node that is not defined before it.')
    return positions
