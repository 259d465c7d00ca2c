"""Test errors from rows that no fit has seen: nested validation, comparisons, extrapolation."""

from .api import compare, nested_cv
from .elements import ElementSplit
from .extrapolation import ExtrapolationSplit
from .results import Comparison, Validation

__all__ = ["Comparison", "ElementSplit", "ExtrapolationSplit", "Validation", "compare", "nested_cv"]
