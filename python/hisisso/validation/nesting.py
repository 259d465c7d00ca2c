"""The fits that one estimator needs on given splits, and the result that they add up to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..estimation.folds import Split
from ..estimation.held_out import HeldOut
from ..running.pool import Outcome
from ..tables.columns import Rows
from .entrants import Variant
from .results import Validation, scores_of
from .trials import Contender, Trial, contenders, winner

Outcomes = Mapping[str, Outcome]
Selection = tuple[list[Contender], Contender | None]


@dataclass(frozen=True, eq=False)
class Fold:
    """An outer split, and the splits of its training rows, all as positions among the samples."""

    number: int
    label: int | str
    split: Split
    inner: Sequence[Split]


@dataclass(frozen=True, eq=False)
class Entrant:
    """A named estimator's variants, and the header of the target."""

    number: int
    name: str
    variants: Sequence[Variant]
    header: str

    def inner(self, fold: Fold) -> Sequence[Split]:
        """The inner splits, if they have anything to choose."""
        first, *others = self.variants
        return fold.inner if others or not first.learner.supports().validates_itself else ()

    def inner_fits(self, fold: Fold) -> list[list[Trial]]:
        """For each variant, its fit on every inner split."""
        return [
            [
                self._trial(fold, variant, split, f"-setting-{index}-inner-{inner}")
                for inner, split in enumerate(self.inner(fold), 1)
            ]
            for index, variant in enumerate(self.variants, 1)
        ]

    def select(self, fold: Fold, outcomes: Outcomes) -> Selection:
        """What the inner folds tried and chose, once their fits are done."""
        if not self.inner(fold):
            return [], None
        held_out = self.variants[0].problem.take(np.concatenate([b for _, b in fold.inner]))
        done = [[outcomes[fit.name] for fit in fits] for fits in self.inner_fits(fold)]
        tried = contenders(done, held_out)
        return tried, winner(tried, held_out)

    def final_fit(self, fold: Fold, chosen: Contender | None) -> Trial:
        """The chosen variant on all of the fold's training rows."""
        trial = self._trial(fold, self.variants[chosen.variant if chosen else 0], fold.split)
        return replace(trial, final=True, choice=chosen.choice if chosen else None)

    def result(self, selections: Mapping[Fold, Selection], outcomes: Outcomes) -> Validation:
        """The tables of a finished validation."""
        train, test, folds, options, finals = [], [], [], [], []
        for fold, (tried, chosen) in selections.items():
            finals.append(outcome := outcomes[self.final_fit(fold, chosen).name])
            train.append(self._rows(fold, fold.split[0], outcome.train))
            test.append(self._rows(fold, fold.split[1], outcome.test[0]))
            folds.append(self._record(chosen, outcome, train[-1], test[-1]))
            options += [
                {"fold": fold.label, **self._option_record(each), "chosen": each is chosen}
                for each in tried
            ]
        labels = pd.Index([fold.label for fold in selections], name="fold")
        predictions = pd.concat(test).sort_values("row", kind="stable")
        tables = pd.concat(train), pd.DataFrame(folds, labels), pd.DataFrame(options)
        held_out = HeldOut(
            self.variants[0].problem,
            [fold.split for fold in selections],
            np.concatenate([each.test[0] for each in finals]),
            scores_of(tables[0]).loss,
            models=[model for each in finals for model in each.models],
        )
        choices = tuple(each.choices[0] for each in finals)
        return Validation(self.name, self.header, predictions, *tables, held_out, choices)

    def _trial(self, fold: Fold, variant: Variant, split: Split, inner: str = "") -> Trial:
        name = f"estimator-{self.number}-fold-{fold.number}{inner}"
        description = f"{'an inner fold of ' * bool(inner)}fold {fold.label} of {self.name!r}"
        return Trial(name, description, variant.learner, variant.problem, *split)

    def _rows(self, fold: Fold, rows: Rows, predicted: Any) -> pd.DataFrame:
        problem = self.variants[0].problem
        actual, labels = problem.y[rows], problem.table.index[problem.rows[rows]]
        error = predicted != actual if problem.classes else predicted - actual
        columns = {
            "row": problem.rows[rows],
            "fold": fold.label,
            "actual": problem.labels(actual),
            "predicted": problem.labels(predicted),
        }
        weights = {} if problem.weights is None else {"weight": problem.weights[rows]}
        return pd.DataFrame({**columns, "error": error, **weights}, labels)

    def _record(
        self, chosen: Contender | None, outcome: Outcome, train: pd.DataFrame, test: pd.DataFrame
    ) -> dict[str, Any]:
        record = self.variants[chosen.variant if chosen else 0].params | dict(outcome.choices[0])
        record |= scores_of(train).named("train")
        record |= chosen.scores.named("validation") if chosen else {}
        scores = scores_of(test)
        record |= scores.named("test") | {"test_rows": len(test), "undefined": scores.undefined}
        for model in outcome.models:
            record |= {"size": model.size, "formula": model.formula, "model": model}
        return record

    def _option_record(self, option: Contender) -> dict[str, Any]:
        settings = self.variants[option.variant].params | dict(option.choice)
        return settings | option.scores.named("validation") | {"undefined": option.scores.undefined}
