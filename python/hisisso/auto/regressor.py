"""The automatic estimator."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .. import _defaults
from .._parameters import one_of, operator_codes, real, whole
from ..assessment import Assessment
from ..errors import InputError
from ..estimation.base import SymbolicRegressor
from ..estimation.constraints import Constraints, constraints_of
from ..estimation.folds import Split, folds
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..growth.ground import Language
from ..growth.search import Loss, planned_seconds
from ..model import Model
from ..model.conversions import is_fitted
from ..running.context import Context
from ..running.pool import Outcome, Pool
from ..running.resources import Resources
from .offer import FoldFronts, Offer
from .searches import GrowthTask, fronts_of
from .start import fitted_start, operators_of

OPERATORS = "add sub mul div square cube sqrt pow exp log tanh abs"
# Unless operators are named, these are used where they are far better on held-out rows.
IN_RESERVE = "sin cos"
MAX_SIZE, MAX_EFFORT = 500, 10_000
# The most test rows that count in a fold, and about the most sizes that a summary shows.
TESTED_ROWS, SUMMARY_ROWS = 4000, 10


@dataclass(frozen=True)
class AutoStats:
    """The folds that were finished, and the time."""

    folds: int
    seconds: float


@dataclass(eq=False, repr=False)
class AutoRegressor(SymbolicRegressor):
    """Finds a short formula without settings, and chooses its size on held-out rows.

    A formula is grown by screening at each of its nodes, with all constants tuned together.
    Constants carry units, so exp(-c/T) and T - c are found from a column in kelvin. The whole
    search is repeated in five folds, which gives every size its test error.

    Parameters
    ----------
    effort : float
        The work, in multiples of the default. The answer depends on neither threads nor the clock.
    max_size : int
        The most operators that a reader sees, those of the outer sum too.
    operators : list of str, str or None
        By default ``add sub mul div square cube sqrt pow exp log tanh abs``, where `pow` has a
        fitted exponent, and ``sin cos`` if the data clearly call for them. Any of
        `SISSORegressor`'s may be named. Constant factors and shifts are always allowed.
    loss : "auto", "absolute", "relative" or "robust"
        Which errors are made small. "auto" takes relative ones if the target spans decades and
        its scatter grows with it. "robust" lets rows far from the formula count little.
    start : str, FormulaRegressor or None
        A formula that you know, which the search improves on and the verdict compares with. Give a
        `FormulaRegressor` if it has constants to fit.
    constraints : Constraints, dict of its settings, or None
        Limits on the columns, bounds on the prediction, and the signs of its slopes.
    composition : str or None
        A column of chemical formulas, or the name of the labels that hold them. Statistics of the
        elements' properties join the features, and equal compositions share a fold. It needs the
        `composition` extra.
    elements : DataFrame or None
        Your own properties in place of pymatgen's: a row for each symbol, and units in the headers.
    features, units, target_unit, gaps, n_jobs, verbose
        As for `SISSORegressor`.
    resources : Resources or None
        Its checkpoint keeps each finished fold, and its executor runs them.
    random_state : int, RandomState or None

    Attributes
    ----------
    model_ : Model
        The best validated formula; a constant, of dimension 0, if nothing beats chance.
    models_ : DataFrame
        The front, the smallest first: size, train_rmse, test_rmse, test_se, proved, formula and
        model. After Ctrl-C it holds what the finished folds found.
    test_rmse_ : float
        The error to expect on new rows.
    assessment_ : Assessment
        The verdict, beside the mean, a linear model and a forest on the same folds. Print it.
    proved_ : bool
        Whether `model_` is proved defined and bounded on the training ranges and the candidates.
    loss_ : str
        The loss that was used.
    stats_ : AutoStats
    """

    effort: float = _defaults.EFFORT
    _: KW_ONLY
    max_size: int = _defaults.AUTO_SIZE
    operators: str | Sequence[str] | None = None
    loss: Loss = "auto"
    start: Any = None
    constraints: Constraints | Mapping[str, Any] | None = None
    composition: str | None = None
    elements: Any = None
    features: Sequence[str] | None = None
    units: Literal["headers"] | Mapping[str, Any] | None = "headers"
    target_unit: str | None = None
    gaps: Literal["refuse", "drop", "fill"] = "refuse"
    resources: Resources | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False

    def supports(self) -> Support:
        return Support(threads=False, validates_itself=True)

    def intake(self) -> Intake:
        table = Intake(self.features, self.units, self.target_unit, gaps=self.gaps)
        return replace(table, composition=self.composition, elements=self.elements)

    def is_relative(self) -> bool:
        return self.loss_ == "relative"

    def summary(self) -> pd.DataFrame:
        table = self.marked("size", "train_rmse", "test_rmse", "test_se", "proved", "")
        step = math.ceil(len(table) / SUMMARY_ROWS)
        return table[(np.arange(len(table)) % step == 0) | (table[""] != "")]

    def predict_interval(self, X: Any, coverage: float | None = None) -> pd.DataFrame:
        """`predicted`, `lower` and `upper` for each row of X, as `Model.predict_interval` gives."""
        table = self.table_of(X)
        return self.model_.predict_interval(table, coverage)

    def solve(self, problem: Problem, context: Context) -> None:
        started = time.perf_counter()
        context = context.narrowed(self.n_jobs, self.resources, self.verbose, self.random_state)
        problem, seed = _prepared(problem), int(check_random_state(context.seed).randint(2**30))
        count = min(_defaults.FOLDS, len(problem.y))
        splits = folds(problem, count, seed, "The folds", at_most=True)
        whole, tests = self._task(problem, seed), {}
        context.expect(planned_seconds(len(problem.y), whole.effort, len(splits), context.threads))
        for k, (train, test) in enumerate(splits, 1):
            own = problem.take(train).refilled()
            task = replace(
                whole,
                name=f"fold-{k}",
                description=f"fold {k}",
                problem=own,
                seed=seed + k,
                start=self._start(own),
            )
            tests[task] = train, test[:TESTED_ROWS]
        pool = Pool(context, len(tests) + 1, context.checkpoint(self, problem, splits, seed))
        try:
            pool.run(list(tests))
            pool.run([replace(whole, earlier=[pool.outcomes[task.name] for task in tests])])
        finally:
            if done := {task: split for task, split in tests.items() if task.name in pool.outcomes}:
                self._keep(whole, done, pool.outcomes, context.threads)
                self.stats_ = AutoStats(len(done), time.perf_counter() - started)

    def _task(self, problem: Problem, seed: int) -> GrowthTask:
        one_of("loss", self.loss, get_args(Loss))
        if not (effort := real("effort", self.effort, 0, MAX_EFFORT)):
            raise InputError("effort must be above 0.")
        given, start = self.operators is not None, self._start(problem)
        codes = {*operator_codes(self.operators if given else OPERATORS, also=("pow",))}
        codes |= operators_of(start) if start else set()
        language = Language(
            tuple(sorted(codes)),
            ()
            if given
            else tuple(code for code in operator_codes(IN_RESERVE) if code not in codes),
            whole("max_size", self.max_size, 1, MAX_SIZE),
            constraints_of(self.constraints).checked(problem),
        )
        return GrowthTask(
            "all-rows",
            "the search on all rows",
            self,
            problem,
            language,
            self.loss,
            effort,
            seed,
            start,
        )

    def _start(self, problem: Problem) -> Model | None:
        return None if self.start is None else fitted_start(self.start, problem, self.intake())

    def _keep(
        self,
        whole: GrowthTask,
        done: Mapping[GrowthTask, Split],
        outcomes: Mapping[str, Outcome],
        threads: int,
    ) -> None:
        # After Ctrl-C, the finished folds' formulas are only tuned on all rows.
        hurried = replace(whole, effort=0.0, earlier=[outcomes[task.name] for task in done])
        outcome, problem = outcomes.get(whole.name) or hurried.run(Context()), whole.problem
        folds = [
            FoldFronts(fronts_of(outcomes[task.name]), task.problem, split)
            for task, split in done.items()
        ]
        offer = Offer(fronts_of(outcome), folds, problem, whole.language, self.loss == "robust")
        self.models_ = offer.table()
        self.model_, self.test_rmse_ = self.models_.loc[offer.chosen, ["model", "test_rmse"]]
        self.loss_ = self.loss
        if self.loss == "auto":
            self.loss_ = "relative" if offer.relative else "absolute"
        starts = [
            problem.take(b).predictions(task.start) for task, (_, b) in done.items() if task.start
        ]
        self.assessment_ = Assessment(
            self.model_,
            offer.held_out(),
            repr(self),
            threads,
            front=self.models_,
            start=np.concatenate(starts) if starts else None,
        )


def _prepared(problem: Problem) -> Problem:
    """Rounding steers the search, so a repeated row becomes exactly a heavier one. And since fitted
    constants carry units, nothing need be built on a constant column."""
    kept = [not expr.complexity or is_fitted(expr) for expr in problem.primaries]
    return problem.merged().keeping(np.array(kept))
