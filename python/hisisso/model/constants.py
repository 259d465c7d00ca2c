"""Which of a formula's numbers were fitted."""

from .formula import Formula
from .graph import CONVERSION, Expr, walk


def fitted_constants(model: Formula) -> list[Expr]:
    """A typed formula's named constants; else the numbers that are not simple, as 2 and 1/3 are.

    An earlier stage's model counts as a feature, and its own constants as given.
    """
    numbers = [
        expr
        for expr in walk(model.expressions, stop_at=("named",))
        if expr.op == "constant" and expr.name != CONVERSION
    ]
    named = [expr for expr in numbers if expr.name]
    return named or [expr for expr in numbers if not (12 * expr.value).is_integer()]
