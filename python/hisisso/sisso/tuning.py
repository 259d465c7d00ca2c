"""Parametric operators: a finished search's models, improved by constants inside their terms.

Tuning every expression of the space would cost far more than screening it. So each dimension tunes
the plain finalists, and the best tuned model so far with one further term. That term is a column,
one of the expressions that correlate best with the model's residual, or a named operator on a
column or on an operand of those. Then the leader's terms are offered the same replacements, for as
long as that helps.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._engine import OPERATORS
from ..estimation.rounding import EXACT
from ..model.graph import Expr, Program, apply, column, constant, evaluate, substitute
from ..tables.columns import Array
from .least_squares import Fitted, LeastSquares
from .openings import STARTS, Opener, closed, idle_values
from .search import Subset
from .space import Translator, samples_of

# The most expressions that one screening offers for tuning.
OFFERED = 30
# The most rounds of replacement, and the share of the error that one must remove.
ROUNDS, GAIN = 5, 1e-3


class Tuned(NamedTuple):
    """Descriptors by their plain forms, in which a column is named by its primary's place."""

    loss: float
    terms: dict[Expr, Expr]


class Tuner:
    def __init__(self, regression: LeastSquares) -> None:
        self._regression, self._search = regression, regression.search
        problem, settings = self._search.problem, self._search.settings
        self._places = [column(str(i), e.unit) for i, e in enumerate(problem.primaries)]
        self._columns = {str(i): values for i, values in enumerate(problem.values)}
        self._expression = Translator(self._search.space.recipe, self._places)
        self._opener = Opener(settings.tuned_operators, self._values)
        self._samples = samples_of(self._search.spec, log_link=False)
        named = settings.tuned_operators if settings.operators else ()
        self._unary = [op for op in named if OPERATORS[op].arity == 1]

    def tabulate(self, finished: list[list[Subset]]) -> pd.DataFrame:
        """The `models_` table, which ends with the first dimension that is exact."""
        rows: list[Fitted] = []
        leader, ranking = Tuned(1.0, {}), self._search.settings.ranking
        for dimension, finalists in enumerate(finished, 1):
            self._search.dimension = dimension
            best = self._best(leader, finalists)[: ranking.n_models]
            leader = best[0]
            rows += self._regression.ranked([self._fitted(self._pruned(t)) for t in best])
            if leader.loss <= EXACT:
                break
        return self._regression.table(rows)

    def _best(self, shorter: Tuned, finalists: list[Subset]) -> list[Tuned]:
        found = list(self._extended(shorter.terms))
        for subset in finalists:
            plain = [self._expression(recipe) for recipe in subset.terms.values()]
            found.append(Tuned(subset.loss, {term: term for term in plain}))
            found.append(self._tuned({term: self._opener.opened(term, None) for term in plain}))
        found = self._ranked(found)
        for _ in range(ROUNDS if shorter.terms else 0):
            loss, terms = found[0]
            for dropped in terms if loss > EXACT else ():
                found += self._extended({p: term for p, term in terms.items() if p is not dropped})
            found = self._ranked(found)
            if found[0].loss >= (1 - GAIN) * loss:
                break
        return found

    def _ranked(self, found: list[Tuned]) -> list[Tuned]:
        """The best of each plain form. Among exact fits that is the simplest."""

        def order(tuned: Tuned) -> tuple[float, int]:
            return max(tuned.loss, EXACT), sum(term.complexity for term in tuned.terms.values())

        best: dict[frozenset[Expr], Tuned] = {}
        for tuned in sorted(found, key=order):
            if math.isfinite(tuned.loss):
                best.setdefault(frozenset(tuned.terms), tuned)
        return list(best.values())

    def _extended(self, terms: dict[Expr, Expr]) -> Iterator[Tuned]:
        residuals = self._regression.fit_of(self._descriptors(terms)).residuals
        count = min(OFFERED, self._search.settings.n_select[self._search.dimension - 1])
        recipes = self._regression.explaining(residuals[None], count, {}).values()
        screened = [self._expression(recipe) for recipe in recipes]
        operands = [*self._places, *(arg for expr in screened for arg in expr.args)]
        applied = [apply(op, operand) for op in self._unary for operand in operands]
        for plain in dict.fromkeys([*self._places, *screened, *applied]):
            self._search.report("tuning")
            for start in () if plain in terms else STARTS if self._opener.opens(plain) else (None,):
                yield self._tuned(terms | {plain: self._opener.opened(plain, start)})

    def _pruned(self, tuned: Tuned) -> Tuned:
        """With those constants idle that gain nothing but rounding."""
        allowed = max(tuned.loss * (1 + EXACT), min(2 * tuned.loss + EXACT**2, EXACT))
        for leaf, value in idle_values(tuned.terms.values()).items():
            trial = self._tuned(_with_values(tuned.terms, {leaf: value}), fixed=True)
            tuned = trial if trial.loss <= allowed else tuned
        return tuned

    def _tuned(self, terms: dict[Expr, Expr], fixed: bool = False) -> Tuned:
        log_link = self._search.settings.log_link
        linked = [apply("log", term) if log_link else term for term in terms.values()]
        program = Program(linked)
        constants = [node for node in program.position if node.op == "constant" and not fixed]
        loss, values = self._samples.tune(
            *program.arrays,
            [self._columns[name] for name in program.column_position],
            [program.position[term] for term in linked],
            [program.position[leaf] for leaf in constants],
            self._regression.target,
        )
        tuned = _with_values(terms, dict(zip(constants, values, strict=True)))
        return Tuned(loss if math.isfinite(loss) and self._is_usable(tuned) else math.inf, tuned)

    def _is_usable(self, terms: dict[Expr, Expr]) -> bool:
        """Whether the descriptors are defined on the candidates too."""
        problem = self._search.problem
        if problem.candidates is None:
            return True
        values = problem.on_candidates(self._descriptors(terms))
        return bool((values > 0 if self._search.settings.log_link else np.isfinite(values)).all())

    def _descriptors(self, terms: dict[Expr, Expr]) -> list[Expr]:
        primaries = dict(zip(self._places, self._search.problem.primaries, strict=True))
        return substitute([closed(term) for term in terms.values()], primaries)

    def _fitted(self, tuned: Tuned) -> Fitted:
        descriptors = self._descriptors(tuned.terms)
        return Fitted(tuned.loss, descriptors, self._regression.fit_of(descriptors))

    def _values(self, expr: Expr) -> Array:
        return np.asarray(evaluate([expr], self._columns)[0])


def _with_values(terms: dict[Expr, Expr], values: dict[Expr, float]) -> dict[Expr, Expr]:
    new = {leaf: constant(value, leaf.unit, leaf.name) for leaf, value in values.items()}
    return dict(zip(terms, substitute(list(terms.values()), new), strict=True))
