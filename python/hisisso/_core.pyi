"""Types of the compiled engine, which is built once per instruction set."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Operator:
    code: int
    name: str
    arity: int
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

# Derivatives of the last node with respect to the nodes in `outputs`.
def gradient(
    ops: ArrayLike,
    left: ArrayLike,
    right: ArrayLike,
    values: ArrayLike,
    columns: Sequence[NDArray[np.float64]],
    rows: int,
    outputs: Sequence[int],
    threads: int,
) -> NDArray[np.float64]: ...
