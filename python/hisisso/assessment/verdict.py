"""The Assessment, and its words."""

import html
import textwrap
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby

import numpy as np
import pandas as pd

from .._engine import resolve_threads
from .._labels import printable
from ..errors import abridged
from ..estimation.held_out import HeldOut
from ..estimation.scores import beats_chance, rms
from ..model import Model
from ..model.exports.text import Text
from ..model.graph import constant
from ..tables.columns import Array
from . import suspects
from .rivals import FOREST, FORMULA, LINEAR, LOGISTIC, MAJORITY, MEAN, START, rivals_of

# A shorter formula is nearly as good within one standard error, or within this share of the error.
_NEARLY = 0.1
_FEW_ROWS, _WIDTH = 30, 100
UNPROVED = "Unproved: the formula may blow up between or near the training rows."


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """A formula, and how it did on held-out rows beside the mean, a linear model and a forest.

    Print it for the verdict. The rivals are fitted when they are first needed.

    Attributes
    ----------
    model : Model
        The formula from all rows, with its test error and intervals.
    held_out : HeldOut
        The folds' predictions and formulas.
    method : str
        The estimator, with its settings.
    front : DataFrame or None
        The `models_` of an `AutoRegressor`.
    start : ndarray or None
        The held-out predictions of the formula that it started from.
    """

    model: Model
    held_out: HeldOut
    method: str
    n_jobs: int | None = None
    front: pd.DataFrame | None = None
    start: Array | None = None

    @property
    def test_rmse(self) -> float:
        """The error to expect on new rows. The folds' formulas had fewer rows, and more error."""
        expected = self.model.trust.test_rmse if self.model.trust else None
        return np.nan if expected is None else expected

    @property
    def beats_chance(self) -> bool:
        """Whether the formula predicts held-out rows significantly better than their mean does.

        Classes count equally in this, so that finding a rare one beats naming the commonest.
        """
        if self.front is not None or not self.model.dimension:
            return self.model.dimension > 0
        return self._beats_chance(FORMULA)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The test errors, or accuracies, of the formula and each rival, on the same folds."""
        tested, records = self.held_out.tested, {}
        for name, predicted in self._predicted.items():
            records[name] = tested.score(predicted).named("test")
            if tested.classes:
                right = predicted == tested.y
                records[name]["balanced_accuracy"] = float(self._balanced_shares @ right)
            if self.held_out.knee:
                misses = self.held_out.misses(predicted)
                records[name]["relative_error"] = rms(misses, tested.shares)
        return pd.DataFrame(records).T

    @property
    def predictions(self) -> pd.DataFrame:
        """Each held-out row's `actual` value, that `predicted` by its fold, and the `error`."""
        tested, predicted = self.held_out.tested, self.held_out.predicted
        columns = {"actual": tested.labels(tested.y), "predicted": tested.labels(predicted)}
        columns["error"] = predicted != tested.y if tested.classes else predicted - tested.y
        columns |= {} if tested.weights is None else {"weight": tested.weights}
        table = pd.DataFrame(columns, tested.table.index[tested.rows])
        return table.iloc[np.argsort(tested.rows, kind="stable")]

    @property
    def shortest(self) -> Model | None:
        """The shortest formula of the front that is nearly as good, if it is not `model` itself."""
        if self.front is None or not self.beats_chance:
            return None
        own = self._row(self.model)
        bar = own["test_rmse"] + max(own["test_se"], _NEARLY * own["test_rmse"])
        shorter = self.front["size"].between(0, own["size"] - 1) & (self.front["test_rmse"] <= bar)
        return next((each for each in self.front["model"][shorter] if each.dimension), None)

    @cached_property
    def typos(self) -> pd.Series:
        """The reason for each row that looks like a typo."""
        rivals = [each for name, each in self._predicted.items() if name != self._chance]
        found = dict(sorted(suspects.typos(self.held_out, rivals).items()))
        labels = self.held_out.problem.table.index[list(found)]
        return pd.Series(list(found.values()), labels, object, "reason").rename_axis(None)

    @cached_property
    def near_target(self) -> list[str]:
        """The features that nearly equal the target, but for a factor and an offset."""
        return suspects.near_target(self.held_out.problem)

    @property
    def verdict(self) -> str:
        """What the scores mean, in plain words."""
        scores = self.held_out.scores
        if scores.undefined and not self.model.classifies:
            return (
                f"Do not trust this formula: in the folds, the same search gave no value for "
                f"{scores.undefined} of {scores.rows} held-out rows."
            )
        if not self.beats_chance:
            return self._no_formula()
        few = f" With only {scores.rows} rows, these figures are rough." * (scores.rows < _FEW_ROWS)
        rivals = [name for name in (START, FOREST, LINEAR, LOGISTIC) if name in self._predicted]
        standing = ", and ".join(
            f"{words} the {' and the '.join(names)}"
            for words, names in groupby(rivals, partial(self._standing, FORMULA))
        )
        expected = f"an RMSE of {self.amount(self.test_rmse)}"
        expected = f"about {scores.accuracy:.0%} to be right" if self.model.classifies else expected
        return (
            f"On held-out rows the formula beats chance{'. It ' * bool(rivals)}{standing}. "
            f"On new rows like these, expect {expected}.{few}"
        )

    @property
    def cautions(self) -> list[str]:
        """A sentence on each thing that deserves a second look."""
        notes = [
            f"Row {printable(label)} looks like a typo: {printable(reason)}."
            for label, reason in self.typos.items()
        ]
        if self.near_target:
            notes.append(
                f"Nearly equal to the target: {printable(abridged(self.near_target))}. Leave it "
                "out if it is the target in another form, or is not known for a new material."
            )
        if self.model.trust and not (self.model.trust.proved or self.model.classifies):
            notes.append(UNPROVED)
        return notes

    def amount(self, value: float) -> str:
        """An error with the target's unit."""
        unit = self.model.unit
        return f"{value:.3g}" + (f" {unit}" if unit and unit.is_shown else "")

    def shown_scores(self) -> pd.DataFrame:
        """`scores` as text."""
        scores, unit = self.scores, self.amount(0).removeprefix("0")
        if self.model.classifies:
            return scores.map("{:.1%}".format).rename(columns=lambda name: name.replace("_", " "))
        shown = {
            f"test RMSE{unit and f' ({unit[1:]})'}": scores["test_rmse"].map("{:.3g}".format),
            "test R²": scores["test_r2"].map("{:.3f}".format),
        }
        if "relative_error" in scores:
            shown["relative error"] = scores["relative_error"].map("{:.1%}".format)
        return pd.DataFrame(shown)

    def about_shortest(self) -> str:
        row, size = self._row(self.shortest or self.model), self._row(self.model)["size"]
        return (
            f"The shortest that is nearly as good has {row['size']} operators in place of {size}, "
            f"and an RMSE of {self.amount(row['test_rmse'])}:"
        )

    def comparison(self) -> str:
        """The scores beside the rivals', the verdict and the cautions."""
        sentences = "\n".join(map(_wrapped, [self.verdict, *self.cautions]))
        table = self.shown_scores().rename_axis(columns=f"In {len(self.held_out.splits)} folds")
        return f"{table.to_string()}\n\n{sentences}"

    def findings(self) -> str:
        """All that is printed after the formula."""
        problem = self.held_out.problem
        training = f"Training error: {problem.score(problem.predictions(self.model))}"
        shortest = f"{self.about_shortest()}\n{self.shortest}" if self.shortest else ""
        parts = [f"{self._constants()}\n{training}".lstrip(), shortest, self.comparison()]
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        return f"{self.model}\n\n{self.findings()}"

    def _repr_html_(self) -> str:
        sentences = "".join(
            f"<p>{html.escape(each)}</p>" for each in (self.verdict, *self.cautions)
        )
        table = self.shown_scores().to_html()
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="line-height:2">'
            f"{self.model.mathml()}{sentences}{table}</div>"
        )

    @cached_property
    def _predicted(self) -> dict[str, Array]:
        rivals = rivals_of(self.held_out, resolve_threads(self.n_jobs))
        start = {} if self.start is None else {START: self.start}
        return {FORMULA: self.held_out.predicted, **rivals, **start}

    @property
    def _chance(self) -> str:
        return MAJORITY if self.model.classifies else MEAN

    @cached_property
    def _balanced_shares(self) -> Array:
        tested = self.held_out.tested
        codes = tested.y.astype(int) if tested.classes else np.zeros(len(tested.y), int)
        shares = tested.shares / np.bincount(codes, tested.shares).clip(1e-300)[codes]
        return np.asarray(shares / shares.sum())

    def _beats_chance(self, name: str) -> bool:
        return beats_chance(self._losses(name), self._losses(self._chance), self._balanced_shares)

    def _losses(self, name: str) -> Array:
        unit = np.abs(self.held_out.misses(self._predicted[self._chance])).max() or 1.0
        misses = self.held_out.misses(self._predicted[name]) / unit
        return np.asarray(np.nan_to_num(np.abs(misses), nan=np.inf).clip(max=1e50) ** 2)

    def _standing(self, name: str, other: str) -> str:
        own, others, shares = self._losses(name), self._losses(other), self.held_out.tested.shares
        if beats_chance(own, others, shares):
            return "beats"
        return "is worse than" if beats_chance(others, own, shares) else "is about as good as"

    def _no_formula(self) -> str:
        start = (
            f"Do not trust this formula: on held-out rows it does not beat the {self._chance}."
            if self.model.dimension
            else "No formula beats chance on held-out rows, so the model is a constant."
        )
        better = [n for n in self._predicted if n != FORMULA and self._beats_chance(n)]
        if better:
            return f"{start} The {better[-1]} does better, so there may be a pattern all the same."
        return f"{start} These rows are too few or too noisy, or the columns do not hold the cause."

    def _row(self, model: Model) -> pd.Series:
        assert self.front is not None
        return self.front[[each is model for each in self.front["model"]]].iloc[0]

    def _constants(self) -> str:
        writer, table = Text([], digits=self.model.digits), self.model.constants.dropna()
        pairs = zip(table["value"], table["standard_error"], strict=True)
        # A no-break space keeps each pair on one line.
        listed = ", ".join(
            f"{writer.numeral(constant(c))}\xa0±\xa0{float(f'{e:.2g}'):g}" for c, e in pairs
        )
        text = f"Standard errors, which take the formula's form as given: {listed}"
        return _wrapped(text).replace("\xa0", " ") if listed else ""


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
