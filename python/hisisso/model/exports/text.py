"""Formulas as plain text, in the syntax that the parser reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import ClassVar

from ..._labels import printable
from ...errors import InputError
from ...units import Unit
from ..formula import Formula
from ..graph import CONVERSION, Expr, constant
from ..trust import DIGITS
from .notation import ATOM, POWER, PRODUCT, SUM, Notation, Piece, Rule, function

PLAIN_NAME = re.compile(r"[^\W\d]\w*")


def quoted(name: str) -> str:
    """A name as formulas spell it: in backticks, unless it is one plain word."""
    return name if PLAIN_NAME.fullmatch(name) else f"`{printable(name).replace('`', '``')}`"


def rounded(number: Expr, digits: int) -> float:
    """A constant as it is printed. A conversion of units keeps enough digits to be recognised."""
    return float(f"{number.value:.{max(digits, 6) if number.name == CONVERSION else digits}g}")


class Text(Notation):
    """Plain text, with `digits` significant digits, and optionally a unit after each number."""

    rules: ClassVar[dict[str, Rule]] = {
        "add": ("{} + {}", SUM, (SUM, SUM)),
        "sub": ("{} - {}", SUM, (SUM, PRODUCT)),
        "mul": ("{}*{}", PRODUCT, (PRODUCT, PRODUCT)),
        "div": ("{}/{}", PRODUCT, (PRODUCT, POWER)),
        "inv": ("1/{}", PRODUCT, (POWER,)),
        "neg": ("-{}", PRODUCT, (PRODUCT,)),
        "pow": ("{}^{}", POWER, (ATOM, ATOM)),
        "square": ("{}^2", POWER, (ATOM,)),
        "cube": ("{}^3", POWER, (ATOM,)),
        "sixth": ("{}^6", POWER, (ATOM,)),
        "abs_diff": ("abs({} - {})", ATOM, (SUM, PRODUCT)),
        "neg_exp": ("exp(-{})", ATOM, (PRODUCT,)),
        "log_abs": function("log(abs({}))"),
        **{
            op: function(op + "({})")
            for op in ("sqrt", "cbrt", "exp", "log", "abs", "sin", "cos", "tan", "tanh", "cauchy")
        },
    }

    def __init__(
        self,
        roots: Sequence[Expr],
        taken: Iterable[str] = (),
        digits: int = DIGITS,
        units: bool = False,
        symbols: Mapping[str, str] | None = None,
    ) -> None:
        if digits != DIGITS and not (isinstance(digits, Integral) and 1 <= digits <= 17):
            raise InputError(f"digits must be a whole number from 1 to 17, not {digits!r}.")
        super().__init__(roots, taken)
        self.digits, self.units, self.symbols = digits, units, symbols or {}

    def symbol(self, expr: Expr, name: str) -> str:
        return self.name(name)

    def name(self, name: str) -> str:
        return quoted(name)

    def label(self, words: object) -> str:
        return printable(words)

    def unit(self, unit: Unit | None) -> str:
        """What follows a number or a name to give its unit; empty if none is shown."""
        return f" [{unit}]" if self.units and unit and unit.is_shown else ""

    def number(self, expr: Expr) -> Piece:
        unit = self.unit(expr.unit)
        return self.numeral(expr) + unit, PRODUCT if unit else ATOM

    def numeral(self, expr: Expr) -> str:
        return f"{rounded(expr, self.digits):.{max(self.digits, 6)}g}"

    def combine(self, expr: Expr, operands: list[str]) -> str:
        if expr.op == "mul":
            left, right = operands
            sign, right = ("/", right[2:]) if right.startswith("1/") else ("*", right)
            return f"{left} {sign} {right}" if left.endswith("]") else left + sign + right
        return super().combine(expr, operands)


def reserved_names(model: Formula) -> list[str]:
    """The names that no intermediate may take, besides those of the descriptors' columns."""
    heads = model.heads
    return [model.target, *heads.targets, heads.task or ""] if heads else [model.target]


def shown_expressions(model: Formula) -> list[Expr]:
    """Each head's formula. Other classes are scored against one whose score is just a number."""
    if not model.classifies:
        return list(model.expressions)
    rows = zip(model.expressions, model.coefficients, model.intercept, strict=True)
    return [expr if slopes.any() else constant(offset) for expr, slopes, offset in rows]


def expression_text(expr: Expr) -> str:
    """One expression on one line."""
    return _one_line(Text([expr]), [("", expr)])


Expr.write = expression_text


def formula(model: Formula, digits: int = DIGITS) -> str:
    """A model's right-hand side on one line; with heads, each after its label."""
    labels = [f"{printable(label)}: " for label in model.heads.labels] if model.heads else [""]
    exprs = shown_expressions(model)
    writer = Text(exprs, reserved_names(model), digits)
    return _one_line(writer, zip(labels, exprs, strict=True))


def _one_line(writer: Text, labelled: Iterable[tuple[str, Expr]]) -> str:
    line = "; ".join(label + writer.write(expr) for label, expr in labelled)
    # Names made up by the writer mean nothing elsewhere, so they are defined here.
    made_up = [
        f"{writer.write(expr)} = {writer.definition(expr)}"
        for expr in writer.names
        if expr.op != "named"
    ]
    return f"{line} where {', '.join(made_up)}" if made_up else line
