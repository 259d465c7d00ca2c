"""Naive NumPy versions of expansion, screening and subset search. Nothing here uses the engine."""

import itertools
import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from scipy.spatial import KDTree

from formulas import BINARY, UNARY
from hisisso.estimation.guard import boxes_of

PIVOT_FLOOR = 1e-10
DATA_ROUNDING = 2e-7

FUNCTIONS = UNARY | BINARY
DEFAULT = "add sub mul div abs_diff inv square cube sqrt cbrt exp neg_exp log"
EVERY = DEFAULT + " abs sixth sin cos tan tanh cauchy log_abs"
SUMS = ("add", "sub", "abs_diff")
WAVES = ("sin", "cos", "tan")
POWERS = {"inv": -1, "square": 2, "cube": 3, "sixth": 6, "abs": 1}
POWERS |= {"sqrt": Fraction(1, 2), "cbrt": Fraction(1, 3)}


@dataclass(frozen=True)
class Rows:
    """How the rows are fitted."""

    count: int
    tasks: np.ndarray | None = None
    weights: np.ndarray | None = None
    intercept: bool = True
    log_link: bool = False

    def masks(self):
        tasks = np.zeros(self.count) if self.tasks is None else self.tasks
        return [tasks == task for task in np.unique(tasks)]

    def centred(self, values):
        """Along the last axis: less each task's weighted mean, times the roots of the weights."""
        weights = np.ones(self.count) if self.weights is None else self.weights
        out = np.array(values, dtype=float)
        for mask in self.masks() * 2 if self.intercept else ():
            out[..., mask] -= (out[..., mask] @ weights[mask] / weights[mask].sum())[..., None]
        return out * np.sqrt(weights / weights.max())

    def standardised(self, values):
        """Descriptors through the link, of unit length in each task, or zero where constant."""
        values = np.log(np.abs(values)) if self.log_link else np.asarray(values)
        out = self.centred(values)
        for mask in self.masks():
            size = np.abs(values[..., mask]).max(axis=-1, keepdims=True) + self.log_link
            varies = np.ptp(values[..., mask], axis=-1, keepdims=True) > 1e-12 * size
            out[..., mask] = unit_length(out[..., mask]) * (varies | (not self.intercept))
        return out


def unit_length(vectors):
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)


@dataclass(frozen=True, eq=False)
class Term:
    """An expression. `snapped` is its values with differences at rounding level set to zero."""

    text: str
    values: np.ndarray
    snapped: np.ndarray
    unit: tuple
    op: str = "column"
    args: tuple = ()
    rung: int = 0
    complexity: int = 0
    leaves: int = 1

    def reach(self, box):
        """Its least and greatest value on the box, by dense samples of each operator's operands."""
        if not self.args:
            return box[int(self.text[1:])]
        ends = np.array([arg.reach(box) for arg in self.args])
        low, high = ends[-1]
        at_zero = self.op in ("div", "inv", "log", "log_abs") and low <= 0 <= high
        branches = np.floor(ends[0] / np.pi + 0.5)
        if not np.isfinite(ends).all() or at_zero or (self.op == "tan" and np.ptp(branches)):
            return np.full(2, np.nan)
        axes = [
            np.append(np.linspace(a, b, 999 if self.op in WAVES else 2), np.clip(0, a, b))
            for a, b in ends
        ]
        with np.errstate(all="ignore"):
            values = FUNCTIONS[self.op](*np.meshgrid(*axes))
        overlap = self.op == "abs_diff" and ends[:, 0].max() <= ends[:, 1].min()
        return np.array([0 if overlap else values.min(), values.max()])

    def is_tame(self, box, excess):
        """Whether its reach passes its values by at most so many of their ranges."""
        low, high = self.reach(box)
        room = excess * np.ptp(self.values)
        return bool(self.values.min() - room <= low and high <= self.values.max() + room)


@dataclass(frozen=True)
class Grammar:
    """`operators` has a string of names per rung, and `units` a tuple of exponents per feature."""

    operators: list = field(default_factory=list)
    units: list | None = None
    max_complexity: int = 99
    max_leaves: int = 99
    functions_take_units: bool = False
    ban_nesting: bool = False
    positive_roots: bool = False
    min_magnitude: float = 0.0
    max_magnitude: float = math.inf
    build_on_out_of_bounds: bool = True
    constant_operands: bool = False
    ban_self_products: bool = False


