"""A model as MathML, which browsers typeset without any script or font from elsewhere."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import count
from typing import Any, ClassVar

from ..._labels import printable
from ...units import Unit
from ..formula import Formula
from ..graph import Expr, walk
from .equations import Equation, sheet
from .notation import ATOM, POWER, PRODUCT, SUM, Notation, Piece, Rule
from .text import PLAIN_NAME, Text

# Until the very end a sign is a bare - or +, by which `Notation` knows it. Text never has one.
_SIGNS = str.maketrans({"-": "<mo>&minus;</mo>", "+": "<mo>&plus;</mo>"})
_BRACKETS = "<mrow><mo>(</mo>{}<mo>)</mo></mrow>"
_BARS = '<mrow><mo stretchy="true">|</mo>{}<mo stretchy="true">|</mo></mrow>'
_FRACTION = "<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>"
_POWER = "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>"
_SPACE = '<mspace width="0.2em"/>'
# In characters.
_WIDEST = 75


def _raised(exponent: int) -> Rule:
    return _POWER.format("{}", f"<mn>{exponent}</mn>"), POWER, (ATOM,)


def _applied(name: str, argument: str = _BRACKETS, need: int = SUM) -> Rule:
    return f"<mi>{name}</mi>{argument}", POWER, (need,)


def _element(tag: str, words: object) -> str:
    text = escape(printable(words)).replace("-", "&#45;").replace("+", "&#43;")
    return f"<{tag}>{text}</{tag}>"


class MathML(Text):
    brackets = _BRACKETS
    rules: ClassVar[dict[str, Rule]] = {
        **Text.rules,
        "mul": ("{}<mo>&sdot;</mo>{}", PRODUCT, (PRODUCT, PRODUCT)),
        "div": (_FRACTION, POWER, (SUM, SUM)),
        "inv": (_FRACTION.format("<mn>1</mn>", "{}"), POWER, (SUM,)),
        "pow": (_POWER, POWER, (ATOM, SUM)),
        "square": _raised(2),
        "cube": _raised(3),
        "sixth": _raised(6),
        "sqrt": ("<msqrt>{}</msqrt>", POWER, (SUM,)),
        "cbrt": ("<mroot><mrow>{}</mrow><mn>3</mn></mroot>", POWER, (SUM,)),
        "abs": (_BARS, ATOM, (SUM,)),
        "abs_diff": (_BARS.format("{} - {}"), ATOM, (SUM, PRODUCT)),
        "neg_exp": _applied("exp", _BRACKETS.format("-{}"), PRODUCT),
        "log": _applied("ln"),
        "log_abs": _applied("ln", _BARS),
        **{op: _applied(op) for op in ("exp", "sin", "cos", "tan", "tanh", "cauchy")},
    }

    def __init__(self, roots: Sequence[Expr], taken: Iterable[str] = (), *settings: Any) -> None:
        super().__init__(roots, taken := list(taken), *settings)
        nodes = walk(roots)
        used = {*taken, *self.names.values(), *(expr.name for expr in nodes)}
        free = (name for k in count(1) if (name := f"u_{k}") not in used)
        wide = self._too_wide(nodes)
        self.names = {
            e: self.names.get(e) or next(free) for e in nodes if e in self.names or e in wide
        }

    def _too_wide(self, nodes: list[Expr]) -> set[Expr]:
        """The parts to write apart, since a browser breaks no line within a term."""
        plain, widths = Text([], (), self.digits, self.units), dict[Expr, int]()
        apart: set[Expr] = set()
        for expr in nodes:
            if not expr.args or expr in self.names:
                widths[expr] = len(plain.number(expr)[0] if expr.op == "constant" else expr.name)
                continue
            side_by_side: Any = max if expr.op == "div" else sum
            for arg in sorted(expr.args, key=widths.__getitem__, reverse=True):
                if (
                    expr.op != "add"
                    and arg.args
                    and side_by_side(map(widths.get, expr.args)) > _WIDEST
                ):
                    apart.add(arg)
                    widths[arg] = 2
            widths[expr] = 3 + side_by_side(widths[arg] for arg in expr.args)
        return apart

    def name(self, name: str) -> str:
        stem, _, subscript = name.partition("_")
        if not PLAIN_NAME.fullmatch(name.rstrip("'.")):
            return _element("mtext", f"⟨{name}⟩")
        if stem and subscript:
            return f"<msub>{_element('mi', stem)}{_element('mtext', subscript)}</msub>"
        return _element("mi", name)

    def label(self, words: object) -> str:
        return _SPACE + _element("mtext", words)

    def unit(self, unit: Unit | None) -> str:
        if not (unit and super().unit(unit)):
            return ""
        factors = []
        for symbol, power in sorted(unit.exponents, key=lambda pair: pair[1] < 0):
            base = _element("mtext", "Å" if symbol == "AA" else symbol)
            exponent = _element("mn", str(power).replace("-", "−"))
            factors.append(base if power == 1 else _POWER.format(base, exponent))
        return f'<mrow class="unit">{_SPACE}{_SPACE.join(factors)}</mrow>'

    def number(self, expr: Expr) -> Piece:
        mantissa, _, exponent = self.numeral(expr).removeprefix("-").partition("e")
        written = "-" * (expr.value < 0) + f"<mn>{mantissa}</mn>"
        if exponent:
            tens = _element("mn", str(int(exponent)).replace("-", "−"))
            written += "<mo>&times;</mo>" + _POWER.format("<mn>10</mn>", tens)
        unit = self.unit(expr.unit)
        return written + unit, PRODUCT if unit or exponent else ATOM

    def combine(self, expr: Expr, operands: list[str]) -> str:
        return Notation.combine(self, expr, operands)


def export(model: Formula, digits: int | None, units: bool) -> str:
    """One block for each equation, in which each term stands alone so that lines can break."""
    equations = sheet(model, MathML, digits, units)
    lines = [_math(equations.note)] if equations.note else []
    lines += map(_equation, equations.results)
    lines += ["where"] * bool(equations.definitions)
    lines += map(_equation, equations.definitions)
    return "".join(f'<div class="equation">{line}</div>' for line in lines)


def expression(expr: Expr, digits: int) -> str:
    writer = MathML([expr], (), digits)
    parts = [
        Equation(writer.write(e), "", "", writer.terms(e, True))
        for e in writer.names
        if e.op != "named"
    ]
    lines = [_terms(writer.terms(expr)), *(f"where {_equation(part)}" for part in parts)]
    return "".join(f'<div class="equation">{line}</div>' for line in lines)


def _equation(equation: Equation) -> str:
    unit = equation.unit and f"{_SPACE}<mtext>[</mtext>{equation.unit.replace(_SPACE, '', 1)}"
    left = f"{equation.name}{unit}{unit and '<mtext>]</mtext>'}{equation.case}<mo>=</mo>"
    return f"{_math(left)} {_terms(equation.terms)}"


def _terms(terms: list[str]) -> str:
    return " ".join([_math(terms[0]), *(_math(f"<mrow></mrow>{term}") for term in terms[1:])])


def _math(body: str) -> str:
    return f'<math displaystyle="true">{body.translate(_SIGNS)}</math>'
