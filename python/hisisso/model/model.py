"""The Model: a formula with all that users do with it."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._defaults import COVERAGE
from ..errors import InputError
from ..units import header_of
from . import predict, storage
from .constants import fitted_constants
from .exports import display, text, to_latex, to_mathml, to_python
from .formula import Formula
from .inputs import read_inputs
from .probabilities import probabilities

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
    trust
        What it knows of its limits: the training ranges, its proof, its test error and the
        calibration of its intervals. A fit sets it, and it is saved with the model.
    """

    @cached_property
    def formula(self) -> str:
        """The right-hand side on one line, without units and with intermediates by name."""
        return text.formula(self)

    @property
    def brief(self) -> str:
        """The same with only the digits that matter. `formula` has twelve, for programs to read."""
        return text.formula(self, self.digits)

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
        undefined gives NaN, and an UndefinedWarning names it. An OutsideWarning names a row that
        lies beyond the ranges of the proof.
        """
        return predict.predict(self, self.inputs(X))

    def predict_table(self, X: Any, prefix: str = "") -> pd.DataFrame:
        """The predictions under the labels of X, and under each target's header after `prefix`."""
        inputs = self.inputs(X)
        headers = [header_of(prefix + name, unit) for name, unit in self.targets.items()]
        values = predict.predict(self, inputs).reshape(len(inputs), len(headers))
        return pd.DataFrame(values, inputs.labels, headers)

    def predict_interval(self, X: Any, coverage: float | None = None) -> pd.DataFrame:
        """`predicted`, `lower` and `upper` under the labels of X.

        The intervals hold the share `coverage`, by default 0.9, of new rows that are like the
        training rows. That is no promise for those that `why_outside` names.
        """
        if not (self.trust and self.trust.calibration) or (self.heads and self.heads.outputs):
            raise InputError(
                "This model's test error was never measured, so it has no intervals. Use "
                "AutoRegressor, or hisisso.assess(estimator, X, y).model."
            )
        inputs = self.inputs(X)
        predicted = predict.predict(self, inputs)
        coverage = COVERAGE if coverage is None else coverage
        return self.trust.calibration.intervals(predicted, inputs.labels, coverage)

    def predict_proba(self, X: Any) -> pd.DataFrame:
        """Each class's probability under the labels of X, calibrated on held-out rows."""
        if not (self.heads and self.heads.classes and self.trust and self.trust.temperature):
            raise InputError(
                "Only a classifier that was tested in folds has probabilities. Use AutoClassifier, "
                "or hisisso.assess(estimator, X, y).model."
            )
        inputs, classes = self.inputs(X), self.heads.outputs
        found = probabilities(predict.class_scores(self, inputs, classes), self.trust.temperature)
        return pd.DataFrame(found, inputs.labels, classes)

    def why_outside(self, X: Any) -> pd.Series:
        """The reason for each row of X that is beyond the training ranges; others are left out."""
        if self.trust is None:
            raise InputError("This model does not know its training ranges. Fit it again.")
        inputs = self.inputs(X)
        found = self.trust.reasons(inputs, predict.scores(self, inputs)[0][0])
        return pd.Series(found, inputs.labels, object, "reason")[found != ""]

    @property
    def constants(self) -> pd.DataFrame:
        """Each fitted constant's `value`, `standard_error` and `unit`.

        The standard errors take the formula's form as given, though a search has chosen it for
        fitting these rows. One is infinite if the rows do not determine its constant.
        """
        errors = self.trust.standard_errors if self.trust else {}
        found = [] if self.classifies else fitted_constants(self)
        units = [str(c.unit) if c.unit and c.unit.is_shown else "" for c in found]
        columns = {
            "value": [each.value for each in found],
            "standard_error": [errors.get(each.value, np.nan) for each in found],
            "unit": units,
        }
        return pd.DataFrame(columns, [each.name or f"c{k}" for k, each in enumerate(found)])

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

    def text(self, digits: int | None = None, units: bool = True) -> str:
        """The equation and its intermediates as plain text, which is what `str()` gives.

        By default, numbers have the fewest `digits` that leave the training predictions unchanged
        within a hundredth of the error. Terms often nearly cancel, so fewer can be wrong.
        With `units`, each number is followed by its unit in square brackets.
        """
        return display.plain(self, digits, units)

    def latex(
        self,
        digits: int | None = None,
        units: bool = True,
        symbols: Mapping[str, str] | None = None,
    ) -> str:
        r"""The equation and its intermediates for math mode (amsmath); parameters as in `text`.

        `symbols` gives your own LaTeX for the target, columns or intermediates, by name:
        ``{"logk": r"\ln\kappa"}``. A name that the formula does not use is passed over.
        """
        return to_latex.export(self, digits, units, symbols)

    def mathml(self, digits: int | None = None, units: bool = True) -> str:
        """The equation and its intermediates as HTML with MathML; parameters as in `text`."""
        return to_mathml.export(self, digits, units)

    def sympy(self) -> Any:
        """The formula as a sympy expression; with heads, a dict of them by `heads.labels`.

        Symbols are real, and named as the columns are. Intermediates are substituted, unless the
        result would be too long for sympy: then they stay symbols, which `sympy_definitions`
        defines, and a warning says so.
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
        storage.save(path, self)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Model {text.quoted(self.target)} = {self.brief}>"

    def __rich__(self) -> "rich.text.Text":
        return display.styled(self)

    def _repr_html_(self) -> str:
        return display.html(self)


def model_of(source: Any) -> Model:
    """A Model, or that of a fitted estimator, an ensemble or an assessment."""
    model = getattr(source, "model_", getattr(source, "model", source))
    if not isinstance(model, Model):
        raise InputError(f"Give a Model or a fitted estimator, not a {type(source).__name__}.")
    return model