def enumerate_terms(features, grammar, rows):
    """Every expression that may be selected. Columns of `features` past the rows are candidates."""

    def in_bounds(term):
        size = np.abs(term.values[: rows.count]).max()
        return grammar.min_magnitude <= size <= grammar.max_magnitude

    units = grammar.units or [()] * len(features)
    found = [Term(f"x{i}", x, x, units[i]) for i, x in enumerate(features)]
    box = boxes_of(features[:, : rows.count], features[:, rows.count :])[0]
    terms, seen = [], set()
    for rung in range(len(grammar.operators) + 1):
        if rung:
            with np.errstate(all="ignore"):
                found = [_build(*step, grammar) for step in _steps(terms, grammar, rung)]
        spared = grammar.constant_operands and not rung
        found = [term for term in found if term and (spared or _varies(term, rows.count))]
        last = rung == len(grammar.operators)  # There, a form without a pole is the one to keep.
        for term in sorted(
            found, key=lambda term: (term.complexity, last and np.isnan(term.reach(box)).any())
        ):
            mantissas, exponents = np.frexp(term.values * 1.2345)
            key = term.unit, (mantissas.round(9) + 0.0).tobytes(), exponents.tobytes()
            if key not in seen and (grammar.build_on_out_of_bounds or in_bounds(term)):
                seen.add(key)
                terms.append(term)
    terms = [term for term in terms if _varies(term, rows.count)]
    return [t for t in terms if in_bounds(t) and (not rows.log_link or t.snapped.min() > 0)]


def _steps(terms, grammar, rung):
    names = grammar.operators[rung - 1].split()
    for op in (op for op in EVERY.split() if op in names):
        choose = itertools.permutations if op in ("sub", "div") else itertools.combinations
        for args in choose(terms, 1 + (op in BINARY)):
            if (
                max(arg.rung for arg in args) == rung - 1
                and sum(arg.complexity for arg in args) < grammar.max_complexity
                and sum(arg.leaves for arg in args) <= grammar.max_leaves
                and not (grammar.ban_nesting and _banned(op, args, grammar, rung))
                and not (grammar.positive_roots and _root_refused(op, args[0].values.min()))
                and not (grammar.ban_self_products and _is_self_product(op, args))
            ):
                yield op, args


def _is_self_product(op, args):
    def base(term):
        return base(term.args[0]) if term.op in POWERS and term.op != "abs" else term

    return op in ("mul", "div") and base(args[0]) is base(args[1])


def _root_refused(op, least):
    return (op == "sqrt" and least <= 0) or (op == "cbrt" and least < 0)


def _banned(op, args, grammar, rung):
    if op == "div":
        cancels = args[0].op == "mul" and args[1] in args[0].args
        spared = rung == len(grammar.operators) or "mul" not in grammar.operators[rung - 1]
        return cancels or ("div" in (args[0].op, args[1].op) and not spared)
    pair = {op, args[0].op}
    return pair <= {"exp", "neg_exp", "log"} or pair in ({"square", "sqrt"}, {"cube", "cbrt"})


def _unit(op, args, grammar):
    first, last = args[0].unit, args[-1].unit
    if op in SUMS:
        return first if first == last else None
    if op in ("mul", "div"):
        return tuple(a + (b if op == "mul" else -b) for a, b in zip(first, last, strict=True))
    if op in POWERS:
        return tuple(exponent * POWERS[op] for exponent in first)
    return (0,) * len(first) if grammar.functions_take_units or not any(first) else None


def _build(op, args, grammar):
    unit = _unit(op, args, grammar)
    if unit is None or (op in WAVES and np.abs(args[0].values).max() > 1e6):
        return None
    values = FUNCTIONS[op](*(arg.values for arg in args))
    snapped = FUNCTIONS[op](*(arg.snapped for arg in args))
    if not np.isfinite(values + snapped).all():
        return None
    floor = 1e-150
    if op in SUMS:
        floor = np.maximum(DATA_ROUNDING * np.abs(args[0].values), floor)
    elif op in ("log", "log_abs", *WAVES):
        floor = DATA_ROUNDING * (np.abs(values).max().clip(max=1) if op in WAVES else 1)
    return Term(
        text=f"{op}({', '.join(arg.text for arg in args)})",
        values=values,
        snapped=np.where((np.abs(values) <= floor) | (snapped == 0), 0, values),
        unit=unit,
        op=op,
        args=args,
        rung=1 + max(arg.rung for arg in args),
        complexity=1 + sum(arg.complexity for arg in args),
        leaves=sum(arg.leaves for arg in args),
    )


