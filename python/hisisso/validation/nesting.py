"""The fits that one estimator needs on given splits, and the result that they add up to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..running.pool import Outcome
from ..tables.columns import Rows
from .entrants import Variant
from .results import Validation, scores_of
from .trials import Contender, Trial, contenders, winner

Outcomes = Mapping[str, Outcome]


@dataclass(frozen=True, eq=False)
class Fold:
    """An outer split, and the splits of its training rows, all as positions in the table."""

    number: int
    label: int | str
    train: Rows
    test: Rows
    inner: Sequence[tuple[Rows, Rows]]


@dataclass(frozen=True, eq=False)
class Selection:
    """What the inner folds of one training set tried and chose."""

    options: Sequence[Contender] = ()
    chosen: Contender | None = None


@dataclass(frozen=True, eq=False)
class Entrant:
    """A named estimator's variants, and the header of the target."""

    number: int
    name: str
    variants: Sequence[Variant]
    header: str

    def inner_fits(self, folds: Sequence[Fold]) -> list[Trial]:
        """Every variant on every inner split."""
        return [
            Trial(
                self._inner_name(fold, index, inner),
                f"inner fold {inner + 1} of fold {fold.label} of {self.name!r}",
                variant.learner,
                variant.problem,
                train,
                test,
            )
            for index, variant in enumerate(self.variants)
            for fold in folds
            for inner, (train, test) in enumerate(fold.inner)
        ]

    def select(self, fold: Fold, outcomes: Outcomes) -> Selection:
        """The choice for one outer fold, once its inner fits are done."""
        if not fold.inner:
            return Selection()
        held_out = self.variants[0].problem.take(np.concatenate([b for _, b in fold.inner]))
        by_variant = [
            [outcomes[self._inner_name(fold, index, inner)] for inner in range(len(fold.inner))]
            for index in range(len(self.variants))
        ]
        tried = contenders(by_variant, held_out)
        return Selection(tried, winner(tried, held_out))

    def final_fit(self, fold: Fold, selection: Selection) -> Trial:
        """The chosen variant on all of the fold's training rows."""
        index = selection.chosen.variant if selection.chosen else 0
        return Trial(
            self._name(fold),
            f"fold {fold.label} of {self.name!r}",
            self.variants[index].learner,
            self.variants[index].problem,
            fold.train,
            fold.test,
            final=True,
            choice=selection.chosen.choice if selection.chosen else None,
        )

    def result(self, selections: Mapping[Fold, Selection], outcomes: Outcomes) -> Validation:
        """The tables of a finished validation."""
        done = {fold: outcomes[self._name(fold)] for fold in selections}
        test = [self._rows(fold, fold.test, outcome.test[0]) for fold, outcome in done.items()]
        train = [self._rows(fold, fold.train, outcome.train) for fold, outcome in done.items()]
        folds = [
            self._fold_record(selections[fold], outcome, *rows)
            for (fold, outcome), *rows in zip(done.items(), train, test, strict=True)
        ]
        tried = [
            {"fold": fold.label, **self._option_record(option), "chosen": option is each.chosen}
            for fold, each in selections.items()
            for option in each.options
        ]
        return Validation(
            name=self.name,
            header=self.header,
            predictions=pd.concat(test).sort_values("row", kind="stable"),
            training=pd.concat(train),
            folds=pd.DataFrame(folds, pd.Index([fold.label for fold in done], name="fold")),
            selection=pd.DataFrame(tried),
        )

    def _rows(self, fold: Fold, rows: Rows, predicted: Any) -> pd.DataFrame:
        problem = self.variants[0].problem
        actual, labels = problem.y[rows], problem.table.index[rows]
        columns = {"row": rows, "fold": fold.label, "actual": actual, "predicted": predicted}
        weights = {} if problem.weights is None else {"weight": problem.weights[rows]}
        return pd.DataFrame({**columns, "error": predicted - actual, **weights}, labels)

    def _fold_record(
        self, selection: Selection, outcome: Outcome, train: pd.DataFrame, test: pd.DataFrame
    ) -> dict[str, Any]:
        chosen = selection.chosen
        record = {
            **self.variants[chosen.variant if chosen else 0].params,
            **dict(outcome.choices[0]),
        }
        record |= scores_of(train).named("train")
        if chosen:
            record |= chosen.scores.named("validation")
        record |= scores_of(test).named("test")
        record |= {"test_rows": len(test), "undefined": scores_of(test).undefined}
        if model := outcome.model:
            record |= {"size": model.size, "formula": model.formula, "model": model}
        return record

    def _option_record(self, option: Contender) -> dict[str, Any]:
        settings = {**self.variants[option.variant].params, **dict(option.choice)}
        scored = option.scores.named("validation")
        return {**settings, **scored, "undefined": option.scores.undefined}

    def _name(self, fold: Fold) -> str:
        return f"estimator-{self.number}-fold-{fold.number}"

    def _inner_name(self, fold: Fold, variant: int, inner: int) -> str:
        return f"{self._name(fold)}-setting-{variant + 1}-inner-{inner + 1}"
