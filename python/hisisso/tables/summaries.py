"""Rows that sum up others, known by their labels or by their values."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import starting_with

Array = NDArray[np.float64]
Rows = NDArray[np.intp]

BY_LABEL = "a summary, by its label"

_STATISTIC = (
    r"mean|average|avg|median|sum|(sub|grand )?total|variance|st(an)?d?(ard)?[._ ]*(dev|err)\w*"
    r"|std|stdev[._]?[ps]?|min(imum)?|max(imum)?|mittelwert|summe|moyenne|promedio|平均值?|合计"
)
_LABEL = re.compile(
    rf"((overall|grand|arithmetic|weighted|column|batch|group|series)( \w+)? )?({_STATISTIC})s?\.?"
    r"( ?[(:±].*| (of|for|over|all|values?|batch|group|series|\+/-)\b.*)?",
    re.IGNORECASE,
)
_WORD = r"[^\W\d]{2,}+(?!\d)"
# These also name elements and samples, so they count only next to another summary.
_SHORT_LABEL = re.compile(
    r"(n|SE|s\.e\.|(?i:s\.?d\.?|sem|var|count|range|cv|%?rsd|iqr|q[13])|σ|Σ|\d\d%)( ?[(:].*)?"
)
# A row is taken for a summary if a sample would match so closely less often than this.
_CHANCE = 1e-4
# A row without a label among labelled ones is this much more likely to be one.
_UNLABELLED = 100
_FEWEST_ROWS = 3
_MOST_TOGETHER = 6
_NEAR_END = 250
MOST_COLUMNS = 20
_NAMES = ("mean", "sum", "standard deviation", "standard deviation", "standard error", "variance")


def is_summary_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text.strip()))


def find_summaries(labels: Sequence[str] | None, columns: Sequence[Array]) -> dict[int, str]:
    """The reason for each row that is a summary, by its position. Gaps are NaN."""
    rows = len(columns[0] if len(columns) else labels or ())
    values = np.array(columns, dtype=float).reshape(-1, max(rows, 1))
    with np.errstate(all="ignore"):
        found = {} if labels is None else _by_label(labels, values)
        empty = _unlabelled(labels or ())
        while len(values) and (more := _by_value(values, found, empty)):
            found |= more
        return found | _next_to(found, labels, values)


def _unlabelled(labels: Sequence[str]) -> set[int]:
    """The rows without a label, if most have one."""
    few = 0 < 2 * labels.count("") < len(labels)
    return {row for row, label in enumerate(labels) if not label} if few else set()


def _by_label(labels: Sequence[str], values: Array) -> dict[int, str]:
    rows = [row for row in starting_with(_WORD, labels) if is_summary_label(labels[row])]
    by_word: dict[str, list[int]] = {}
    for row in rows:
        by_word.setdefault(labels[row], []).append(row)
    # A word that recurs may be a kind of sample, as in low, average and high.
    recurring = [each for each in by_word.values() if len(each) > 1]
    if recurring and not any(_sums_up_block(values, each[0], set(rows)) for each in recurring):
        rows = [each[0] for each in by_word.values() if len(each) == 1]
    return dict.fromkeys(rows, BY_LABEL) if len(rows) < len(labels) else {}


def _sums_up_block(values: Array, row: int, labelled: set[int]) -> bool:
    """Whether a row holds statistics of the run of unlabelled rows before it, or after it."""
    for way in (range(row - 1, -1, -1), range(row + 1, values.shape[1])):
        unlabelled = dropwhile(labelled.__contains__, way)
        block = list(takewhile(lambda other: other not in labelled, unlabelled))
        cells, others = _comparable(values, row, np.array(block, dtype=np.intp), 2)
        matches = (np.abs(_described(others) - cells) <= _steps(cells) / 2).any(axis=0)
        if len(cells) and matches.all():
            return True
    return False


def _comparable(values: Array, row: int, scope: Rows, fewest: int) -> tuple[Array, Array]:
    """The row's cells and those of `scope`, in the columns that both fill."""
    cells, others = values[:, row], values[:, scope]
    usable = np.isfinite(cells) & (np.isfinite(others).sum(axis=1) >= fewest)
    return cells[usable], others[usable]


def _by_value(values: Array, found: dict[int, str], unlabelled: set[int]) -> dict[int, str]:
    """The first row that holds a statistic of some others."""
    rows = np.delete(np.arange(values.shape[1]), list(found))
    for place, start, stop, hole_start, hole_stop in _suspects(values, rows, _scopes(rows)).T:
        row, scope = int(rows[place]), np.r_[rows[start:hole_start], rows[hole_stop:stop]]
        at_end = min(place, len(rows) - 1 - place) < _MOST_TOGETHER
        tries = (1 if at_end else len(rows)) / (_UNLABELLED if row in unlabelled else 1)
        if name := _statistic_in(values, row, scope, tries):
            return {row: f"the {name} of {len(scope)} other rows"}
    return {}


