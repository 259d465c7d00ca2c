"""Made-up rows that hold a formula to what several independent formulas agree on.

One greedy search errs mostly by chance, and the consensus of a few errs much less. That is too long
to read, so a short formula is grown on the real rows together with rows that the consensus labels.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._engine import core
from ..estimation.guard import boxes_of
from ..tables.columns import Array
from .ground import Ground

MADE_UP_ROWS = 600
_NEIGHBOURS = 10


def with_consensus(
    ground: Ground, formulas: Sequence["core.Term"], random: np.random.Generator
) -> Ground:
    """The real rows, and made-up ones of the same total weight, or of less beside many."""
    values = _between_neighbours(ground.values, random)
    votes = np.array([formula.values(values) for formula in formulas])
    defined = np.isfinite(votes).all(axis=0)
    votes, values = np.sort(votes[:, defined], axis=0), values[:, defined]
    # A formula without a proof may have a pole between the rows. Where most leave the target's
    # range they may follow a law, against which a label held within that range would count.
    middle, low, high = np.median(votes, axis=0), ground.y.min(), ground.y.max()
    within = (low <= middle) & (middle <= high)
    votes, values = votes[:, within].clip(low, high), values[:, within]
    labels = votes[1:-1].mean(axis=0) if len(votes) > 3 else _middle(votes)
    weight = ground.weights.sum() / max(MADE_UP_ROWS, len(ground.y))
    return replace(
        ground,
        values=np.hstack([ground.values, values]),
        y=np.append(ground.y, labels),
        weights=np.append(ground.weights, np.full(len(labels), weight)),
    )


def _middle(votes: Array) -> Array:
    return np.asarray((np.median(votes, axis=0) + votes.mean(axis=0)) / 2)


def _between_neighbours(values: Array, random: np.random.Generator) -> Array:
    """Each lies in the plane of a row and two near ones, so that fractions keep their sum."""
    rows = values.shape[1]
    own = np.resize(random.permutation(rows), MADE_UP_ROWS)
    scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True).clip(
        1e-300
    )
    distances = (scores**2).sum(axis=0) - 2 * scores[:, own].T @ scores
    nearest = np.argsort(distances.round(9), axis=1, kind="stable")[:, 1 : 1 + _NEIGHBOURS]
    a, b = nearest[np.arange(len(own)), random.integers(nearest.shape[1], size=(2, len(own)))]
    start = values[:, own]
    made = start + random.uniform(0, 1, len(own)) * (values[:, a] - start)
    made += random.uniform(-0.5, 0.5, len(own)) * (values[:, b] - start)
    low, high = boxes_of(values)[0].T
    return np.asarray(np.clip(made, low[:, None], high[:, None]))


def disagreement(ground: Ground, formulas: Sequence["core.Term"]) -> float:
    """How far the formulas lie from their mean, as a root mean square over the rows."""
    votes = ground.linked(np.array([formula.values(ground.values) for formula in formulas]))
    with np.errstate(all="ignore"):
        variance = np.average(votes.var(axis=0), weights=ground.weights)
    return float(np.sqrt(np.nan_to_num(variance, nan=np.inf)))
