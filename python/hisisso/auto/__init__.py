"""The search that needs no settings: formulas are grown in folds, and judged on held-out rows."""

from .regressor import AutoRegressor, AutoStats

__all__ = ["AutoRegressor", "AutoStats"]
