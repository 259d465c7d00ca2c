"""Rows that look like typos, and features that look like the target."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..estimation.held_out import HeldOut
from ..estimation.problem import Problem
from ..estimation.rounding import EXACT
from ..model.calibration import linked
from ..model.inputs import leaves_of
from ..tables.columns import Array, Rows

# A typo stands apart from all other rows. A miss does if it is this many times their median and
# that many times their largest; a cell, if it lies this many of their ranges beyond them.
_MEDIANS, _APART, _RANGES = 10.0, 2.0, 5.0
_MOST_TYPOS, _FEWEST_OTHERS = 5, 7
# A feature nearly equals the target if it explains this share of the variance by itself.
_NEAR = 0.99


def typos(held_out: HeldOut, predictions: Iterable[Array]) -> dict[int, str]:
    """By the row's position in the table: an odd cell, or a target that every method misses."""
    missed = () if held_out.problem.classes else _missed(held_out, np.array(list(predictions)))
    return dict(missed) | dict(_odd(held_out.problem))


def near_target(problem: Problem) -> list[str]:
    leaves = leaves_of(problem.primaries)
    if len(problem.y) <= _FEWEST_OTHERS or not leaves:
        return []
    values = np.vstack([problem.y, problem.evaluate(leaves)])
    values -= values.mean(axis=1, keepdims=True)
    values /= np.abs(values).max(axis=1, keepdims=True).clip(1e-300)
    # A single far row would make any column that shares it look alike.
    values = np.delete(values, np.abs(values[0]).argmax(), axis=1)
    with np.errstate(all="ignore"):
        shares = [np.corrcoef(values[0], row)[0, 1] ** 2 for row in values[1:]]
    return [leaf.name for leaf, share in zip(leaves, shares, strict=True) if share > _NEAR]


def _missed(held_out: HeldOut, predictions: Array) -> Iterator[tuple[int, str]]:
    tested = held_out.tested
    misses = np.nan_to_num(np.abs(held_out.misses(predictions)), nan=np.inf)
    best, least = np.median(misses, axis=1).argmin(), misses.min(axis=0)
    floor = max(np.median(misses[best]), EXACT * np.ptp(linked(tested.y, held_out.knee)))
    order = np.argsort(-least, kind="stable")
    top = least[order[: 1 + _most(len(order))]]
    apart = np.flatnonzero((top[:-1] > _MEDIANS * floor) & (top[:-1] > _APART * top[1:]))
    for sample in order[: apart[-1] + 1] if len(apart) else ():
        row, given, expected = tested.rows[sample], tested.y[sample], predictions[best, sample]
        yield row, f"{tested.target} is {given:.6g}, where the other rows suggest {expected:.3g}"


def _odd(problem: Problem) -> Iterator[tuple[int, str]]:
    leaves = leaves_of(problem.primaries)
    columns = {} if problem.classes else {problem.target: problem.y}
    columns |= zip((leaf.name for leaf in leaves), problem.evaluate(leaves), strict=True)
    for name, values in columns.items():
        far = np.concatenate([_far_above(values), _far_above(-values)])
        for sample in far:
            others = np.delete(values, far)
            yield (
                int(problem.rows[sample]),
                f"{name} is {values[sample]:.6g}, and elsewhere {others.min():.4g} to "
                f"{others.max():.4g}",
            )


def _far_above(values: Array) -> Rows:
    levels = np.unique(values)
    for count in range(_most(len(levels)), 0, -1):
        edge = levels[-count - 1]
        far = np.flatnonzero(values > edge)
        if levels[-count] - edge > _RANGES * (edge - levels[0]) and len(far) <= _most(len(values)):
            return far
    return np.empty(0, np.intp)


def _most(rows: int) -> int:
    return min(_MOST_TYPOS, 1 + rows // 30) if rows > _FEWEST_OTHERS else 0
