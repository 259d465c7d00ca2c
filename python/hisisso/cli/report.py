"""What the commands say about a model."""

import pandas as pd

from .._predictions import classifies, errors_of
from ..model import Model
from . import terminal


def show_best(models: pd.DataFrame) -> None:
    """Print the scores of the best model of each dimension and stage."""
    best = models[models["rank"] == 1]
    terminal.show_frame(best.drop(columns=["rank", "formula", "model"]))
    terminal.show()


def show_errors(
    title: str, model: Model, known: pd.Series, predicted: pd.Series, aside: bool = False
) -> None:
    """Print how one column of predictions compares with its known values."""
    errors = errors_of(known, predicted, classifies(model))
    terminal.show(f"{title} for {known.name}: {errors}", aside=aside)
