"""What the commands say about a model."""

from typing import Any

from ..assessment.verdict import UNPROVED
from ..estimation.base import SymbolicEstimator
from ..estimation.scores import score
from ..model import Model
from ..tables.columns import Columns
from . import terminal

# A deep hierarchy's equations fill many screens, and would push the scores out of sight.
_MOST_LINES = 100


def show_result(estimator: SymbolicEstimator, saved: bool) -> None:
    """Print the scores of a fit's best models, and then the chosen one."""
    terminal.show_frame(estimator.summary())
    terminal.show()
    show_model(estimator.model_, saved)


def show_model(model: Model, saved: bool) -> None:
    if saved and (lines := str(model).count("\n") + 1) > _MOST_LINES:
        terminal.show(f"The formula has {lines:,} lines. To see it: hisisso export MODEL")
    else:
        terminal.show(model)
    terminal.show()


def show_untested(model: Model, how: str) -> None:
    """What must follow a training error that stands alone."""
    terminal.show(
        f"A training error flatters a search. For the error on new rows, {how}.", "yellow"
    )
    if model.trust and not model.trust.proved and not model.classifies:
        terminal.show(UNPROVED, "yellow")


def show_errors(title: str, model: Model, X: Any, y: Any) -> None:
    """Print how the predictions for X compare with each column of y."""
    known = y if isinstance(y, Columns) else Columns({y.name: y})
    for header, (_, predicted) in zip(known.headers, model.predict_table(X).items(), strict=True):
        scores = score(known.cells(header), predicted, classes=model.classifies)
        terminal.show(f"{title} for {header}: {scores}")
