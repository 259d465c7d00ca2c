"""The ensemble estimator."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, check_random_state

from .._defaults import COVERAGE
from .._parameters import real, whole
from ..candidates.domain import Domain
from ..errors import InputError
from ..estimation.base import Estimator, SymbolicRegressor
from ..estimation.examiner import Examiner
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT
from ..model import Ensemble
from ..model.calibration import Calibration, checked_coverage, linked, ordered_scores, unlinked
from ..model.ensemble import consensus
from ..model.graph import columns_of
from ..running.context import Context
from ..running.pool import Pool
from ..sisso import SISSORegressor
from ..tables.columns import Array
from .members import Member, held_out_samples, kept_features

MAX_MEMBERS = 10_000
# Dropping features may multiply the training error by this much.
_TOLERATED = 1.5
# Members can agree and all be wrong, so this share of the typical error is added to their spread.
_FLOOR = 0.5


@dataclass(eq=False, repr=False)
class EnsembleRegressor(RegressorMixin, Estimator):
    """Formulas fitted to resampled rows and features, which give predictions with intervals.

    The prediction is the members' median, so a few that explode or are undefined on a row do not
    move it. An interval widens with their disagreement, and is scaled to hold the stated share of
    the training rows when each is predicted only by members that never saw it. That share carries
    over to new rows of the same kind, on average; it is no promise for rows outside `domain_`.
    Power laws get their intervals in log space.

    Parameters
    ----------
    estimator : hisisso regressor or None
        What each member fits, a hierarchy with transfers included. By default ``SISSORegressor()``.
    n_members : int
        The number of members. Each costs one fit, and one more gives `model_`.
    coverage : float
        The share of true values that intervals should hold.
    n_folds : int
        Each member leaves out one of this many shuffled folds.
    drop_features : float
        The chance that a member goes without a feature. One whose training error is then over 1.5
        times that of `model_` gets its features back. An estimator with a typed formula keeps all.
    random_state : int, RandomState or None
        Seeds the resampling, and any inner estimator that has no seed of its own.
    n_jobs : int or None
        The threads that all fits share; by default all cores. The answer does not depend on it.
    verbose : bool
        Show one progress bar for all fits, as a verbose estimator does too.

    Attributes
    ----------
    model_ : Model
        The one formula to read, save and publish: the estimator's own on all rows and features.
        Its values are close to those of `predict`, but not the same.
    estimator_ : regressor
        The fitted estimator that found `model_`.
    members_ : tuple of Model
        Each member's formula.
    offered_ : DataFrame
        Which features each member could use.
    held_out_ : DataFrame
        Each training row's `actual` value, and that `predicted` by the members without it.
    domain_ : Domain
        Where the training rows lie.
    """

    estimator: SymbolicRegressor | None = None
    n_members: int = 48
    _: KW_ONLY
    coverage: float = COVERAGE
    n_folds: int = 3
    drop_features: float = 0.15
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        candidates: Any = None,
        groups: Any = None,
        executor: Executor | None = None,
    ) -> Self:
        """Fit the formula and the members, and calibrate the intervals.

        Parameters
        ----------
        X, y, sample_weight, candidates
            As for the estimator, with one target. Weights act on the fits; coverage counts rows.
        groups : array, optional
            A label for each row, such as its B element. Members then leave out whole groups, which
            calibrates the intervals for groups that are not in the table.
        executor : concurrent.futures.Executor, optional
            Runs the members' fits, as in `nested_cv`.

        Returns
        -------
        self
        """
        problem = self.problem(X, y, sample_weight, candidates, groups)
        with self.run_context() as context:
            return self.fit_problem(problem, context.using(executor=executor))

    def supports(self) -> Support:
        return replace(self._template().supports(), several_targets=False)

    def intake(self) -> Intake:
        return self._template().intake()

    def solve(self, problem: Problem, context: Context) -> None:
        self._check_parameters()
        self.supports().require_refittable()
        context = context.narrowed(self.n_jobs, verbose=self.verbose, seed=self.random_state)
        random = check_random_state(context.seed)
        context = replace(context, seed=random.randint(2**31 - 1))
        held_out = held_out_samples(problem, self.n_members, self.n_folds, random)
        here = context.using(executor=None).part("all-rows", of=self.n_members + 1)
        self.estimator_ = clone(self._template()).fit_problem(problem, here)
        self.estimator_.examine(problem)
        self.model_ = self.estimator_.model_
        members = list(self._members(problem, held_out, random))
        pool = Pool(context, len(members))
        pool.run(members)
        outcomes = [pool.outcomes[member.name] for member in members]
        self.members_ = tuple(outcome.model for outcome in outcomes if outcome.model)
        self._describe_features(problem, members)
        self._calibrate(problem, np.array([outcome.test for outcome in outcomes]), held_out)

    def predict_problem(self, problem: Problem) -> Array:
        votes = linked(np.array([problem.predictions(each) for each in self.members_]), self._knee)
        return unlinked(consensus(votes, len(votes))[0], self._knee)

    @property
    def ensemble_(self) -> Ensemble:
        """The formula, the members and their calibration, without the estimator."""
        return Ensemble(self.model_, self.members_, self._trust, checked_coverage(self.coverage))

    def predict(self, X: Any) -> Array:
        """The members' median for each row of X; NaN, with a warning, if half are undefined."""
        table = self.table_of(X)
        return self.ensemble_.predict(table)

    def predict_interval(self, X: Any, coverage: float | None = None) -> pd.DataFrame:
        """Predictions with their intervals.

        Parameters
        ----------
        X : DataFrame or array
            Rows with every column that a member uses.
        coverage : float, optional
            Replaces the ensemble's own, without a new fit.

        Returns
        -------
        DataFrame
            `predicted`, `lower` and `upper`, under the labels of X. The ends are infinite, with a
            warning, if the training rows are too few to support the coverage.
        """
        table = self.table_of(X)
        return self.ensemble_.predict_interval(table, coverage)

    def why_undefined(self, X: Any) -> pd.Series:
        """The reason for each row of X that has no prediction; others are left out."""
        table = self.table_of(X)
        return self.ensemble_.why_undefined(table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `ensemble_` to `path` as JSON. `hisisso.load` reads it back."""
        check_is_fitted(self)
        self.ensemble_.save(path)

    def _check_parameters(self) -> None:
        folds = whole("n_folds", self.n_folds, 2, MAX_MEMBERS)
        whole("n_members", self.n_members, folds, MAX_MEMBERS)
        real("drop_features", self.drop_features, 0.0, 1.0)
        checked_coverage(self.coverage)

    def _template(self) -> SymbolicRegressor:
        given = SISSORegressor() if self.estimator is None else self.estimator
        if not isinstance(given, SymbolicRegressor):
            raise InputError(f"estimator must be a hisisso regressor, not {given!r}.")
        return given

    def _members(self, problem: Problem, held_out: Any, random: Any) -> Iterator[Member]:
        template, typed = self._template(), self.supports().needs_every_feature
        error = problem.score(problem.predictions(self.model_)).rmse
        tolerated = _TOLERATED * error + EXACT * problem.spread
        for number, samples in enumerate(held_out, 1):
            kept = kept_features(len(problem.primaries), 0 if typed else self.drop_features, random)
            description = f"member {number} of the ensemble, which trains on {sum(~samples)} rows"
            yield Member(
                f"member-{number}", description, template, problem, samples, kept, tolerated
            )

    def _describe_features(self, problem: Problem, members: list[Member]) -> None:
        names = columns_of(problem.primaries)
        offered = [
            dict.fromkeys(
                [*columns_of(compress(problem.primaries, member.kept)), *model.column_units], True
            )
            for member, model in zip(members, self.members_, strict=True)
        ]
        self.offered_ = pd.DataFrame(offered, columns=list(names)).notna()
        training = problem.table.frame.iloc[problem.rows]
        self.domain_ = Domain(self.model_, training, others=self.members_)

    def _calibrate(self, problem: Problem, votes: Array, held_out: Any) -> None:
        """A held-out row without a prediction counts as missed by every interval."""
        examiner = Examiner(problem, self.model_.link == "log")
        self._knee = knee = examiner.knee(self.model_)
        centre, spread = consensus(linked(votes, knee), held_out.sum(axis=0))
        actual, predicted = linked(problem.y, knee), unlinked(centre, knee)
        misses = np.abs(centre - actual)
        typical = float(np.nanmedian(misses)) if np.isfinite(misses).any() else 0.0
        floor = max(_FLOOR * typical, float(np.spacing(np.abs(actual).max())))
        error = problem.score(predicted).rmse
        self._trust = replace(
            examiner.ranges(leaf for m in (self.model_, *self.members_) for leaf in m.leaves),
            test_rmse=error if math.isfinite(error) else None,
            calibration=Calibration(
                ordered_scores(misses / (spread + floor)), (0.0,), (floor,), knee
            ),
        )
        self.held_out_ = pd.DataFrame(
            {"actual": problem.y, "predicted": predicted}, problem.table.index[problem.rows]
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "held_out_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, SymbolicRegressor):
            inner = self.estimator.__sklearn_tags__()
            tags.target_tags.positive_only = inner.target_tags.positive_only
            tags.regressor_tags.poor_score = inner.regressor_tags.poor_score
        return tags
