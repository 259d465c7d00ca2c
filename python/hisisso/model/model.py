"""The Model: a formula with all that users do with it."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..units import header_of
from . import predict, storage
from .exports import display, text, to_latex, to_python
from .exports.notation import DIGITS
from .formula import Formula
from .inputs import read_inputs

if TYPE_CHECKING:
    import rich.text


class Model(Formula):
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

    @cached_property
    def formula(self) -> str:
        """The right-hand side on one line, without units and with intermediates by name."""
        return text.formula(self)

    def predict(self, X: Any) -> NDArray[Any]:
        """Evaluate the formula.

        Parameters
        ----------
        X
            A DataFrame or a mapping that has the model's `columns`, under their names or full
            headers, in any order. A column in another unit than in training is converted, or
            refused if it cannot be. An array is accepted only by a model fitted on one, whose
            columns are x0, x1, ...

        Returns
        -------
        One value or class per row, or one column per target. A row on which the formula is
        undefined gives NaN, and an UndefinedWarning names it.
        """
        return predict.predict(self, self.inputs(X))

    def predict_table(self, X: Any, prefix: str = "") -> pd.DataFrame:
        """The predictions under the labels of X, and under each target's header after `prefix`."""
        inputs = self.inputs(X)
        headers = [header_of(prefix + name, unit) for name, unit in self.targets.items()]
        values = predict.predict(self, inputs).reshape(len(inputs), len(headers))
        return pd.DataFrame(values, inputs.labels, headers)

    def scores(self, X: Any) -> NDArray[np.float64]:
        """The value of each of `heads.outputs` on each row of X, such as the class scores."""
        return predict.scores(self, self.inputs(X))[0].T

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The descriptors' values, of shape (rows, dimension), with NaN where undefined."""
        return read_inputs(X, self.leaves).evaluate(self.descriptors).T

    def gradient(self, X: Any) -> pd.DataFrame:
        """The exact derivative of the prediction by each column, on each row of X.

        Derivatives are in the units of training, whatever those of X. With several targets or
        classes, the result's columns are pairs of one and a column.
        """
        inputs = self.inputs(X)
        names: Any = list(inputs.columns)
        if self.heads and self.heads.outputs:
            names = pd.MultiIndex.from_product([self.heads.outputs, names])
        slopes = predict.gradient(self, inputs).reshape(len(names), len(inputs))
        return pd.DataFrame(slopes.T, index=inputs.labels, columns=names)

    def why_undefined(self, X: Any) -> pd.Series:
        """The reason for each row of X on which the formula is undefined; others are left out."""
        inputs = self.inputs(X)
        rows = np.flatnonzero(predict.scores(self, inputs)[1])
        index = inputs.labels[rows]
        return pd.Series(predict.reasons(self, inputs.take(rows)), index=index, name="reason")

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
        from .exports import to_sympy

        return to_sympy.export(self)

    def sympy_definitions(self) -> dict[Any, Any]:
        """The sympy symbol and expression of each intermediate, each after those that it uses."""
        from .exports import to_sympy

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

    def __rich__(self) -> "rich.text.Text":
        return display.styled(self)

    def _repr_html_(self) -> str:
        return display.html(self)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model written by `Model.save`. Nothing in the file is run as code.

    Raises InputError if the file is damaged, too large, or of a newer format.
    """
    return storage.load(path, Model)
