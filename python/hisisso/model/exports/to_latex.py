"""A model as LaTeX."""

import re
from collections.abc import Mapping
from typing import ClassVar

from ..._labels import latex_label
from ...units import Unit
from ..formula import Formula
from ..graph import Expr
from .equations import Equation, sheet
from .notation import ATOM, POWER, PRODUCT, SUM, Notation, Piece, Rule, function
from .text import PLAIN_NAME, Text

_TERMS_PER_LINE = 3


class Latex(Text):
    brackets = r"\left({}\right)"
    rules: ClassVar[dict[str, Rule]] = {
        **Text.rules,
        "mul": (r"{} \cdot {}", PRODUCT, (PRODUCT, PRODUCT)),
        "div": (r"\frac{{{}}}{{{}}}", POWER, (SUM, SUM)),
        "inv": (r"\frac{{1}}{{{}}}", POWER, (SUM,)),
        "pow": ("{}^{{{}}}", POWER, (ATOM, SUM)),
        "sqrt": (r"\sqrt{{{}}}", POWER, (SUM,)),
        "cbrt": (r"\sqrt[3]{{{}}}", POWER, (SUM,)),
        "cauchy": (r"\frac{{1}}{{\pi\left(1 + {}^2\right)}}", POWER, (ATOM,)),
        "abs": function(r"\left|{}\right|"),
        "abs_diff": (r"\left|{} - {}\right|", ATOM, (SUM, PRODUCT)),
        "neg_exp": (r"\exp\left(-{}\right)", POWER, (PRODUCT,)),
        "log": (r"\ln\left({}\right)", POWER, (SUM,)),
        "log_abs": (r"\ln\left|{}\right|", POWER, (SUM,)),
        **{
            op: (rf"\{op}\left({{}}\right)", POWER, (SUM,))
            for op in ("exp", "sin", "cos", "tan", "tanh")
        },
    }

    def name(self, name: str) -> str:
        if name in self.symbols:
            return f"{{{self.symbols[name]}}}"
        stem, _, subscript = name.partition("_")
        if not PLAIN_NAME.fullmatch(name.rstrip("'.")):
            return rf"\langle{latex_label(name)}\rangle"  # Else a-b would read as a difference.
        if stem and subscript:
            return f"{latex_label(stem)}_{{{latex_label(subscript)}}}"
        return latex_label(name)

    def label(self, words: object) -> str:
        return latex_label(words)

    def unit(self, unit: Unit | None) -> str:
        return rf"\,[{unit.latex()}]" if unit and super().unit(unit) else ""

    def number(self, expr: Expr) -> Piece:
        written, binding = super().number(expr)
        written, powers = re.subn(r"^([-\d.]+)e\+?(-?)0*(\d+)", r"\1 \\times 10^{\2\3}", written)
        return written, PRODUCT if powers else binding

    def combine(self, expr: Expr, operands: list[str]) -> str:
        return Notation.combine(self, expr, operands)


def export(
    model: Formula, digits: int | None, units: bool, symbols: Mapping[str, str] | None
) -> str:
    equations = sheet(model, Latex, digits, units, symbols)
    lines = [f"& {equations.note}"] if equations.note else []
    lines += [line for equation in equations.results for line in _lines(equation)]
    if equations.definitions:
        lines.append(r"\text{where} &")
    lines += [line for equation in equations.definitions for line in _lines(equation)]
    if len(lines) == 1:
        return lines[0].replace(" &= ", " = ", 1)
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _lines(equation: Equation) -> list[str]:
    starts = range(0, len(equation.terms), _TERMS_PER_LINE)
    first, *rest = (" ".join(equation.terms[start : start + _TERMS_PER_LINE]) for start in starts)
    left = equation.name + equation.unit + equation.case
    return [f"{left} &= {first}", *(rf"&\quad {line}" for line in rest)]
