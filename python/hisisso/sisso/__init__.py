"""SISSO: expand the features, screen the expressions, and search subsets of the best."""

from .classifier import SISSOClassifier
from .options import Ranking, Resources, Rules
from .planning import Plan
from .regressor import SISSORegressor
from .search import SearchStats

__all__ = [
    "Plan",
    "Ranking",
    "Resources",
    "Rules",
    "SISSOClassifier",
    "SISSORegressor",
    "SearchStats",
]
