"""Types of the compiled engine, which is built once per instruction set."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Operator:
    code: int
    name: str
    arity: int
    commutes: bool
    searchable: bool
    unit_rule: Literal["leaf", "same", "product", "quotient", "power", "none", "exponent"]
    power: tuple[int, int]
    domain: Literal["all", "nonzero", "nonnegative", "positive", "angle"]

def operators() -> list[Operator]: ...

# A program is a list of nodes, each after its operands. Node i is ops[i] applied to nodes left[i]
# and right[i]; a column reads columns[left[i]], and a constant is values[i].
def evaluate(
    ops: ArrayLike,
    left: ArrayLike,
    right: ArrayLike,
    values: ArrayLike,
    columns: Sequence[NDArray[np.float64]],
    rows: int,
    outputs: Sequence[int],
    threads: int,
) -> NDArray[np.float64]: ...

# With the same arguments: derivatives of the last node with respect to the nodes in `outputs`.
gradient = evaluate

MAX_RUNG: int
MAX_DIMENSION: int
PIVOT_FLOOR: float
CONSTANT_RANGE: float
LOSS_GRID: float

class Samples:
    def __init__(
        self,
        tasks: ArrayLike,
        weights: ArrayLike,
        intercept: bool,
        log_link: bool,
        shared_signs: bool = False,
    ) -> None: ...
    # As Space.fit, for descriptors x rows of values.
    def fit(self, descriptors: ArrayLike, y: ArrayLike) -> tuple[NDArray[np.float64], ...]: ...
    # Tunes a program's nodes `constants`, for a linear model in its nodes `descriptors`. Gives the
    # relative RMSE and their values.
    def tune(
        self,
        ops: ArrayLike,
        left: ArrayLike,
        right: ArrayLike,
        values: ArrayLike,
        columns: ArrayLike,
        descriptors: Sequence[int],
        constants: Sequence[int],
        y: ArrayLike,
        /,
    ) -> tuple[float, list[float]]: ...

class Grammar:
    def __init__(
        self,
        operators: Sequence[Sequence[int]],
        max_complexity: int,
        max_leaves: int,
        functions_take_units: bool,
        ban_nesting: bool,
        min_magnitude: float,
        max_magnitude: float,
        build_on_out_of_bounds: bool,
        positive_roots: bool = False,
        constant_operands: bool = False,
        ban_self_products: bool = False,
    ) -> None: ...

# A recipe is (operator code, left, right), the operands being stored expressions of the space.
# A row of `units` holds the numerators of a feature's exponents, then their denominator.
class Space:
    complete: bool
    pending: float
    stored: float
    size: float
    def __init__(
        self,
        samples: Samples,
        values: ArrayLike,
        candidates: ArrayLike,
        units: ArrayLike,
        grammar: Grammar,
        cache_bytes: int,
        reaches: ArrayLike,
        centred: bool = False,
    ) -> None: ...
    def grow(self, threads: int, sample: int = 0) -> None: ...
    def recipe(self, stored: int, /) -> tuple[int, int, int]: ...
    # Coefficients (tasks x terms), intercepts, residuals and leverages.
    def fit(self, recipes: ArrayLike, y: ArrayLike) -> tuple[NDArray[np.float64], ...]: ...

class Job:
    items: int
    def run(self, begin: int, end: int, threads: int) -> None: ...
    def state(self) -> NDArray[np.int64]: ...
    def absorb(self, state: ArrayLike, /) -> None: ...

class Screen(Job):
    expressions: float
    rescored: int

# The list, identity, recipe and loss of each expression in a screening's state, the best first.
def picks(
    state: ArrayLike, /
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]: ...

class Finalist:
    loss: float
    members: list[int]

def finalists(state: ArrayLike, /) -> list[Finalist]: ...

class ScreenOptions:
    def __init__(
        self, count: int, excluded: ArrayLike, max_excess: float, max_row_share: float
    ) -> None: ...
    def keep_first(self, count: int, /) -> None: ...
    def keep_apart(self, space: Space, recipes: ArrayLike, limit: float, /) -> None: ...

class SubsetOptions:
    def __init__(self, dimension: int, keep: int, searched: int = 0) -> None: ...

def unsieved(space: Space, /) -> float: ...

# The positions of the first `count` recipes that correlate by at most `limit` with those before.
def uncorrelated(space: Space, recipes: ArrayLike, limit: float, count: int, /) -> list[int]: ...
def screen_by_correlation(
    space: Space, residuals: ArrayLike, options: ScreenOptions, /
) -> Screen: ...
def screen_by_error_drop(
    space: Space, terms: ArrayLike, y: ArrayLike, options: ScreenOptions, /
) -> Screen: ...
def regression_subsets(
    space: Space, subspace: ArrayLike, y: ArrayLike, options: SubsetOptions, threads: int, /
) -> Job: ...

class Separation:
    def __init__(
        self, labels: ArrayLike, convex: ArrayLike, margin: float, by_overlap: bool
    ) -> None: ...

# Each row of `label_sets` is a set of rows, with -1 for those left out of it.
def screen_by_overlap(
    space: Space, separation: Separation, label_sets: ArrayLike, options: ScreenOptions, /
) -> Screen: ...
def separating_subsets(
    space: Space,
    subspace: ArrayLike,
    separation: Separation,
    options: SubsetOptions,
    threads: int,
    /,
) -> Job: ...

# Each score's task and class. Then for each subset: each score's slopes and intercept, 1 for each
# row in an overlap, and the rows in the wrong class.
def fit_classes(
    space: Space, subspace: ArrayLike, subsets: ArrayLike, separation: Separation, threads: int, /
) -> tuple[
    NDArray[np.int32],
    NDArray[np.int32],
    list[tuple[NDArray[np.float64], NDArray[np.float64], int]],
]: ...

# The overlaps' weights and sizes, for which these losses stand.
def overlaps_of(
    space: Space, separation: Separation, losses: ArrayLike, /
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

class Population:
    errors: NDArray[np.float64]
    sizes: NDArray[np.float64]
    ages: NDArray[np.float64]
    orders: NDArray[np.float64]
    def __len__(self) -> int: ...
    # Genes (operator code, column, value) in postfix order, then the offset and the scale.
    def tree(self, index: int, /) -> tuple[list[tuple[int, int, float]], float, float]: ...
    def take(self, other: Population, /) -> None: ...
    def grow_older(self) -> None: ...
    def cull_by_pairs(self, count: int, seed: int, /) -> None: ...
    def cull_by_fronts(self, count: int, /) -> None: ...
    def front(self) -> Population: ...

class Breeder:
    def __init__(
        self,
        operators: Sequence[int],
        units: ArrayLike,
        max_depth: int,
        max_size: int,
        first_depth: int,
        constant_spread: float,
        crossover: float,
        small_edits: float,
        tournament: int,
    ) -> None: ...
    def newcomers(self, count: int, seed: int, threads: int, /) -> Population: ...
    def children(
        self, parents: Population, count: int, seed: int, threads: int, /
    ) -> Population: ...

class Judge:
    def __init__(
        self,
        columns: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike,
        linear_scaling: bool,
        claims: Sequence[Claim],
        penalty: float,
        leave_one_out: bool,
    ) -> None: ...
    def assess(
        self, population: Population, share: float, steps: int, seed: int, threads: int, /
    ) -> None: ...
    def round_constants(
        self, population: Population, tolerance: float, threads: int, /
    ) -> None: ...

# The same in float64.
class PreciseJudge(Judge): ...

# Each column's (low, high), and the limits within which a formula must stay on that box.
class Claim:
    def __init__(
        self, ranges: ArrayLike, low: float, high: float, trends: Sequence[int] = ()
    ) -> None: ...

# Whether a program's last node meets the claim, shown on at most so many parts of the box.
def bounds(
    ops: ArrayLike, left: ArrayLike, right: ArrayLike, values: ArrayLike, ranges: ArrayLike
) -> NDArray[np.float64]: ...
def proves(
    ops: ArrayLike,
    left: ArrayLike,
    right: ArrayLike,
    values: ArrayLike,
    claim: Claim,
    boxes: int,
    /,
) -> bool: ...

# scale * op(args) + shift, where `power` is the exponent of "pow" and a constant is its shift.
class Term:
    op: str
    column: int
    scale: float
    shift: float
    power: float
    scaled: bool
    args: list[Term]
    def __init__(
        self, ops: ArrayLike, left: ArrayLike, right: ArrayLike, values: ArrayLike, /
    ) -> None: ...
    def values(self, columns: ArrayLike, /) -> NDArray[np.float64]: ...

def records_of(terms: Sequence[Term], /) -> NDArray[np.float64]: ...
def terms_of(records: ArrayLike, /) -> list[Term]: ...

class Grown:
    term: Term
    size: int
    error: float
    held_out: float
    cost: float
    daring: bool

class Link:
    identity: Link
    relative: Link
    magnitude: Link

class Demands:
    def __init__(
        self, claim: Claim | None, sources: Sequence[int], required: int, most: int, /
    ) -> None: ...

class Grower:
    work: float
    exact: bool
    def __init__(
        self,
        values: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike,
        link: Link,
        knee: float,
        units: ArrayLike,
        operators: Sequence[int],
        in_reserve: Sequence[int],
        claims: Sequence[Claim],
        max_size: int,
        seed: int,
        demands: Demands,
    ) -> None: ...
    def adopt(self, term: Term, favoured: bool, /) -> None: ...
    def polished(self, term: Term, round: bool, /) -> Grown: ...
    def grow(self, chains: int, work: float, threads: int, /) -> None: ...
    def front(self, daring: bool, /) -> list[Grown]: ...
