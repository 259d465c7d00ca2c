"""Finding Slack's formula again from its values."""

import numpy as np
import pandas as pd
from sklearn.base import clone

import hisisso as hs
from hisisso import plots
from hisisso.validation import compare

from . import paper
from .study import SLACK

EXPONENTS = {"A": 1, "Θe": 3, "M": 1, "V": 1, "np": 1 / 3, "n": -4 / 3, "γe": -2}


def by_breeding(study):
    """Slack's column from its seven factors, where it agrees with his formula"""
    X, column = study.data.features, study.data.extras[SLACK]
    consistent = np.isclose(column, _recomputed(study), rtol=0.01, atol=0)
    print(f"It agrees on {consistent.sum()} of {len(X)} rows.")
    settings = {"features": list(EXPONENTS), **study.size.genetic}
    preset, default = (
        hs.GeneticRegressor.preset("slack", **settings),
        hs.GeneticRegressor(**settings),
    )
    printed = hs.FormulaRegressor(paper.REDISCOVERED)
    runs = {
        "printed Eq. 3, all rows": (printed, slice(None)),
        "preset, all rows": (preset, slice(None)),
        "printed Eq. 3, consistent rows": (printed, consistent),
        "preset, consistent rows": (preset, consistent),
        "default, consistent rows": (default, consistent),
    }
    scores = {
        name: _scores(study, each, X[rows], column[rows]) for name, (each, rows) in runs.items()
    }
    table = pd.DataFrame(scores).T.rename_axis("search")
    table["printed R²"] = pd.Series({"printed Eq. 3, all rows": paper.REDISCOVERED_R2})
    study.save_summary("rediscovery", table)
    found = default.set_params(random_state=0).fit(X[consistent], column[consistent])
    print(found.model_)
    study.save_model("rediscovery", found.model_)
    figure = plots.parity(found, X[consistent], column[consistent], log=True)
    study.save_figure("rediscovery_parity", figure)


def _scores(study, estimator, X, y):
    runs = [clone(estimator)]
    if hasattr(estimator, "random_state"):
        runs = [clone(estimator).set_params(random_state=seed) for seed in range(study.size.seeds)]
    fitted = [run.fit(X, y).score(X, y) for run in runs]
    held_out = compare([estimator], X, y, cv=min(5, study.size.folds)).summary["test_r2"].item()
    return {"median R²": np.median(fitted), "worst R²": min(fitted), "held-out R²": held_out}


def by_power_law(study):
    """Slack's exponents, by the power-law link on values recomputed from his formula"""
    law = hs.SISSORegressor(len(EXPONENTS), rung=0, link="log", features=list(EXPONENTS))
    model = law.fit(study.data.features, _recomputed(study)).model_
    found = pd.Series(model.coefficients, map(str, model.descriptors))
    table = pd.DataFrame({"Slack's exponent": EXPONENTS, "found": found}).rename_axis("column")
    table["difference"] = (table["found"] - table["Slack's exponent"]).abs().map("{:.0e}".format)
    study.save_summary("exponents", table)


def _recomputed(study):
    X = study.data.features
    return pd.Series(hs.baselines.slack().fit(X, study.kappa).predict(X), X.index, name=SLACK)
