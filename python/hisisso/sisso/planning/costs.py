"""What each step costs in time and memory, from its sizes alone.

Times are core-seconds on the reference machine: one 3.4 GHz core with AVX-512. `slowness`
converts them. bench/large_jobs.py sets these estimates beside real runs.
"""

import functools
import math
import time
from dataclasses import dataclass

import numpy as np

from ..._engine import OPERATORS, core

# Seconds that the trial screening takes on one core of the reference machine.
_REFERENCE_SECONDS = 2.0e-3
# Seconds per expression and row: for each sum of the sieve, and for scoring one in float64.
_SIEVED_SUM = 1.05e-11
_DIRECT = 5.0e-10
# The share of the rows that it takes to rule an expression out: for a first term, and a later one.
_ROWS_NEEDED = 0.35, 0.7
_EXPANDED = 9.0e-10
_PREPARED = 1.5e-9  # as an operand, in one pass
_PER_STORED = 2.5e-7
_PER_PICK = 1.5e-6
# Seconds per subset, and per multiplication of the Gram matrix.
_SUBSET = 6.0e-11
_MULTI_TASK_SUBSET = 4.0e-10
_GRAM_PRODUCT = 2.4e-11
# For a classifier's subset: seconds per row, rival and sum; and per product in solving for a step.
_CLASSIFIED = 3.5e-10
_SOLVED = 5.0e-11
# Seconds per subset, row and rival to count the rows in hulls: in the plane, and beyond it.
_ENCLOSED = 2.0e-9, 4.0e-8
_OVERHEAD = 1e-4

_BYTES_PER_STORED = 250
_BYTES_PER_PICK = 600


def directions_for(residuals: int) -> int:
    """About how many basis directions screening needs for this many nearly parallel residuals."""
    return math.ceil(math.pow(residuals, 0.75))


@dataclass(frozen=True)
class Costs:
    """`stored` and `expressions` are the sizes of the space, and `direct` the share of it that is
    evaluated one expression at a time."""

    rows: int
    candidates: int
    tasks: int
    features: int
    stored: float
    expressions: float
    direct: float
    classes: int  # Of a regression, 0.
    by_overlap: bool

    def expansion(self) -> float:
        return self.stored * (_PER_STORED + _EXPANDED * (self.rows + self.candidates)) + _OVERHEAD

    def screening(self, directions: int, count: int) -> float:
        """One pass with this many basis directions, keeping `count` expressions."""
        count = int(min(count, self.expressions)) + 1
        rescored = min(self.expressions, 4 * count * math.log(3 + self.expressions / count))
        share = 1.0 if self.classes else _ROWS_NEEDED[directions > 1]
        needed = min(self.rows, max(share * self.rows, 60))
        direct = 1.0 if self.by_overlap else self.direct * needed / self.rows
        exact = (direct + 1e-3) * self.expressions + rescored
        sieved = (1 - self.direct) * self.expressions * (needed + 40 * self.tasks)
        return (
            sieved * _SIEVED_SUM * (2 + 0.75 * directions)
            + exact * (self.rows + 100) * _DIRECT * (1 + 0.08 * directions)
            + self.stored * self.rows * _PREPARED
            + rescored * _PER_PICK
            + _OVERHEAD
        )

    def subsets(self, columns: int, dimension: int) -> float:
        count = float(math.comb(columns, dimension))
        setup = columns * self.rows * _EXPANDED + _OVERHEAD
        if self.by_overlap:
            return setup + count * self.rows * (self.classes - 1) * _ENCLOSED[dimension > 2]
        if self.classes:
            sums = self.rows * (self.classes - 1) * (dimension + 1) * (dimension + 2) / 2
            unknowns = (self.classes - 1) * (dimension + 1)
            return setup + count * (sums * _CLASSIFIED + self.tasks * unknowns**3 * _SOLVED)
        gram = 0.0 if dimension == 1 else columns**2 / 2 * self.rows * _GRAM_PRODUCT
        if dimension == 2 and self.tasks == 1:
            return setup + gram / 2  # Pairs are sieved in float32.
        each = _SUBSET if self.tasks == 1 else _MULTI_TASK_SUBSET * self.tasks
        # Short inner loops, from many terms among few columns, do not fill the vectors.
        return setup + gram + count * each * (1 + 25 * dimension / max(columns, 1))

    def space_bytes(self, threads: int) -> float:
        """Without the cache of values, which takes what the budget leaves."""
        length = self.rows + self.candidates
        per_thread = (
            8 * 20 * length + 400 * self.rows + min(4096 * self.rows, max(2**24, 128 * self.rows))
        )
        return _BYTES_PER_STORED * self.stored + 24 * self.features * length + threads * per_thread

    def subset_bytes(self, columns: int, dimension: int, threads: int) -> float:
        matrices = 0 if dimension < 3 or self.classes else 1 + threads * (dimension - 3)
        per_column = (
            8 * (self.rows + 8 * self.tasks) * (1 + 2 * bool(self.classes)) + _BYTES_PER_PICK
        )
        return columns * per_column + self.tasks * (8 * matrices * columns**2 + threads * 1.5e6)

    def cache_bytes(self) -> float:
        """What it would take to keep the values of every stored expression."""
        return 8 * self.stored * (self.rows + 8 * self.tasks)


@functools.cache
def slowness() -> float:
    """How many times longer than the reference machine one core takes, by a short trial."""
    values = np.random.default_rng(0).uniform(1, 2, (513, 500))
    samples = core.Samples(np.zeros(500), np.empty(0), True, False)
    grammar = core.Grammar([[OPERATORS["mul"].code]], 1, 2, False, False, 0.0, math.inf, True)
    space = core.Space(
        samples, values[1:], np.empty((0, 0)), np.ones((512, 1)), grammar, 0, np.ones((512, 2))
    )
    options = core.ScreenOptions(1, np.empty(0), math.inf, 1.0)
    fastest = math.inf
    for _ in range(3):
        job = core.screen_by_correlation(space, values[:1], options)
        started = time.perf_counter()
        job.run(0, job.items, 1)
        fastest = min(fastest, time.perf_counter() - started)
    return fastest / _REFERENCE_SECONDS
