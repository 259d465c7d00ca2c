"""A model as sympy objects, built from the graph: no text is ever handed to sympy."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from ...errors import notify
from ..formula import Formula
from ..graph import Expr, walk
from .notation import intermediates
from .text import reserved_names

# sympy prints, differentiates and substitutes on the tree, and recursively.
MAX_TREE_SIZE = 20_000
MAX_TREE_DEPTH = 100


def _abs(x: Any) -> Any:
    # Evaluated, Abs would split a root or a logarithm into its real and imaginary parts.
    return sympy.Abs(x, evaluate=x.is_number)


_BUILD: dict[str, Callable[..., Any]] = {
    "named": lambda x: x,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
    "abs": _abs,
    "abs_diff": lambda a, b: _abs(a - b),
    "inv": lambda x: 1 / x,
    "square": lambda x: x**2,
    "cube": lambda x: x**3,
    "sixth": lambda x: x**6,
    "cbrt": lambda x: sympy.sign(x, evaluate=x.is_number) * sympy.cbrt(_abs(x)),
    "neg_exp": lambda x: sympy.exp(-x),
    "log_abs": lambda x: sympy.log(_abs(x)),
    "cauchy": lambda x: 1 / (sympy.pi * (1 + x**2)),
    **{op: getattr(sympy, op) for op in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh")},
}


def export(model: Formula) -> Any:
    names = {} if _fits_as_tree(model) else intermediates(model.expressions, reserved_names(model))
    if names:
        notify(
            f"Written out in its columns, this formula would be too long for sympy, so its "
            f"{len(names)} intermediates stay symbols. sympy_definitions() defines them."
        )
    built = _build(model, names)[0]
    formulas = [built[expr] for expr in model.expressions]
    return dict(zip(model.heads.labels, formulas, strict=True)) if model.heads else formulas[0]


def definitions(model: Formula) -> dict[Any, Any]:
    return _build(model, intermediates(model.expressions, reserved_names(model)))[1]


def _build(model: Formula, names: Mapping[Expr, str]) -> tuple[dict[Expr, Any], dict[Any, Any]]:
    """The sympy form of every node, and the definition of each one that `names` keeps apart."""
    built: dict[Expr, Any] = {}
    defined = {}
    for expr in walk(model.expressions):
        form = _BUILD[expr.op](*(built[arg] for arg in expr.args)) if expr.args else _leaf(expr)
        built[expr] = sympy.Symbol(names[expr], real=True) if expr in names else form
        if expr in names:
            defined[built[expr]] = form
    return built, defined


def _leaf(expr: Expr) -> Any:
    if expr.op == "column":
        return sympy.Symbol(expr.name, real=True)
    if expr.value.is_integer() and abs(expr.value) <= 100:
        return sympy.Integer(int(expr.value))
    return sympy.Float(expr.value, 17)


def _fits_as_tree(model: Formula) -> bool:
    size: dict[Expr, int] = {}
    depth: dict[Expr, int] = {}
    for expr in walk(model.expressions):
        copies = 2 if expr.op == "cbrt" else 1
        size[expr] = 1 + copies * sum(size[arg] for arg in expr.args)
        depth[expr] = 1 + max((depth[arg] for arg in expr.args), default=0)
        if size[expr] > MAX_TREE_SIZE or depth[expr] > MAX_TREE_DEPTH:
            return False
    return True
