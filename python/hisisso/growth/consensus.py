"""Made-up rows that hold a formula to what several independent formulas agree on.

One greedy search errs mostly by chance, and the consensus of a few errs much less. That is too long
to read, so a short formula is grown on the real rows together with rows that the consensus labels.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._engine import core
from ..estimation.guard import boxes_of
from ..tables.columns import Array
from .ground import Ground

MADE_UP_ROWS = 600
_NEIGHBOURS = 10
# The rows that stand for one column's tail, and the most for all columns.
_TAIL_STEPS, _TAIL_ROWS = 32, 160


def with_consensus(
    ground: Ground, formulas: Sequence["core.Term"], random: np.random.Generator
) -> Ground:
    """The real rows, and made-up ones of the same total weight, or of less beside many."""
    between = _between_neighbours(ground.values, random)
    edges, beyond = _in_the_tails(ground.values, random)
    asked, values, rows = np.hstack([between, edges]), np.hstack([between, beyond]), len(ground.y)
    shares = np.repeat(
        [1 / max(MADE_UP_ROWS, rows), 1 / (_TAIL_STEPS * rows)], [MADE_UP_ROWS, edges.shape[1]]
    )
    votes = np.sort([formula.values(asked) for formula in formulas], axis=0)
    # A formula without a proof may have a pole between the rows. Where most leave the target's
    # range they may follow a law, against which a label held within that range would count.
    middle, low, high = np.median(np.nan_to_num(votes), axis=0), ground.y.min(), ground.y.max()
    kept = np.isfinite(votes).all(axis=0) & (low <= middle) & (middle <= high)
    votes = votes[:, kept].clip(low, high)
    labels = votes[1:-1].mean(axis=0) if len(votes) > 3 else _middle(votes)
    return replace(
        ground,
        values=np.hstack([ground.values, values[:, kept]]),
        y=np.append(ground.y, labels),
        weights=np.append(ground.weights, ground.weights.sum() * shares[kept]),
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


def _in_the_tails(values: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Rows with one column at its extreme, and the same rows with that column farther out.

    One new row in n passes a column's extreme. If the tail is long, as that of a rare element's
    amounts is, it may even leave the far box. Nothing is known there, so the prediction had best
    stay as it was. How far the rows go follows from Hill's estimate of the tail's power.
    """
    rows, sizes = values.shape[1], -np.sort(-np.abs(values), axis=1)
    tails = np.log(np.ma.masked_equal(sizes[:, : math.isqrt(rows) + 1], 0))
    powers = (tails.mean(axis=1) - tails.min(axis=1)).filled(0).clip(max=1)
    factors = ((np.arange(_TAIL_STEPS) + 0.5) / _TAIL_STEPS) ** -powers[:, None]
    long = factors[:, 0] * sizes[:, 0] > np.abs(boxes_of(values)[-1]).max(axis=1)
    order = np.argsort(-factors.round(9), axis=None, kind="stable")
    farthest = order[long[order // _TAIL_STEPS]][:_TAIL_ROWS]
    moved = farthest // _TAIL_STEPS, np.arange(len(farthest))
    edges = values[:, random.integers(rows, size=len(farthest))]
    edges[moved] = values[moved[0], np.abs(values).argmax(axis=1)[moved[0]]]
    beyond = edges.copy()
    beyond[moved] *= factors.flat[farthest]
    return edges, beyond


def disagreement(ground: Ground, formulas: Sequence["core.Term"]) -> float:
    """How far the formulas lie from their mean, as a root mean square over the rows."""
    votes = ground.linked(np.array([formula.values(ground.values) for formula in formulas]))
    with np.errstate(all="ignore"):
        variance = np.average(votes.var(axis=0), weights=ground.weights)
    return float(np.sqrt(np.nan_to_num(variance, nan=np.inf)))
