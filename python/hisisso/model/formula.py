"""What a model is made of: descriptors, their coefficients, and what they stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..units import Unit
from . import terms
from .graph import CONVERSION, Expr, walk
from .heads import Heads
from .inputs import Inputs, leaves_of, read_inputs
from .trust import DIGITS, Trust

_LINKS = {"identity": terms.linear, "log": terms.power_law}


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Formula:
    """The data of a `Model`, which describes them. Prediction, exports and files work on this."""

    descriptors: tuple[Expr, ...]
    coefficients: NDArray[np.float64]
    intercept: Any  # A float, or with heads an array.
    link: str
    target: str
    unit: Unit | None
    heads: Heads | None
    trust: Trust | None

    def __init__(
        self,
        descriptors: Sequence[Expr],
        coefficients: ArrayLike,
        intercept: ArrayLike | None = None,
        *,
        link: str = "identity",
        target: str = "y",
        unit: Unit | None = None,
        heads: Heads | None = None,
        trust: Trust | None = None,
    ) -> None:
        if link not in _LINKS:
            raise InputError(f"link must be 'identity' or 'log', not {link!r}.")
        rows = (heads.count,) if heads else ()
        offsets = _frozen(np.zeros(rows) if intercept is None else intercept, rows, "intercept")
        vars(self).update(
            descriptors=tuple(descriptors),
            coefficients=_frozen(coefficients, (*rows, len(descriptors)), "coefficients"),
            intercept=offsets if heads else float(offsets),
            link=link,
            target=str(target),
            unit=unit,
            heads=heads,
            trust=trust,
        )

    def with_trust(self, trust: Trust | None) -> Self:
        """An equal model that knows these limits."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), trust=trust)
        return twin

    @property
    def digits(self) -> int:
        """The significant digits that are printed unless others are asked for."""
        return self.trust.digits if self.trust else DIGITS

    @property
    def dimension(self) -> int:
        """The number of descriptors."""
        return len(self.descriptors)

    @property
    def complexity(self) -> int:
        """The operators in the descriptors, with a named intermediate counted as a leaf."""
        return sum(descriptor.complexity for descriptor in self.descriptors)

    @property
    def size(self) -> int:
        """The distinct operators in the descriptors and in all their intermediates."""
        nodes = walk(self.descriptors)
        return sum(e.complexity > 0 and all(a.name != CONVERSION for a in e.args) for e in nodes)

    @cached_property
    def leaves(self) -> list[Expr]:
        """The nodes of the columns and indicators that the model reads."""
        return leaves_of(self.descriptors)

    @cached_property
    def column_units(self) -> dict[str, Unit | None]:
        """The unit of each of those columns."""
        units: dict[str, Unit | None] = {}
        for leaf in self.leaves:
            units[leaf.name] = units.get(leaf.name) or leaf.unit
        return units

    @property
    def header_units(self) -> dict[str, str]:
        """For each column whose unit was set in spite of its header, the unit in that header."""
        return {leaf.name: leaf.header_unit for leaf in self.leaves if leaf.header_unit}

    @property
    def classifies(self) -> bool:
        """Whether the model predicts classes."""
        return bool(self.heads and self.heads.classes)

    @property
    def targets(self) -> dict[str, Unit | None]:
        """The name and unit of each column that the model predicts."""
        heads = self.heads
        if heads is None or not heads.targets:
            return {self.target: self.unit}
        return dict(zip(heads.targets, heads.units or [self.unit] * heads.count, strict=True))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that `predict` needs; a task column comes last."""
        sources = dict.fromkeys(leaf.source for leaf in self.leaves)
        return (*sources, *([] if self._task is None else [self._task]))

    @property
    def coefficient_units(self) -> tuple[Unit | None, ...]:
        """The unit of each coefficient, or None where unknown. Exponents are dimensionless."""
        if self.link == "log":
            return (Unit(),) * self.dimension
        return tuple(terms.coefficient_unit(self.unit, d) for d in self.descriptors)

    @cached_property
    def expressions(self) -> tuple[Expr, ...]:
        """The whole formula of each head; one expression for a model without heads."""
        if self.heads:
            return tuple(self.head(row).expression for row in range(self.heads.count))
        build = _LINKS[self.link]
        return (build(self.descriptors, self.coefficients.tolist(), self.intercept, self.unit),)

    @property
    def expression(self) -> Expr:
        """The whole formula as one expression."""
        self._refuse_heads("expression")
        return self.expressions[0]

    @property
    def components(self) -> tuple[Expr, ...]:
        """The terms c_i*d_i, in the target's unit. A power law does not split, and has none."""
        self._refuse_heads("components")
        if self.link == "log":
            return ()
        pairs = zip(self.coefficients.tolist(), self.descriptors, strict=True)
        return tuple(terms.component(c, d, self.unit) for c, d in pairs)

    def head(self, row: int) -> Self:
        """The model of one task, target or class score, by its row of coefficients."""
        if self.heads is None:
            return self
        unit = self.heads.units[row] if self.heads.units else self.unit
        return type(self)(
            self.descriptors,
            self.coefficients[row],
            self.intercept[row],
            link=self.link,
            target=self.heads.targets[row] if self.heads.targets else self.target,
            unit=None if self.heads.classes else unit,
        )

    def inputs(self, X: Any) -> Inputs:
        """The columns of X that the model reads, checked."""
        return read_inputs(X, self.leaves, self._task)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Formula) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Callable[..., "Formula"], tuple[object, ...]]:
        settings = {key: getattr(self, key) for key in ("link", "target", "unit", "heads", "trust")}
        return partial(type(self), **settings), (
            self.descriptors,
            self.coefficients,
            self.intercept,
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def _task(self) -> str | None:
        return self.heads.task if self.heads else None

    def _key(self) -> tuple[object, ...]:
        numbers = tuple(np.append(self.coefficients, self.intercept).tolist())
        return self.descriptors, numbers, self.link, self.target, self.unit, self.heads

    def _refuse_heads(self, member: str) -> None:
        if self.heads:
            raise InputError(
                f"This model has one formula per task, target or class: use head(row).{member}."
            )


def _frozen(numbers: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray[np.float64]:
    array = np.array(numbers, dtype=np.float64)
    if array.shape != shape:
        raise InputError(f"The {name} must have shape {shape}, not {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"The {name} must be finite.")
    array.flags.writeable = False
    return array