def _varies(term, count):
    values = term.values[:count]
    size = np.abs(values).max()
    return 1e-150 <= size <= 1e150 and np.ptp(values) > 1e-10 * size and term.snapped[:count].any()


def nearest(descriptors, among):
    """Each descriptor's distance, up to sign, to the nearest of `among`, and that one's index."""
    probes = np.random.default_rng(0).normal(size=(among.shape[1], 4))
    signed = np.vstack([among, -among])
    _, index = KDTree(signed @ probes).query(descriptors @ probes)
    return np.linalg.norm(descriptors - signed[index], axis=1), index % len(among)


def correlation_losses(descriptors, residuals, rows):
    """One less the largest squared correlation. Tasks count by their share of each residual."""
    residuals = unit_length(rows.centred(residuals))
    scores = sum((descriptors[:, m] @ residuals[:, m].T) ** 2 for m in rows.masks())
    return 1 - scores.max(axis=1)


def addition_losses(descriptors, terms, y, rows):
    """The squared error of `terms` with each descriptor added, over that of `terms` alone."""
    before, after = 0.0, np.zeros(len(descriptors))
    for mask in rows.masks():
        design = terms[:, mask].T
        projector = np.linalg.pinv(design, 1e-7)
        both = np.vstack([rows.centred(y)[mask], descriptors[:, mask]]).T
        residual, *rest = (both - design @ (projector @ both)).T
        rest = np.array(rest)
        rest = unit_length(rest) * ((rest**2).sum(axis=1, keepdims=True) >= PIVOT_FLOOR)
        before += residual @ residual
        after += ((residual - (rest @ residual)[:, None] * rest) ** 2).sum(axis=1)
    return after / before


def subset_losses(descriptors, y, dimension, rows):
    """Every independent subset, its members in descending order, with its relative RMSE."""
    subsets = itertools.combinations(reversed(range(len(descriptors))), dimension)
    subsets = np.array(list(subsets), dtype=int).reshape(-1, dimension)
    y = unit_length(rows.centred(y))
    errors, used = np.zeros(len(subsets)), np.zeros(subsets.shape, dtype=bool)
    for mask in rows.masks():
        basis = []
        for k, members in enumerate(subsets.T):
            rest = _outside(basis, descriptors[:, mask][members])
            independent = (rest**2).sum(axis=1) >= PIVOT_FLOOR
            basis.append(unit_length(rest) * independent[:, None])
            used[:, k] |= independent
        errors += (_outside(basis, y[mask]) ** 2).sum(axis=1)
    keep = used.all(axis=1)
    return dict(zip(map(tuple, subsets[keep].tolist()), np.sqrt(errors[keep]), strict=True))


def _outside(basis, vectors):
    for q in basis * 2:
        vectors = vectors - (vectors * q).sum(axis=1, keepdims=True) * q
    return vectors


def least_squares(descriptors, y, rows):
    """The residuals of y on raw descriptors by NumPy's solver, task by task."""
    design = np.log(descriptors) if rows.log_link else np.asarray(descriptors)
    design = unit_length(np.vstack([design, np.ones((int(rows.intercept), rows.count))])).T
    root = np.ones(rows.count) if rows.weights is None else np.sqrt(rows.weights)
    residuals = np.empty(rows.count)
    for m in rows.masks():
        slopes = np.linalg.lstsq(design[m] * root[m, None], (y * root)[m], rcond=None)[0]
        residuals[m] = y[m] - design[m] @ slopes
    return residuals


def classic_sisso(terms, y, rows, dimension, n_select, n_residuals, screened=lambda r: r):
    """The published method on enumerated terms: each dimension's relative RMSEs, the best first."""
    values = np.array([term.values[: rows.count] for term in terms])
    descriptors = rows.standardised(values)
    centred = replace(rows, intercept=True)
    candidates = centred.standardised(values)
    chosen, best, result = [], [()], []
    for size in range(1, dimension + 1):
        residuals = [least_squares(values[[chosen[k] for k in s]], y, rows) for s in best]
        order = np.argsort(correlation_losses(candidates, list(map(screened, residuals)), centred))
        for index in order:
            if len(chosen) == size * n_select:
                break
            if not chosen or nearest(candidates[[index]], candidates[chosen])[0] > 1e-7:
                chosen.append(index)
        losses = subset_losses(descriptors[chosen], y, size, rows)
        best = sorted(losses, key=losses.get)[:n_residuals]
        result.append(sorted(losses.values()))
    return result
