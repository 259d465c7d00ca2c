"""Ensembles of formulas, whose disagreement and held-out errors give prediction intervals."""

from .regressor import EnsembleRegressor

__all__ = ["EnsembleRegressor"]
