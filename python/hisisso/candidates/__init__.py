"""Screening: build new compositions from per-element features, and rank them by a model.

>>> data = datasets.load_perovskites()
>>> sites = site_tables(data.features, data.extras)
>>> rank(model, build(["ABO3", "A2BB'O6"], sites)).head(10)
"""

from .compositions import MAX_CANDIDATES, build
from .ranking import rank
from .sites import for_site, site_tables
from .suggestions import suggest

__all__ = ["MAX_CANDIDATES", "build", "for_site", "rank", "site_tables", "suggest"]
