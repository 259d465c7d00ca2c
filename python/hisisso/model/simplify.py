"""Fast algebraic tidying of the trees that genetic programming grows.

Each node is read as a product of powers and as a sum of such products, and is rewritten only
where that is shorter. A factor with a fractional exponent is non-negative wherever the original
formula is defined; every rule keeps that true.
"""

import math
from dataclasses import dataclass
from functools import partial, reduce

from ..units import Unit
from .graph import Expr, apply, constant, evaluate, power, walk, with_unit
from .model import Model

Factors = dict[Expr, float]  # The exponent of each base.
Monomial = frozenset[tuple[Expr, float]]

_LARGEST_EXPONENT = 36  # A higher power can overflow where the steps that it merges do not.
_EXPONENTS = {"inv": -1.0, "square": 2.0, "cube": 3.0, "sixth": 6.0, "sqrt": 0.5}
_POWER_OPS = {exponent: op for op, exponent in _EXPONENTS.items()}
_NEVER_NEGATIVE = ("abs", "abs_diff", "square", "sixth", "sqrt", "exp", "neg_exp", "cauchy")
# What is left of outer(inner(x)): nothing, or one operator.
_COMPOSITIONS = {
    ("log", "exp"): None,
    ("log", "neg_exp"): "neg",
    ("log_abs", "exp"): None,
    ("log_abs", "neg_exp"): "neg",
    ("log_abs", "abs"): "log_abs",
    ("log_abs", "neg"): "log_abs",
    ("exp", "log"): None,
    ("exp", "log_abs"): "abs",
    ("neg_exp", "log"): "inv",
    ("neg_exp", "neg"): "exp",
    ("abs", "neg"): "abs",
    ("cos", "neg"): "cos",
    ("cos", "abs"): "cos",
}


@dataclass(frozen=True, slots=True)
class _Product:
    scale: float
    factors: Factors


_Sum = dict[Monomial, _Product]  # The constant term has the empty monomial.


def simplify(expr: Expr) -> Expr:
    """A formula with the same values as `expr` wherever that is defined, up to rounding.

    Constants are folded, repeated factors and terms are collected or cancelled, and inverse
    functions undo each other. The result has no more operators and no more nodes than `expr`,
    and may be defined on more rows (x/x becomes 1). Named intermediates are left as they are.
    Factors are regrouped, so a step that was close to overflowing may then overflow.
    """
    nodes = walk([expr], stop_at=("named",))
    plain = all(node.unit == Unit() for node in nodes if node.op == "constant")
    rewriter = _Rewriter(Unit() if plain else None)
    simpler: dict[Expr, Expr] = {}
    for node in nodes:
        args = tuple(simpler[arg] for arg in node.args) if node.complexity else node.args
        simpler[node] = rewriter.shortest(node if args == node.args else apply(node.op, *args))
    return with_unit(simpler[expr], expr.unit) if expr.unit else simpler[expr]


def split_affine(expr: Expr) -> tuple[float, Expr | None, float]:
    """(scale, core, offset) with expr = offset + scale*core. A constant has the core None."""
    scale, offset = 1.0, 0.0
    while True:
        shift, rest = _without_offset(expr)
        factor, core = (0.0, None) if rest is None else _without_factor(rest)
        if not math.isfinite(scale * factor) or not math.isfinite(offset + scale * shift):
            return scale, expr, offset
        scale, offset = scale * factor, offset + scale * shift
        if core is None:
            return 0.0, None, offset + scale
        if core is expr:
            return scale, core, offset
        expr = core


def as_model(expr: Expr, *, target: str = "y", unit: Unit | None = None) -> Model:
    """`expr` as a Model whose coefficient and intercept are its outer factor and offset."""
    scale, core, offset = split_affine(expr)
    descriptors, coefficients = ([], []) if core is None else ([core], [scale])
    return Model(descriptors, coefficients, offset, target=target, unit=unit)


def _without_offset(expr: Expr) -> tuple[float, Expr | None]:
    if expr.op == "constant":
        return expr.value, None
    if expr.op not in ("add", "sub"):
        return 0.0, expr
    (a, left), (b, right) = map(_without_offset, expr.args)
    return (a + b if expr.op == "add" else a - b), _rejoin(expr, left, right)


def _without_factor(expr: Expr) -> tuple[float, Expr | None]:
    if expr.op == "constant" and expr.value:
        return expr.value, None
    if expr.op == "neg":
        factor, rest = _without_factor(expr.args[0])
        return -factor, rest
    if expr.op not in ("mul", "div"):
        return 1.0, expr
    (a, left), (b, right) = map(_without_factor, expr.args)
    factor = a * b if expr.op == "mul" else a / b
    return (factor, _rejoin(expr, left, right)) if _in_range(factor) else (1.0, expr)


