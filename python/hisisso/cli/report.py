"""What the commands say about a model."""

from typing import Any

import pandas as pd

from ..model import Model
from ..model.scoring import classifies, errors_of
from . import terminal

# A deep hierarchy's equations fill many screens, and would push the scores out of sight.
_MOST_LINES = 100
_STAGES_IN_FULL = 3


def show_result(estimator: Any, saved: bool) -> None:
    """Print the scores of a fit's best models, and then the chosen one."""
    model = estimator.model_
    terminal.show_frame(_best(estimator).drop(columns=["rank", "formula", "model"]))
    terminal.show()
    if saved and (lines := str(model).count("\n") + 1) > _MOST_LINES:
        terminal.show(f"The formula has {lines:,} lines. To see it: print(hisisso.load(MODEL))")
    else:
        terminal.show(model)
    terminal.show()


def _best(estimator: Any) -> pd.DataFrame:
    """The best model of each dimension and stage, or genetic programming's whole front."""
    models = estimator.models_
    if hasattr(estimator, "generations"):
        marks = ["chosen" if model is estimator.model_ else "" for model in models["model"]]
        return models.drop(columns="dimension").assign(**{"": marks})
    best = models[models["rank"] == 1]
    is_deep = getattr(estimator, "n_stages_", 1) > _STAGES_IN_FULL
    return best.drop_duplicates("stage", keep="last") if is_deep else best


def show_errors(
    title: str, model: Model, known: pd.Series, predicted: pd.Series, aside: bool = False
) -> None:
    """Print how one column of predictions compares with its known values."""
    errors = errors_of(known, predicted, classifies(model))
    terminal.show(f"{title} for {known.name}: {errors}", aside=aside)
