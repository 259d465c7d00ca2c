"""Test errors from rows that no fit has seen: nested validation, comparisons, extrapolation."""

from .api import compare, nested_cv
from .results import Comparison, Validation
from .splits import ExtrapolationSplit

__all__ = ["Comparison", "ExtrapolationSplit", "Validation", "compare", "nested_cv"]