def _rejoin(expr: Expr, left: Expr | None, right: Expr | None) -> Expr | None:
    """The binary `expr` on new operands, of which None is the operator's identity."""
    if right is None:
        return left
    if left is None:
        unary = {"sub": "neg", "div": "inv"}.get(expr.op)
        return apply(unary, right) if unary else right
    return expr if (left, right) == expr.args else apply(expr.op, left, right)


class _Rewriter:
    """Shortens nodes whose operands it has already shortened."""

    def __init__(self, unit: Unit | None) -> None:
        self.number = partial(constant, unit=unit)
        self._products: dict[Expr, _Product] = {}
        self._sums: dict[Expr, _Sum] = {}
        self._lengths: dict[Expr, int] = {}
        self._first_seen: dict[frozenset[tuple[Monomial, float]], Expr] = {}

    def shortest(self, expr: Expr) -> Expr:
        if not expr.complexity:
            return expr
        expr = self._by_identity(expr)
        terms = self.sum(expr)
        options = [self.write_product(self.product(expr))]
        if expr.op in ("add", "sub", "mul", "div", "neg"):
            options.append(self.write_sum(terms))
        for option in options:
            if self._cost(option) != self._cost(expr) and self._no_longer(option, expr):
                expr = option
        # One spelling for a + b and b + a lets them cancel as factors or under a function.
        key = frozenset((monomial, term.scale) for monomial, term in terms.items())
        first = self._first_seen.setdefault(key, expr)
        return first if self._no_longer(first, expr) else expr

    def _by_identity(self, expr: Expr) -> Expr:
        inner = expr.args[0]
        if all(arg.op == "constant" for arg in expr.args):
            value = evaluate([expr], {})[0, 0]
            return self.number(value) if math.isfinite(value) else expr
        if (expr.op, inner.op) in _COMPOSITIONS:
            left = _COMPOSITIONS[expr.op, inner.op]
            return self.shortest(apply(left, *inner.args)) if left else inner.args[0]
        if expr.op == "abs" and inner.op in _NEVER_NEGATIVE:
            return inner
        if expr.op == "abs_diff" and inner is expr.args[1]:
            return self.number(0.0)
        if expr.op in ("add", "sub") and (last := self.product(expr.args[1])).scale < 0:
            size = self.write_product(_Product(-last.scale, last.factors))
            flipped = apply("sub" if expr.op == "add" else "add", inner, size)
            return flipped if self._no_longer(flipped, expr) else expr
        rest = [arg for arg in expr.args if arg.op != "constant" or arg.value]
        if expr.op == "abs_diff" and len(rest) == 1:
            return self.shortest(apply("abs", *rest))
        return expr

    def product(self, expr: Expr) -> _Product:
        if expr not in self._products:
            self._products[expr] = self._read_product(expr) or _Product(1.0, {expr: 1.0})
        return self._products[expr]

    def _read_product(self, expr: Expr) -> _Product | None:
        if expr.op == "constant":
            return _Product(expr.value, {})
        if expr.op == "neg":
            return _times(_Product(-1.0, {}), self.product(expr.args[0]))
        if expr.op in ("mul", "div"):
            left, right = map(self.product, expr.args)
            return _times(left, right if expr.op == "mul" else _raised(right, -1.0))
        if expr.op == "cbrt":
            return _cube_root(self.product(expr.args[0]))
        if expr.op in _EXPONENTS:
            return self._power(expr.args[0], _EXPONENTS[expr.op])
        if expr.op == "pow" and expr.args[1].op == "constant":
            return self._power(expr.args[0], expr.args[1].value)
        return None

    def _power(self, base: Expr, exponent: float) -> _Product | None:
        product = self.product(base)
        if exponent.is_integer():
            return _raised(product, exponent)
        if product.scale <= 0:
            return _Product(1.0, {base: exponent})
        # Only the whole is known to be non-negative: sqrt(x*y) is not sqrt(x)*sqrt(y).
        factors = product.factors
        if len(factors) > 1:
            factors = {self.write_product(_Product(1.0, factors)): 1.0}
        factors = {b if p % 2 else _magnitude(b): p for b, p in factors.items()}
        return _raised(_Product(product.scale, factors), exponent)

    def sum(self, expr: Expr) -> _Sum:
        if expr not in self._sums:
            terms = self._read_sum(expr)
            if not all(math.isfinite(term.scale) for term in terms.values()):
                terms = _as_sum(_Product(1.0, {expr: 1.0}))
            self._sums[expr] = terms
        return self._sums[expr]

    def _read_sum(self, expr: Expr) -> _Sum:
        if expr.op in ("add", "sub"):
            left, right = map(self.sum, expr.args)
            return _plus(left, right, 1.0 if expr.op == "add" else -1.0)
        product = self.product(expr)
        if list(product.factors.values()) == [1.0]:
            (base,) = product.factors
            if base.op in ("add", "sub"):
                return _plus({}, self.sum(base), product.scale)
        return _as_sum(product)

    def write_product(self, product: _Product) -> Expr:
        factors = _without_cubed_roots(product.factors)
        above = [_power_of(base, p) for base, p in factors.items() if p > 0]
        below = [_power_of(base, -p) for base, p in factors.items() if p < 0]
        if not factors or not product.scale:
            return self.number(product.scale)
        if product.scale == -1 and above:
            above[0] = apply("neg", above[0])
        elif product.scale != 1:
            above.insert(0, self.number(product.scale))
        if not below:
            return _multiplied(above)
        if not above:
            return apply("inv", _multiplied(below))
        return apply("div", _multiplied(above), _multiplied(below))

    def write_sum(self, terms: _Sum) -> Expr:
        # Starting with a positive term saves a negation.
        first, *rest = sorted(terms.values(), key=lambda t: t.scale < 0) or [_Product(0.0, {})]
        total = self.write_product(first)
        for term in rest:
            size = self.write_product(_Product(abs(term.scale), term.factors))
            total = apply("add" if term.scale > 0 else "sub", total, size)
        return total

    def _cost(self, expr: Expr) -> tuple[int, int]:
        if expr not in self._lengths:
            operands = expr.args if expr.complexity else ()
            self._lengths[expr] = 1 + sum(self._cost(arg)[1] for arg in operands)
        return expr.complexity, self._lengths[expr]

    def _no_longer(self, new: Expr, old: Expr) -> bool:
        return all(a <= b for a, b in zip(self._cost(new), self._cost(old), strict=True))


