"""Screening: build new compositions from per-element features, and rank them by a model.

>>> data = datasets.load_perovskites()
>>> sites = site_tables(data.features, data.extras)
>>> rank(model, build(["ABO3", "A2BB'O6"], sites)).head(10)
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
