"""A model as the list of equations that every display shows."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..formula import Formula
from .text import Text, reserved_names, shown_expressions


@dataclass(frozen=True)
class Equation:
    """A left side, its unit, what it holds for (a task or class), and the right side's terms."""

    name: str
    unit: str
    case: str
    terms: list[str]


@dataclass(frozen=True)
class Sheet:
    """An optional opening sentence, one equation per head, and one per intermediate."""

    note: str
    results: list[Equation]
    definitions: list[Equation]


def sheet(
    model: Formula,
    notation: type[Text],
    digits: int | None,
    units: bool,
    symbols: Mapping[str, str] | None = None,
) -> Sheet:
    """The equations of `model` in a notation, by default with its own number of digits."""
    exprs = shown_expressions(model)
    digits = model.digits if digits is None else digits
    writer = notation(exprs, reserved_names(model), digits, units, symbols)
    results = []
    for row, expr in enumerate(exprs):
        head = model.head(row)
        name = writer.label("score") if model.classifies else writer.name(head.target)
        case = _case(model, row)
        results.append(
            Equation(name, writer.unit(head.unit), case and writer.label(case), writer.terms(expr))
        )
    definitions = [
        Equation(writer.write(expr), writer.unit(expr.unit), "", writer.terms(expr, define=True))
        for expr in writer.names
    ]
    note = f"{model.target} is the class with the largest score:"
    return Sheet(writer.label(note) if model.classifies else "", results, definitions)


def _case(model: Formula, row: int) -> str:
    heads = model.heads
    if heads is None:
        return ""
    classes = [f" of {heads.classes[row]}"] if heads.classes else []
    tasks = [f" for {heads.task} {heads.tasks[row]}"] if heads.tasks else []
    return "".join(classes + tasks)