def _scopes(rows: Rows) -> Rows:
    """What a place in `rows` may sum up, as columns: the place, a range, and a hole in that range.

    That is all other rows, and near the ends also those above, below, or around a block.
    """
    count, every = len(rows), np.arange(len(rows))
    near = every[np.minimum(every, count - 1 - every) < _NEAR_END]
    # A subtotal covers the run of rows before it, which starts after another summary.
    starts = np.r_[0, np.flatnonzero(np.diff(rows) > 1) + 1]
    run = starts[np.maximum(np.searchsorted(starts, near) - 1, 0)]
    holes = [(near, near + size) for size in range(2, _MOST_TOGETHER)]
    holes += [(near + 1 - size, near + 1) for size in range(2, _MOST_TOGETHER)]
    kinds: list[tuple[Any, ...]] = [
        (near, 0, near, near, near),
        (near, run, near, near, near),
        (near, 0, count, 0, near + 1),
        (every, 0, count, every, every + 1),
        *((near, 0, count, *hole) for hole in holes),
    ]
    return np.hstack([np.array(np.broadcast_arrays(*kind)) for kind in kinds]).clip(0, count)


def _statistics(count: Array, mean: Array, squares: Array) -> Array:
    """Those of `_NAMES`, from the sum of squares about the mean."""
    variance = squares / (count - 1)
    deviations = [np.sqrt(variance), np.sqrt(squares / count), np.sqrt(variance / count)]
    return np.array([mean, mean * count, *deviations, variance])


def _suspects(values: Array, rows: Rows, scopes: Rows) -> Rows:
    """The scopes of which their place matches a statistic closely, in every column."""
    chances = np.ones(scopes.shape[1])
    for column in values:
        if not scopes.size:
            break
        cells, (place, start, stop, hole_start, hole_stop) = column[rows], scopes
        known = np.isfinite(cells)
        centre = cells[known.argmax()]
        shifted = np.where(known, cells - centre, 0.0)
        sums = (np.r_[0, each.cumsum()] for each in (known, shifted, shifted * shifted))
        count, total, squares = (s[stop] - s[hole_stop] + s[hole_start] - s[start] for s in sums)
        squares = np.maximum(squares - total * total / count, 0)
        statistics = _statistics(count, centre + total / count, squares)
        misses = np.fmin.reduce(np.abs(statistics - cells[place]))
        steps = _steps(cells)[place] if len(place) > len(cells) else _steps(cells[place])
        matching = ~(misses > steps / 2) & ((count >= _FEWEST_ROWS) | ~known[place])
        chances = (chances * np.fmin(steps / statistics[2], 1))[matching]
        scopes = scopes[:, matching]
    return scopes[:, chances < _CHANCE * _UNLABELLED]


def _statistic_in(values: Array, row: int, scope: Rows, tries: float) -> str | None:
    """The statistic of `scope` that a row holds, unless one of `tries` samples might by chance."""
    cells, others = _comparable(values, row, scope, _FEWEST_ROWS)
    steps, statistics = _steps(cells), _described(others)
    matches = np.abs(statistics[: len(_NAMES)] - cells) <= steps / 2
    # The centre of a grid is its mean, and a level that other rows have is no evidence either.
    centre = (statistics[-1] + statistics[-2]) / 2
    telling = (np.abs(cells - centre) > steps / 2) & ~(others == cells[:, None]).any(axis=1)
    if not telling.any() or not matches.any(axis=0).all():
        return None
    # Columns that follow each other match together, and so count as one.
    scaled = np.nan_to_num((others - statistics[0][:, None]) / steps[:, None])[telling]
    widths = np.linalg.svd(scaled, compute_uv=False) / np.sqrt(len(scope))
    chance = tries / np.maximum(widths, 1).prod()
    return _NAMES[matches.sum(axis=1).argmax()] if chance < _CHANCE else None


def _described(values: Array) -> Array:
    """The statistics of `_NAMES`, and then the count, the median, the least and the greatest."""
    count, mean = np.isfinite(values).sum(axis=1), np.nanmean(values, axis=1)
    statistics = _statistics(count, mean, np.nansum((values - mean[:, None]) ** 2, axis=1))
    ranks = np.nanquantile(values, [0.5, 0, 1], axis=1) if values.size else [count] * 3
    return np.vstack([statistics, count, *ranks])


def _next_to(found: dict[int, str], labels: Sequence[str] | None, values: Array) -> dict[int, str]:
    """The counts, medians and extremes that go with a summary, but prove nothing alone."""
    more: dict[int, str] = {}
    rows = len(labels) if labels else values.shape[1]
    for start, direction in [(row, sign) for row in found for sign in (1, -1)]:
        for row in range(start + direction, rows if direction > 0 else -1, direction):
            if row in found or row in more:
                break
            labelled = labels is not None and _SHORT_LABEL.fullmatch(labels[row].strip())
            if not labelled and not _is_rank(values, row, [*found, *more]):
                break
            more[row] = "part of the summary next to it"
    return more


def _is_rank(values: Array, row: int, left_out: list[int]) -> bool:
    scope = np.delete(np.arange(values.shape[1]), [row, *left_out])
    cells, others = _comparable(values, row, scope, _FEWEST_ROWS)
    if len(cells) < 2 or (cells == others.T).all(axis=1).any():
        return False
    # The middle row of an even series is its own median.
    between = (cells > others.T).all(axis=1) | (cells < others.T).all(axis=1)
    matches = np.abs(_described(others) - cells) <= _steps(cells) / 2
    return bool(matches.all(axis=1).any() and not between.all())


def _steps(values: Array) -> Array:
    """The size of each value's last written digit, and no less than sums can resolve."""
    steps = np.abs(values) * 1e-9
    scaled, rest = values, np.arange(len(values))
    for decimals in range(16):
        short = np.rint(scaled * 10.0**decimals) / 10.0**decimals == scaled
        steps[rest[short]] += 10.0**-decimals
        if not len(rest := rest[~short]):
            break
        scaled = values[rest]
    return steps
