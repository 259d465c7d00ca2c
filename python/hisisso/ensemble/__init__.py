"""Ensembles of formulas, whose disagreement and held-out errors give prediction intervals."""

from .classifier import EnsembleClassifier
from .regressor import EnsembleRegressor

__all__ = ["EnsembleClassifier", "EnsembleRegressor"]
