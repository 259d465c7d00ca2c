"""What ensembles of regressors and of classifiers share: fitting their members."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, check_random_state

from .._parameters import real, whole
from ..candidates.domain import Domain
from ..estimation.base import Estimator, SymbolicEstimator
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT
from ..model import Ensemble
from ..model.graph import columns_of
from ..running.context import Context
from ..running.pool import Pool
from ..tables.columns import Array
from .members import Member, held_out_samples, kept_features

MAX_MEMBERS = 10_000
# Dropping features may multiply the training error by this much.
_TOLERATED = 1.5


@dataclass(eq=False, repr=False)
class EnsembleEstimator(Estimator):
    estimator: Any = None
    n_members: int = 48
    _: KW_ONLY
    n_folds: int = 3
    drop_features: float = 0.15
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False

    @property
    @abstractmethod
    def ensemble_(self) -> Ensemble:
        """The formula, the members and their calibration, without the estimator."""

    @abstractmethod
    def _template(self) -> SymbolicEstimator:
        """What each member fits."""

    @abstractmethod
    def _calibrate(self, problem: Problem, votes: Array, held_out: Any) -> None:
        """Set `held_out_`, given each member's predictions of the samples that it left out."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        candidates: Any = None,
        groups: Any = None,
        executor: Executor | None = None,
    ) -> Self:
        """Fit the formula and the members, and calibrate them on the rows left out.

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
        self.members_ = tuple(outcome.models[0] for outcome in outcomes)
        self._describe_features(problem, members)
        self._calibrate(problem, np.array([outcome.test for outcome in outcomes]), held_out)

    def predict(self, X: Any) -> Any:
        """What `ensemble_` predicts for each row of X."""
        table = self.table_of(X)
        return self.ensemble_.predict(table)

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

    def _members(self, problem: Problem, held_out: Any, random: Any) -> Iterator[Member]:
        template, typed = self._template(), self.supports().needs_every_feature
        error = problem.score(problem.predictions(self.model_)).loss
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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "held_out_")
