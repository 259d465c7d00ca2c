"""The columns of a wide table that are worth growing on."""

import numpy as np
from numpy.typing import NDArray

from ..estimation.problem import Problem
from ..tables.columns import Array, Rows

MOST_COLUMNS = 40
_LINEAR_PICKS, _ROWS, _TREES = 12, 2000, 40


def promising_columns(
    problem: Problem, required: Rows, random: np.random.Generator
) -> NDArray[np.bool_]:
    """A mask of the `required` primaries, those that a linear model takes first, and those on
    which randomised trees split most."""
    kept = np.full(len(problem.primaries), len(problem.primaries) <= MOST_COLUMNS)
    if kept.all():
        return kept
    from sklearn.ensemble import ExtraTreesRegressor

    some = problem.take(np.sort(random.permutation(len(problem.y))[:_ROWS]))
    values, y = _standardised(some.values), _standardised(some.y)
    trees = ExtraTreesRegressor(
        _TREES, max_features=0.3, min_samples_leaf=3, random_state=random.integers(2**31)
    )
    # The trees see ranks, which neither a long tail nor float32 can blur.
    ranks = np.array([np.unique(row, return_inverse=True)[1] for row in some.values])
    importance = trees.fit(ranks.T, y, some.shares).feature_importances_
    kept[required] = kept[_forward(values, y)] = True
    order = np.argsort(-importance, kind="stable")
    kept[order[~kept[order]][: max(0, MOST_COLUMNS - kept.sum())]] = True
    return kept


def _standardised(values: Array) -> Array:
    centred = values - values.mean(axis=-1, keepdims=True)
    centred /= np.abs(centred).max(axis=-1, keepdims=True).clip(1e-300)
    return np.asarray(centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-300))


def _forward(values: Array, y: Array) -> list[int]:
    """Forward selection by the true drop in error."""
    rest, picks = values.copy(), []
    for _ in range(_LINEAR_PICKS):
        sizes = np.einsum("ij,ij->i", rest, rest).clip(1e-9)
        picks.append(int(np.argmax((rest @ y) ** 2 / sizes)))
        direction = rest[picks[-1]] / np.sqrt(sizes[picks[-1]])
        rest -= np.outer(rest @ direction, direction)
    return picks
