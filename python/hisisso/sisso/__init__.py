"""SISSO: expand the features, screen the expressions, and search subsets of the best."""

from .classifier import SISSOClassifier
from .options import Ranking, Rules
from .planning.planner import Plan
from .regressor import SISSORegressor
from .search import SearchStats

__all__ = ["Plan", "Ranking", "Rules", "SISSOClassifier", "SISSORegressor", "SearchStats"]
