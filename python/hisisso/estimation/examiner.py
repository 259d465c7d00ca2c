"""Gives a fitted model its `Trust`, from the rows that it was fitted to."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..chemistry.compositions import compositions_of
from ..model import Model
from ..model.calibration import linked
from ..model.constants import fitted_constants
from ..model.exports.text import rounded
from ..model.graph import Expr, Program
from ..model.inputs import read_columns
from ..model.measured import Measured
from ..model.trust import Trust
from ..tables.columns import Array
from .guard import Guard, knee_of
from .problem import Problem
from .scores import rms

# Digits and standard errors are worked out on at most this many rows.
_MOST_ROWS = 20_000
# Printing may move a prediction by this share of the error, or by that share of its size.
_HUNDREDTH, _EXACT = 0.01, 1e-10
# A combination of constants is not determined if it moves the predictions this much less.
_UNDETERMINED = 1e-8


class Examiner:
    """If `relative`, the fit has made relative errors small. A power law always has."""

    def __init__(self, problem: Problem, relative: bool = False) -> None:
        self._problem, self._relative, self._guard = problem, relative, Guard(problem, relative)
        step = math.ceil(len(problem.y) / _MOST_ROWS)
        self._some = problem.take(np.arange(0, len(problem.y), step)) if step > 1 else problem

    def knee(self, model: Model) -> float | None:
        """So far below the target that asinh is the logarithm, for a power law."""
        y = self._problem.y
        if model.link == "log":
            return float(y.min()) * 1e-100
        return knee_of(y) if self._relative else None

    def ranges(self, leaves: Iterable[Expr]) -> Trust:
        """What these columns alone say."""
        numeric = list({leaf.name: leaf for leaf in leaves if not leaf.coding.categories}.values())
        seen, widened = self._guard.spans(numeric)
        known = replace(self._known, ranges=seen, widened=widened)
        if self._problem.classes or self._problem.task_units:
            return known
        y = self._problem.y
        return replace(known, limits=self._guard.limits, targets=(float(y.min()), float(y.max())))

    @cached_property
    def _known(self) -> Trust:
        table, rows, source = self._problem.table, self._problem.rows, self._problem.composition
        return Trust(
            ranges={},
            widened={},
            elements=frozenset(compositions_of(table, source, rows).counts(rows) if source else ()),
            measured=Measured.of(table, np.unique(rows), self._problem.inputs, source),
        )

    def examined(self, model: Model) -> Model:
        """The model with its ranges, proof, digits and standard errors."""
        fit, trust = _Fit(model, self._some, self.knee(model)), self.ranges(model.leaves)
        if model.classifies:
            return model.with_trust(replace(trust, digits=fit.digits()))
        scale = math.sqrt(len(self._some.y) / len(self._problem.y))
        trust = replace(
            trust,
            digits=fit.digits(),
            proved=self._guard.proves(model),
            standard_errors={c.value: scale * e for c, e in fit.standard_errors().items()},
        )
        return model.with_trust(trust)


class _Fit:
    """A model on its training samples, on the scale on which its errors count."""

    def __init__(self, model: Model, problem: Problem, knee: float | None) -> None:
        self._model, self._problem, self._knee = model, problem, knee
        self._program = Program(model.expressions)
        self._columns = read_columns(problem.table, model.leaves, problem.rows)
        codes = problem.task_codes
        self._heads = np.zeros(len(problem.y), np.intp) if codes is None else codes
        self._values = self._evaluate()
        self._errors = np.ones(1) if model.classifies else self._head_errors()

    def digits(self) -> int:
        """A classifier's error counts as the margin of its scores, which is 1."""
        program, exact = self._program, self._program.values.copy()
        numbers = {at: expr for expr, at in program.position.items() if expr.op == "constant"}
        errors = self._errors if self._model.classifies else self._errors[self._heads]
        allowed = np.fmax(_HUNDREDTH * errors, _EXACT * np.abs(self._values).max())
        for digits in range(1, 18):
            program.values[list(numbers)] = [rounded(expr, digits) for expr in numbers.values()]
            if (np.abs(self._evaluate() - self._values) <= allowed).all():
                break
        program.values[:] = exact
        return digits

    def standard_errors(self) -> dict[Expr, float]:
        """Those of least squares, with the formula linearised in its constants."""
        if self._model.heads is None:
            return self._standard_errors()
        parts = (
            _Fit(
                self._model.head(head),
                replace(self._problem.take(rows), task_codes=None),
                self._knee,
            )
            for head in np.unique(self._heads)
            for rows in [np.flatnonzero(self._heads == head)]
        )
        return {number: error for part in parts for number, error in part.standard_errors().items()}

    def _standard_errors(self) -> dict[Expr, float]:
        numbers, rows = fitted_constants(self._model), len(self._values)
        if not numbers or not np.isfinite(self._values).all():
            return {}
        places = [self._program.position[number] for number in numbers]
        slopes = self._program.gradient(self._columns, rows, places) * np.sqrt(self._problem.shares)
        if self._knee:
            slopes /= self._knee * np.cosh(self._values)
        spreads, rank = inverse_spreads(slopes)
        if rows <= rank:
            return dict.fromkeys(numbers, math.inf)
        noise = float(self._errors[0]) / math.sqrt(rows - rank)
        errors = [noise * each if math.isfinite(each) else each for each in spreads.tolist()]
        return dict(zip(numbers, errors, strict=True))

    def _evaluate(self) -> Array:
        values = self._program.evaluate(self._columns, len(self._heads))
        if self._model.classifies:
            return values
        return linked(values[self._heads, np.arange(len(self._heads))], self._knee)

    def _head_errors(self) -> Array:
        misses, shares = self._values - linked(self._problem.y, self._knee), self._problem.shares
        own = [self._heads == head for head in range(self._heads.max() + 1)]
        return np.array(
            [
                rms(misses[rows], shares[rows] / shares[rows].sum()) if rows.any() else 0
                for rows in own
            ]
        )


def inverse_spreads(slopes: Array) -> tuple[Array, int]:
    """For derivatives by each constant, how far a miss of size 1 moves each; and their rank."""
    slopes = np.where(np.isfinite(slopes), slopes, 0.0)
    sizes = np.abs(slopes).max(axis=1).clip(1e-300)
    square = np.linalg.qr((slopes / sizes[:, None]).T, mode="r")
    _, strengths, directions = np.linalg.svd(square)
    rank = int((strengths > _UNDETERMINED * strengths[0]).sum())
    with np.errstate(over="ignore"):
        spreads = np.linalg.norm(directions[:rank] / strengths[:rank, None], axis=0) / sizes
    return np.where(np.linalg.norm(directions[rank:], axis=0) > 1e-4, np.inf, spreads), rank
