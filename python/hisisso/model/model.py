"""The Model: descriptors with their coefficients, however they were found."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..units import Unit
from . import display, predict, storage, terms, text, to_latex, to_python
from .graph import Expr, Record, evaluate, flatten, unflatten, walk
from .heads import Heads
from .inputs import Samples, read_samples
from .notation import DIGITS

if TYPE_CHECKING:
    import pandas as pd
    from rich.text import Text

_LINKS = {"identity": terms.linear, "log": terms.power_law}


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model:
    """A fitted formula: it predicts, prints, exports and saves itself.

    Parameters
    ----------
    descriptors
        The expressions d_i. Without any, the model is a constant.
    coefficients
        One c_i per descriptor; with `heads`, one row of them per head.
    intercept
        c_0, one per head, or None for zero.
    link
        "identity" for c_0 + sum(c_i*d_i), or "log" for exp(c_0)*prod(d_i^c_i).
    target, unit
        The name of what is predicted, and its unit (None if unknown).
    heads
        What each row of coefficients is for, if there are several tasks, targets or classes.
    """

    descriptors: tuple[Expr, ...]
    coefficients: NDArray[np.float64]
    intercept: Any  # A float, or with heads an array.
    link: str
    target: str
    unit: Unit | None
    heads: Heads | None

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
        )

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
        return sum(expr.complexity > 0 for expr in walk(self.descriptors))

    @cached_property
    def column_units(self) -> dict[str, Unit | None]:
        """The unit of each numeric column that the model reads."""
        units: dict[str, Unit | None] = {}
        for expr in walk(self.descriptors):
            if expr.op == "column":
                units[expr.name] = units.get(expr.name) or expr.unit
        return units

    @cached_property
    def header_units(self) -> dict[str, str]:
        """For each column whose unit was set in spite of its header, the unit in that header."""
        return {expr.name: expr.header_unit for expr in walk(self.descriptors) if expr.header_unit}

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that `predict` needs; a task column comes last."""
        return (*self.column_units, *([] if self._task is None else [self._task]))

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

    @cached_property
    def formula(self) -> str:
        """The right-hand side on one line, without units and with intermediates by name."""
        return text.formula(self)

    def head(self, row: int) -> Model:
        """The model of one task, target or class score, by its row of coefficients."""
        if self.heads is None:
            return self
        unit = self.heads.units[row] if self.heads.units else self.unit
        return Model(
            self.descriptors,
            self.coefficients[row],
            self.intercept[row],
            link=self.link,
            target=self.heads.targets[row] if self.heads.targets else self.target,
            unit=None if self.heads.classes else unit,
        )

    def predict(self, X: Any) -> NDArray[Any]:
        """Evaluate the formula.

        Parameters
        ----------
        X
            A DataFrame or a mapping that has the model's `columns`, under their names or full
            headers, in any order. A header with another unit than in training is refused. An
            array is accepted only by a model fitted on one, whose columns are x0, x1, ...

        Returns
        -------
        One value or class per row, or one column per target. A row on which the formula is
        undefined gives NaN, and an UndefinedWarning names it.
        """
        return predict.predict(self, self._samples(X))

    def scores(self, X: Any) -> NDArray[np.float64]:
        """The value of each of `heads.outputs` on each row of X, such as the class scores."""
        return predict.scores(self, self._samples(X))[0].T

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The descriptors' values, of shape (rows, dimension), with NaN where undefined."""
        samples = read_samples(X, self.column_units, None, self.header_units)
        threads = predict.threads_for(samples)
        return evaluate(self.descriptors, samples.columns, threads, len(samples)).T

    def gradient(self, X: Any) -> pd.DataFrame:
        """The exact derivative of the prediction by each column, on each row of X.

        With several targets or classes, the result's columns are pairs of one and a column.
        """
        import pandas as pd

        samples = self._samples(X)
        names: Any = list(samples.columns)
        if self.heads and self.heads.outputs:
            names = pd.MultiIndex.from_product([self.heads.outputs, names])
        slopes = predict.gradient(self, samples).reshape(len(names), len(samples))
        return pd.DataFrame(slopes.T, index=samples.labels, columns=names)

    def why_undefined(self, X: Any) -> pd.Series:
        """The reason for each row of X on which the formula is undefined; others are left out."""
        import pandas as pd

        samples = self._samples(X)
        rows = np.flatnonzero(predict.scores(self, samples)[1])
        index = pd.Series(index=samples.labels, dtype=float).index[rows]
        return pd.Series(predict.reasons(self, samples.take(rows)), index=index, name="reason")

    def text(self, digits: int = DIGITS, units: bool = True) -> str:
        """The equation and its intermediates as plain text, which is what `str()` gives.

        Terms often nearly cancel, so fewer `digits` can change the value; 17 are exact.
        With `units`, each number is followed by its unit in square brackets.
        """
        return display.plain(self, digits, units)

    def latex(self, digits: int = DIGITS, units: bool = True) -> str:
        """The equation and its intermediates for math mode (amsmath); parameters as in `text`."""
        return to_latex.export(self, digits, units)

    def sympy(self) -> Any:
        """The formula as a sympy expression; with heads, a dict of them by `heads.labels`.

        Symbols are named as the columns are. Intermediates are substituted, unless the result
        would be too long for sympy: then they stay symbols, which `sympy_definitions` defines,
        and a warning says so.
        """
        from . import to_sympy

        return to_sympy.export(self)

    def sympy_definitions(self) -> dict[Any, Any]:
        """The sympy symbol and expression of each intermediate, each after those that it uses."""
        from . import to_sympy

        return to_sympy.definitions(self)

    def to_python(self) -> str:
        """The source of a module that needs only NumPy, and whose `predict` agrees with ours."""
        return to_python.export(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to `path` as JSON, atomically. `hisisso.load` reads it back."""
        storage.save(self, path)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Model {text.quoted(self.target)} = {self.formula}>"

    def __rich__(self) -> Text:
        return display.styled(self)

    def _repr_html_(self) -> str:
        return display.html(self)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Model) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[object, ...]]:
        settings = {key: getattr(self, key) for key in ("link", "target", "unit", "heads")}
        return _unpickle, (*flatten(self.descriptors), self.coefficients, self.intercept, settings)

    def __deepcopy__(self, memo: object) -> Model:
        return self

    @property
    def _task(self) -> str | None:
        return self.heads.task if self.heads else None

    def _samples(self, X: Any) -> Samples:
        return read_samples(X, self.column_units, self._task, self.header_units)

    def _key(self) -> tuple[object, ...]:
        numbers = tuple(np.append(self.coefficients, self.intercept).tolist())
        return self.descriptors, numbers, self.link, self.target, self.unit, self.heads

    def _refuse_heads(self, member: str) -> None:
        if self.heads:
            raise InputError(
                f"This model has one formula per task, target or class: use head(row).{member}."
            )


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model written by `Model.save`. Nothing in the file is run as code.

    Raises InputError if the file is damaged, too large, or of a newer format.
    """
    return storage.load(path, Model)


def _frozen(numbers: ArrayLike, shape: tuple[int, ...], name: str) -> NDArray[np.float64]:
    array = np.array(numbers, dtype=np.float64)
    if array.shape != shape:
        raise InputError(f"The {name} must have shape {shape}, not {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"The {name} must be finite.")
    array.flags.writeable = False
    return array


def _unpickle(
    records: list[Record],
    positions: list[int],
    coefficients: ArrayLike,
    intercept: ArrayLike,
    settings: dict[str, Any],
) -> Model:
    nodes = unflatten(records)
    return Model([nodes[index] for index in positions], coefficients, intercept, **settings)
