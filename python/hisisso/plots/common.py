"""What the plots share: figures, labels with units, and reading their arguments."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import pyplot

from .._labels import printable
from ..errors import InputError
from ..model.exports.to_latex import Latex
from ..model.graph import Expr
from ..units import Unit
from ..validation import Validation

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A longer descriptor would not fit on one line beside an axis.
_MOST_TYPESET = 15


def subplots(width: float, height: float, *shape: int, **options: Any) -> tuple[Any, Any]:
    """A new figure of this size in inches, and its axes."""
    figure, axes = pyplot.subplots(*shape, figsize=(width, height), layout="constrained", **options)
    return figure, axes


def axes_or_new(ax: Any) -> Any:
    """The given axes, or those of a new figure."""
    return subplots(5.6, 4.2)[1] if ax is None else ax


def plain(text: object, width: int = 50) -> str:
    """Text wrapped to a width, which matplotlib shows as it is and never as mathematics."""
    return textwrap.fill(printable(text), width).replace("$", r"\$")


def label(name: object, unit: Unit | str | None) -> str:
    """An axis label such as "B0 (eV/Å³)"."""
    return plain(f"{name}{_bracketed(unit)}")


def typeset(descriptor: Expr, digits: int) -> str:
    """An axis label with a descriptor as mathematics."""
    # Matplotlib's mathematics has no escape for these.
    if re.search(r"[$&\\]", str(descriptor)) or not 0 < descriptor.complexity <= _MOST_TYPESET:
        return label(descriptor, descriptor.unit)
    latex = Latex([descriptor], digits=digits).write(descriptor).replace(r"\frac", r"\dfrac")
    return f"${latex}${plain(_bracketed(descriptor.unit))}"


def _bracketed(unit: Unit | str | None) -> str:
    if not unit or (isinstance(unit, Unit) and not unit.is_shown):
        return ""
    raised = re.sub(r"\^(-?\d+)(?![\d.])", lambda power: power[1].translate(_RAISED), str(unit))
    shown = re.sub(r"(?<![A-Za-z_])AA(?![A-Za-z_])", "Å", raised)
    return f" ({shown})"


def add_legend(ax: Any, entries: Sequence[tuple[Any, object]], **options: Any) -> None:
    """A legend of (artist, text) pairs."""
    # Texts are set afterwards, since matplotlib hides one that starts with an underscore.
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, ["x"] * len(entries), fontsize="small", **options)
    for shown, (_, text) in zip(legend.get_texts(), entries, strict=True):
        shown.set_text(plain(text))


def validations(results: Any) -> dict[str, Validation]:
    """A Validation, a Comparison, or a dict of Validations, by name."""
    named = {results.name: results} if isinstance(results, Validation) else results
    if not (named and isinstance(named, Mapping)) or not all(
        isinstance(each, Validation) for each in named.values()
    ):
        raise InputError("Give a result of nested_cv or compare, or a dict of nested_cv results.")
    if len({each.header for each in named.values()}) > 1:
        raise InputError("These results are for different targets, and cannot share axes.")
    if any(each.held_out.problem.classes for each in named.values()):
        raise InputError("These results are for classes: use plots.confusion.")
    return dict(named)
