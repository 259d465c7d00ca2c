"""Many formulas as one predictor: their median, with an interval that widens as they disagree."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, UndefinedWarning, notify
from ..tables.columns import Array, as_columns, row_name
from ..units import Unit
from . import storage
from .calibration import checked_coverage, linked, unlinked
from .inputs import read_inputs
from .model import Model
from .predict import class_scores
from .probabilities import likeliest, probabilities, vote
from .trust import Trust

_VOTES_PER_BLOCK = 4_000_000


@dataclass(frozen=True, repr=False)
class Ensemble:
    """What a fitted ensemble predicts with, and what `hisisso.load` gives for its file.

    Attributes
    ----------
    model
        The one formula to read, from all rows and features.
    members
        The formulas whose median is the prediction.
    trust
        The training ranges of all their columns, and the calibration of the intervals.
    coverage
        The share of true values that intervals hold unless another is asked for.
    """

    model: Model
    members: tuple[Model, ...]
    trust: Trust
    coverage: float

    def __post_init__(self) -> None:
        checked_coverage(self.coverage)
        calibrated = self.trust.temperature if self.model.classifies else self.trust.calibration
        if not (
            calibrated and {each.classifies for each in self.members} == {self.model.classifies}
        ):
            raise InputError("an ensemble needs members, and their calibration.")

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that `predict` needs."""
        return tuple(dict.fromkeys(n for m in (self.model, *self.members) for n in m.columns))

    @property
    def targets(self) -> dict[str, Unit | None]:
        return self.model.targets

    def predict_proba(self, X: Any) -> pd.DataFrame:
        """Each class's probability under the labels of X, from the members' mean scores."""
        if not (self.model.heads and self.trust.temperature):
            raise InputError("Only an ensemble of classifiers has probabilities.")
        rows, classes = as_columns(X), self.model.heads.outputs
        scores = vote(np.array([class_scores(m, m.inputs(rows), classes) for m in self.members]))
        self.trust.warn(self._inputs(rows), scores[:, 0])
        return pd.DataFrame(probabilities(scores, self.trust.temperature), rows.index, classes)

    def predict(self, X: Any) -> NDArray[Any]:
        """The members' median for each row of X; NaN, with a warning, if half are undefined.

        Of classifiers it is the likeliest class, and NaN if all are undefined.
        """
        if self.model.classifies:
            found = self.predict_proba(X)
            codes = likeliest(found.to_numpy())
            labels = np.array(list(found))[np.nan_to_num(codes).astype(int)]
            return (
                np.where(np.isnan(codes), np.nan, labels.astype(object))
                if np.isnan(codes).any()
                else labels
            )
        return self._predicted(as_columns(X).frame)[0]

    def predict_interval(self, X: Any, coverage: float | None = None) -> pd.DataFrame:
        """`predicted`, `lower` and `upper` under the labels of X."""
        if not self.trust.calibration:
            raise InputError("An ensemble of classifiers has probabilities, and no intervals.")
        table = as_columns(X).frame
        predicted, spread = self._predicted(table)
        coverage = self.coverage if coverage is None else coverage
        return self.trust.calibration.intervals(predicted, table.index, coverage, spread)

    def why_undefined(self, X: Any) -> pd.Series:
        """The reason for each row of X that has no prediction; others are left out."""
        table = as_columns(X).frame
        lost = np.concatenate([(~np.isfinite(votes)).sum(axis=0) for votes in self._votes(table)])
        rows = np.flatnonzero((1 if self.model.classifies else 2) * lost >= len(self.members))
        part = table.iloc[rows].reset_index(drop=True)
        examples: dict[int, str] = {}
        for member in self.members[::-1]:
            examples |= member.why_undefined(part).to_dict()
        reasons = [
            f"{count} of {len(self.members)} members are undefined; in one, {examples[row]}"
            for row, count in enumerate(lost[rows])
        ]
        return pd.Series(reasons, table.index[rows], dtype=object, name="reason")

    def why_outside(self, X: Any) -> pd.Series:
        """The reason for each row of X that is beyond the training ranges; others are left out."""
        inputs = self._inputs(X)
        found = self.trust.reasons(inputs, self._consensus(as_columns(X).frame)[0])
        return pd.Series(found, inputs.labels, object, "reason")[found != ""]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the ensemble to `path` as JSON, atomically. `hisisso.load` reads it back."""
        storage.save(path, self.model, storage.Members(self.members, self.trust, self.coverage))

    def __repr__(self) -> str:
        return f"<Ensemble of {len(self.members)} around {self.model!r}>"

    @property
    def _knee(self) -> float | None:
        return self.trust.calibration.knee if self.trust.calibration else None

    def _inputs(self, X: Any) -> Any:
        return read_inputs(X, [leaf for m in (self.model, *self.members) for leaf in m.leaves])

    def _votes(self, table: pd.DataFrame) -> Iterator[Array]:
        """The members' linked predictions, a block of rows at a time."""
        step = _VOTES_PER_BLOCK // len(self.members)
        for start in range(0, max(len(table), 1), step):
            block = as_columns(table.iloc[start : start + step])
            votes = [np.fmax.reduce(each.scores(block), axis=1) for each in self.members]
            yield linked(np.array(votes), self._knee)

    def _consensus(self, table: pd.DataFrame) -> tuple[Array, Array]:
        centre, spread = np.hstack([consensus(votes, len(votes)) for votes in self._votes(table)])
        return unlinked(centre, self._knee), spread

    def _predicted(self, table: pd.DataFrame) -> tuple[Array, Array]:
        predicted, spread = self._consensus(table)
        if len(lost := np.flatnonzero(np.isnan(predicted))):
            notify(
                f"The ensemble gives NaN on {len(lost):,} row(s). On the first, "
                f"{row_name(table.index, lost[0])}, "
                f"{self.why_undefined(table.iloc[lost[:1]]).iloc[0]}.",
                UndefinedWarning,
            )
        self.trust.warn(self._inputs(table), predicted)
        return predicted, spread


def consensus(votes: Array, voters: NDArray[np.intp] | int) -> tuple[Array, Array]:
    """The median of each column's votes, and their median distance from it.

    `voters` counts the members that were asked. One whose vote is not finite is infinitely far
    from the others, and both results are NaN unless more than half have a vote.
    """
    votes = np.where(np.isfinite(votes), votes, np.inf)
    cast = np.isfinite(votes).sum(axis=0)
    centre = np.where(2 * cast > voters, _median_of_least(votes, cast), np.nan)
    with np.errstate(over="ignore"):
        return centre, _median_of_least(np.abs(votes - centre), voters)


def _median_of_least(values: Array, counts: NDArray[np.intp] | int) -> Array:
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    return np.asarray(ordered[(counts - 1) // 2, columns] / 2 + ordered[counts // 2, columns] / 2)


def load(path: str | os.PathLike[str]) -> Model | Ensemble:
    """Read a model or an ensemble that `save` wrote. Nothing in the file is run as code.

    Raises InputError if the file is damaged, too large, or of a newer format.
    """
    return storage.load(path, Model, Ensemble)
