"""The search that needs no settings: formulas are grown in folds, and judged on held-out rows."""

from .classifier import AutoClassifier
from .regressor import AutoRegressor, AutoStats

__all__ = ["AutoClassifier", "AutoRegressor", "AutoStats"]
