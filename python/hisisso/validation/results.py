"""What a validation found."""

import html
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._labels import printable
from ..errors import InputError, suggest
from ..estimation.held_out import HeldOut
from ..estimation.scores import Scores, score
from ..model import Model
from ..running.pool import Choice
from ..units import Unit, split_header

_NUMBER = "{:.4g}".format


def scores_of(rows: pd.DataFrame) -> Scores:
    """The scores of a table of actual and predicted values."""
    classes = "error" in rows and rows["error"].dtype == bool
    return score(rows["actual"], rows["predicted"], rows.get("weight"), classes=classes)


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """One estimator's errors on the test rows of each fold.

    A score is NaN if any of its predictions is undefined; those are counted and never dropped.

    Attributes
    ----------
    name : str
        The estimator's name.
    header : str
        The target's header.
    predictions : DataFrame
        Each test row under its label, in the table's order: its position `row`, its `fold`,
        `actual`, `predicted`, and `error`, which is predicted minus actual, or for classes
        whether they differ.
    training : DataFrame
        The same for each fold's training rows.
    folds : DataFrame
        Each fold's chosen settings, stage and dimension; its training, validation and test scores;
        and for a symbolic estimator its `formula`, `size` and `model`.
    selection : DataFrame
        The validation scores of all that the inner folds tried, and which was `chosen`.
    held_out, choices
        The same predictions and choices, in the form that `hisisso.assess` takes.
    """

    name: str
    header: str
    predictions: pd.DataFrame
    training: pd.DataFrame
    folds: pd.DataFrame
    selection: pd.DataFrame
    held_out: HeldOut
    choices: tuple[Choice, ...]

    @property
    def models(self) -> tuple[Model, ...]:
        """Each fold's model; empty for an estimator that is not symbolic."""
        return tuple(self.folds.get("model", ()))

    @property
    def target(self) -> str:
        """The target's name."""
        return split_header(self.header)[0]

    @property
    def unit(self) -> str | None:
        """The target's unit, if it has one, and as its header writes it where that applies."""
        written, fitted = split_header(self.header)[1], self.models[0].unit if self.models else None
        if fitted is None:
            return written
        if fitted.dimensionless:
            return None
        with suppress(InputError):
            if Unit.parse(written or "") == fitted:
                return written
        return str(fitted)

    @property
    def rmse(self) -> float:
        """The test RMSE, pooled over the folds."""
        return scores_of(self.predictions).rmse

    @property
    def accuracy(self) -> float:
        """A classifier's share of right test rows, pooled over the folds."""
        return scores_of(self.predictions).accuracy

    @property
    def summary(self) -> pd.Series:
        """Scores pooled over the folds, and unweighted percentiles of the absolute test error.

        Validation scores are means over the folds. If some predictions are `undefined`,
        `test_rmse_defined` is the RMSE of the others.
        """
        test = scores_of(self.predictions)
        inner = [name for name in test.named("validation") if name in self.folds]
        summary = test.named("test") | scores_of(self.training).named("train")
        summary |= self.folds[inner].mean(skipna=False).to_dict()
        if test.wrong is not None:
            return pd.Series(summary | {"undefined": test.undefined}, name=self.name)
        percentiles = np.percentile(self.predictions["error"].abs(), [50, 75, 95, 100])
        summary |= {
            **dict(
                zip(("test_median", "test_p75", "test_p95", "test_max"), percentiles, strict=True)
            ),
            "undefined": test.undefined,
            **({"test_rmse_defined": test.rmse_defined} if test.undefined else {}),
        }
        return pd.Series(summary, name=self.name)

    def __repr__(self) -> str:
        formulas = self._formulas().items()
        lines = [f"{label}: {printable(self.target)} = {formula}" for label, formula in formulas]
        table = self._shown().to_string(float_format=_NUMBER)
        return "\n".join([printable(self._headline()), table, *lines])

    def _repr_html_(self) -> str:
        table = self._shown().join(self._formulas()) if self.models else self._shown()
        return _html(self._headline(), table)

    def _formulas(self) -> pd.Series:
        labels = self.folds.index[: len(self.models)]
        return pd.Series([model.brief for model in self.models], labels, object, "formula")

    def _headline(self) -> str:
        test, unit = scores_of(self.predictions), f" {self.unit}" if self.unit else ""
        start = f"{self.name}, {self.target}, {len(self.predictions)} test rows: "
        if test.undefined or test.wrong is not None:
            return f"{start}{test}"
        return f"{start}RMSE {test.rmse:.4g}{unit}, MAE {test.mae:.4g}{unit}, R² {test.r2:.4g}"

    def _shown(self) -> pd.DataFrame:
        hidden = ["train_mae", "train_r2", "validation_mae", "validation_r2", "formula", "model"]
        return self.folds.drop(columns=hidden, errors="ignore")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, Validation]):
    """The `Validation` of each estimator, by name, all on the same splits."""

    validations: tuple[Validation, ...]

    @property
    def summary(self) -> pd.DataFrame:
        """Each estimator's `Validation.summary` as a row."""
        return pd.DataFrame([each.summary for each in self.validations]).astype({"undefined": int})

    @property
    def folds(self) -> pd.DataFrame:
        """Each estimator's `Validation.folds`, indexed by estimator and fold."""
        return pd.concat({name: each.folds for name, each in self.items()}, names=["estimator"])

    def __getitem__(self, name: str) -> Validation:
        for each in self.validations:
            if each.name == name:
                return each
        raise KeyError(f"There is no estimator {name!r}.{suggest(name, self)}")

    def __iter__(self) -> Iterator[str]:
        return (each.name for each in self.validations)

    def __len__(self) -> int:
        return len(self.validations)

    def __repr__(self) -> str:
        table = self._shown().rename(index=printable).to_string(float_format=_NUMBER)
        return f"{printable(self._headline())}\n{table}"

    def _repr_html_(self) -> str:
        return _html(self._headline(), self._shown())

    def _headline(self) -> str:
        first = self.validations[0]
        return f"{first.header}: {len(first.predictions)} test rows in {len(first.folds)} fold(s)"

    def _shown(self) -> pd.DataFrame:
        hidden = ["validation_mae", "validation_r2", "test_median", "test_p75", "test_p95"]
        return self.summary.drop(columns=hidden, errors="ignore")


def _html(headline: str, table: Any) -> str:
    with pd.option_context("display.max_colwidth", None):
        body = table.to_html(float_format=_NUMBER, classes="tex2jax_ignore mathjax_ignore")
    return f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(headline)}</p>{body}'
