"""Formulas that the user types: reading them, and fitting their constants."""

from .regressor import FormulaRegressor

__all__ = ["FormulaRegressor"]
