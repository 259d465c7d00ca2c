"""Genetic programming: a population of formulas, bred and culled towards small error and size."""

from .breeding import Breeding
from .regressor import GeneticRegressor, GeneticStats

__all__ = ["Breeding", "GeneticRegressor", "GeneticStats"]
