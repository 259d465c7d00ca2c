"""What the text, LaTeX and Python writers share: naming intermediates and placing brackets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from ..graph import Expr, walk

SUM, PRODUCT, POWER, ATOM = range(4)
Piece = tuple[str, int]  # Text, and how tightly it binds.
Rule = tuple[str, int, tuple[int, ...]]  # A template, its binding, and what each operand needs.

# An unnamed part gets a name past these, so that text stays linear in the size of the graph.
_LONGEST_REPEATED = 30
_DEEPEST = 60


def function(template: str, operands: int = 1) -> Rule:
    """The rule of a template that brings its own brackets."""
    return template, ATOM, (SUM,) * operands


def intermediates(roots: Sequence[Expr], taken: Iterable[str] = ()) -> dict[Expr, str]:
    """A distinct name for each part that is written on its own, each after those that it uses."""
    nodes = walk(roots)
    parts = [expr for expr in nodes if expr.op == "named"]
    if any(expr.complexity > _LONGEST_REPEATED for expr in nodes):
        parts = _with_long_parts(nodes, roots)
    if not parts:
        return {}
    used = {*taken, *(expr.name for expr in nodes if expr.op == "column")}
    wanted = {expr.name for expr in parts}
    suffixes: Counter[str] = Counter()
    names = {}
    for expr in parts:
        name = stem = expr.name or "part"
        while name in used or (name != expr.name and name in wanted):
            suffixes[stem] += 1
            name = f"{stem}_{suffixes[stem] + 1}"
        used.add(name)
        names[expr] = name
    return names


def _with_long_parts(nodes: list[Expr], roots: Sequence[Expr]) -> list[Expr]:
    uses = Counter([*roots, *(arg for expr in nodes for arg in expr.args)])
    length: dict[Expr, int] = {}
    depth: dict[Expr, int] = {}
    parts = []
    for expr in nodes:
        length[expr] = bool(expr.args) + sum(length[arg] for arg in expr.args)
        depth[expr] = 1 + max((depth[arg] for arg in expr.args), default=0)
        repeated = uses[expr] > 1 and length[expr] > _LONGEST_REPEATED
        if expr.op == "named" or repeated or depth[expr] > _DEEPEST:
            parts.append(expr)
            length[expr] = depth[expr] = 0
    return parts


class Notation:
    """Writes the nodes under some roots by a subclass's rules.

    Attributes
    ----------
    names
        The name of each intermediate, in an order in which they can be computed.
    """

    rules: ClassVar[Mapping[str, Rule]]
    brackets: ClassVar[str] = "({})"

    def __init__(self, roots: Sequence[Expr], taken: Iterable[str] = ()) -> None:
        self.names = intermediates(roots, taken)
        self._pieces: dict[Expr, Piece] = {}

    def symbol(self, expr: Expr, name: str) -> str:
        """How a column or an intermediate is referred to."""
        raise NotImplementedError

    def number(self, expr: Expr) -> Piece:
        """How a constant is written."""
        raise NotImplementedError

    def combine(self, expr: Expr, operands: list[str]) -> str:
        """An operator on operands that already have the brackets that they need."""
        if expr.op == "add":
            return f"{operands[0]} {_signed(operands[1])}"
        return self.rules[expr.op][0].format(*operands)

    def write(self, expr: Expr) -> str:
        """`expr`, with intermediates by name."""
        return self._piece(expr)[0]

    def definition(self, expr: Expr) -> str:
        """What the intermediate `expr` stands for."""
        return self.write(expr.args[0]) if expr.op == "named" else self._expand(expr)[0]

    def terms(self, expr: Expr, define: bool = False) -> list[str]:
        """`write` or `definition` split into summands, all but the first led by their sign."""
        if define and expr.op == "named":
            expr, define = expr.args[0], False
        later = []
        while expr.op == "add" and (define or expr not in self.names):
            later.append(_signed(self.write(expr.args[1])))
            expr, define = expr.args[0], False
        return [self.definition(expr) if define else self.write(expr), *reversed(later)]

    def _piece(self, expr: Expr) -> Piece:
        # The recursion is shallow, because deep parts have names.
        if expr not in self._pieces:
            name = self.names.get(expr, expr.name if expr.op == "column" else None)
            piece = self._expand(expr) if name is None else (self.symbol(expr, name), ATOM)
            self._pieces[expr] = piece
        return self._pieces[expr]

    def _expand(self, expr: Expr) -> Piece:
        if expr.op == "constant":
            written, binding = self.number(expr)
            return written, PRODUCT if expr.value < 0 else binding
        _, binding, needs = self.rules[expr.op]
        operands = []
        for position, (arg, need) in enumerate(zip(expr.args, needs, strict=True)):
            written, has = self._piece(arg)
            after_sign = position > 0 or expr.op in ("neg", "neg_exp")
            two_signs = written[0] == "-" and after_sign and need > SUM and expr.op != "add"
            operands.append(self.brackets.format(written) if has < need or two_signs else written)
        return self.combine(expr, operands), binding


def _signed(term: str) -> str:
    return f"- {term[1:]}" if term.startswith("-") else f"+ {term}"
