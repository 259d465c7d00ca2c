"""What the commands say about a model."""

from collections.abc import Callable
from typing import Any

from ..auto import AutoRegressor
from ..estimation.base import SymbolicEstimator, SymbolicRegressor
from ..estimation.scores import score
from ..model import Model
from ..tables.columns import Columns
from . import terminal

# A deep hierarchy's equations fill many screens, and would push the scores out of sight.
_MOST_LINES = 100


def write_and_show(write: Callable[[], object] | None, show: Callable[[bool], None]) -> None:
    """Write a result, and show it even if that fails. `show` learns whether it was written."""
    written = False
    try:
        if write:
            write()
            written = True
    finally:
        show(written)


def show_result(estimator: SymbolicEstimator, saved: bool) -> None:
    """Print the scores of a fit's best models, and then the chosen one."""
    model = estimator.model_
    terminal.show_frame(estimator.summary())
    terminal.show()
    if saved and (lines := str(model).count("\n") + 1) > _MOST_LINES:
        terminal.show(f"The formula has {lines:,} lines. To see it: print(hisisso.load(MODEL))")
    else:
        terminal.show(model)
    terminal.show()


def show_trust(estimator: SymbolicEstimator) -> None:
    """Print the error to expect, if the search has measured it, and whether a proof is lacking."""
    if isinstance(estimator, AutoRegressor):
        terminal.show(f"Expected RMSE on new rows, by cross-validation: {estimator.test_rmse_:.4g}")
    if isinstance(estimator, SymbolicRegressor) and not estimator.proved_:
        terminal.show(
            "Unproved: the formula may blow up between or near the training rows.", "yellow"
        )


def show_errors(title: str, model: Model, X: Any, y: Any) -> None:
    """Print how the predictions for X compare with each column of y."""
    known = y if isinstance(y, Columns) else Columns({y.name: y})
    for header, (_, predicted) in zip(known.headers, model.predict_table(X).items(), strict=True):
        scores = score(known.cells(header), predicted, classes=model.classifies)
        terminal.show(f"{title} for {header}: {scores}")
