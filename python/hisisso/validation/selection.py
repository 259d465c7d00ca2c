"""Choosing settings, stages and dimension by the folds inside one training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..estimation.base import Choice
from .data import Data
from .fits import Outcome
from .scores import scores

# Errors closer than this share of the target's spread are equal, and the simpler model wins.
TIE = 1e-9


@dataclass(frozen=True)
class Option:
    """A model of one variant, with its scores pooled over the inner folds."""

    variant: int
    choice: Choice
    scores: dict[str, float]


def options(outcomes: Sequence[Sequence[Outcome]], held_out: Data) -> list[Option]:
    """Every option, given each variant's outcome on each inner fold and those folds' rows."""
    found = []
    for variant, folds in enumerate(outcomes):
        for choice in sorted({choice for outcome in folds for choice in outcome.choices}):
            predicted = np.concatenate([outcome.predictions(choice) for outcome in folds])
            found.append(Option(variant, choice, scores(held_out.y, predicted, held_out.weights)))
    return found


def best(candidates: Sequence[Option], held_out: Data) -> Option:
    """Of the options with the fewest undefined predictions, the first with the least error."""
    fewest = min(option.scores["undefined"] for option in candidates)
    safest = [option for option in candidates if option.scores["undefined"] == fewest]
    errors = np.nan_to_num([option.scores["rmse_defined"] for option in safest], nan=np.inf)
    return safest[int(np.argmax(errors <= errors.min() + TIE * np.std(held_out.y.to_numpy())))]