def _in_range(scale: float) -> bool:
    return 1e-300 < abs(scale) < 1e300


def _times(left: _Product, right: _Product | None) -> _Product | None:
    if right is None:
        return None
    if not left.scale or not right.scale:
        return _Product(0.0, {})
    factors = dict(left.factors)
    for base, exponent in right.factors.items():
        factors[base] = factors.get(base, 0.0) + exponent
    return _checked(left.scale * right.scale, factors)


def _raised(product: _Product, exponent: float) -> _Product | None:
    try:
        scale = math.pow(product.scale, exponent)
    except (OverflowError, ValueError):
        return None
    return _checked(scale, {base: p * exponent for base, p in product.factors.items()})


def _checked(scale: float, factors: Factors) -> _Product | None:
    """None where merging would leave the range in which floats keep the value and the sign."""
    if not _in_range(scale) or any(abs(p) > _LARGEST_EXPONENT for p in factors.values()):
        return None
    return _Product(scale, {base: exponent for base, exponent in factors.items() if exponent})


def _cube_root(product: _Product) -> _Product | None:
    if any(exponent % 3 for exponent in product.factors.values()):
        return None
    return _checked(math.cbrt(product.scale), {b: p / 3 for b, p in product.factors.items()})


def _without_cubed_roots(factors: Factors) -> Factors:
    merged: Factors = {}
    for base, exponent in factors.items():
        if base.op == "cbrt" and exponent % 3 == 0:
            base, exponent = base.args[0], exponent / 3
        merged[base] = merged.get(base, 0.0) + exponent
    return {base: exponent for base, exponent in merged.items() if exponent}


def _as_sum(product: _Product) -> _Sum:
    return {frozenset(product.factors.items()): product} if product.scale else {}


def _plus(left: _Sum, right: _Sum, weight: float) -> _Sum:
    terms = dict(left)
    for monomial, term in right.items():
        before = terms[monomial].scale if monomial in terms else 0.0
        terms[monomial] = _Product(before + weight * term.scale, term.factors)
    return {monomial: term for monomial, term in terms.items() if term.scale}


def _magnitude(expr: Expr) -> Expr:
    return expr if expr.op in _NEVER_NEGATIVE else apply("abs", expr)


def _power_of(base: Expr, exponent: float) -> Expr:
    if exponent == 1:
        return base
    if base.op == "abs" and exponent % 2 == 0:
        base = base.args[0]
    return apply(_POWER_OPS[exponent], base) if exponent in _POWER_OPS else power(base, exponent)


def _multiplied(factors: list[Expr]) -> Expr:
    return reduce(partial(apply, "mul"), factors)
