"""Hierarchical symbolic regression: fitted formulas become features of the next search."""

from .regressor import HierarchicalRegressor
from .transfer import Transfer

__all__ = ["HierarchicalRegressor", "Transfer"]
