"""SISSO under limits on its columns: a local search over sets of them, with a search in each."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, combinations
from math import comb, inf
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..errors import HisissoWarning, InputError
from ..estimation.constraints import Constraints, columns_in
from ..estimation.problem import Problem
from ..running.context import Context
from .options import Ranking

# So few sets are all tried.
_ALL_SETS = 100
# A set is scouted with this subspace, and required columns are looked for in so many models.
_SCOUTED, _FINALISTS = 15, 50

Names = frozenset[str]


class LimitedSearch:
    def __init__(
        self, estimator: Any, problem: Problem, constraints: Constraints, context: Context
    ) -> None:
        if constraints.shapes:
            raise InputError(
                "SISSO takes max_columns and required. For the rest, use AutoRegressor."
            )
        self._problem, self._constraints, self._context = problem, constraints, context
        self._estimator = clone(estimator).set_params(constraints=None, resources=None)
        self._ranking = estimator.ranking or Ranking()
        self._required, self._every = (
            frozenset(constraints.required),
            columns_in(*problem.primaries),
        )
        self._most = min(constraints.max_columns or len(self._every), len(self._every))
        self._scores: dict[Names, float] = {}

    def run(self) -> tuple[Any, pd.DataFrame]:
        """The last search that was fitted, and its table of the models that meet the limits."""
        free = self._fit(frozenset(self._every), "all-columns")
        if not self._constraints.admits(free.model_):
            with warnings.catch_warnings(action="ignore", category=HisissoWarning):
                names = self._best_set(frozenset(columns_in(*free.model_.descriptors)))
            tried = [free, self._fit(names, "chosen-columns"), self._scout(names)]
            free = min(tried, key=lambda each: self._score(self._admitted(each)))
        if (table := self._admitted(free)).empty:
            raise InputError(
                "No model has all the required columns. Raise dimension or rung, or require fewer."
            )
        table = table.assign(rank=table.groupby("dimension").cumcount() + 1)
        return free, table[table["rank"] <= self._ranking.n_models].reset_index(drop=True)

    def _best_set(self, start: Names) -> Names:
        optional, room = sorted(self._every - self._required), self._most - len(self._required)
        if comb(len(optional), room) <= _ALL_SETS and self._constraints.max_columns:
            start = self._best(self._required.union(each) for each in combinations(optional, room))
        best = start | self._required
        while best > self._required and (len(best) > self._most or self._scouted(best) == inf):
            best = self._best(best - {name} for name in sorted(best - self._required))
        while True:
            stems = [best - {name} for name in sorted(best - self._required)]
            stems += [best] * (len(best) < self._most)
            nearby = (stem | {name} for stem in stems for name in optional if name not in best)
            if (better := self._best(chain([best], nearby))) == best:
                return best
            best = better

    def _best(self, sets: Iterable[Names]) -> Names:
        return min(sets, key=self._scouted)

    def _scouted(self, names: Names) -> float:
        if names not in self._scores:
            try:
                self._scores[names] = self._score(self._admitted(self._scout(names)))
            except InputError:  # These columns alone make no descriptor.
                self._scores[names] = inf
        return self._scores[names]

    def _scout(self, names: Names) -> Any:
        context = self._context.using(checkpoint=None, executor=None).part(
            "scout", of=100, label=""
        )
        return self._searched(names, context, n_select=_SCOUTED)

    def _fit(self, names: Names, part: str) -> Any:
        return self._searched(names, self._context.part(part, of=2, label=""))

    def _searched(self, names: Names, context: Context, **settings: Any) -> Any:
        kept = np.array([columns_in(expr) <= names for expr in self._problem.primaries])
        if not kept.any():
            raise InputError("No feature is left.")
        count = max(self._ranking.n_models, _FINALISTS * bool(self._required))
        search = clone(self._estimator).set_params(ranking=replace(self._ranking, n_models=count))
        return search.set_params(**settings).fit_problem(self._problem.keeping(kept), context)

    def _admitted(self, search: Any) -> pd.DataFrame:
        return search.listed[search.listed["model"].map(self._constraints.admits).astype(bool)]

    def _score(self, table: pd.DataFrame) -> float:
        """The RMSE, or the rows that are wrong, of the model that would be chosen."""
        if table.empty:
            return inf
        return float(table[table["dimension"] == table["dimension"].max()].iloc[0, 2])
