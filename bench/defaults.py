"""Test errors of the default SISSO search beside its alternatives.

    python bench/defaults.py choose     the experiment behind the defaults, on seeds 0 to 2
    python bench/defaults.py search     the default against classic SISSO, on fresh seeds
    python bench/defaults.py stages     n_stages="auto" against a random forest, on fresh seeds
    python bench/defaults.py classes    the classifier against the tolerance factor τ
    python bench/defaults.py tolerance  the default classifiers against a forest on that table

An error is the pooled test RMSE of five folds; its mean and spread are over the split seeds.
"""

import argparse
import time
from unittest import mock

import numpy as np
from joblib import Parallel, delayed
from problems import PROBLEMS, folds, markdown, perovskites, tolerance_factor
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score

import hisisso as hs
from hisisso.sisso import refined
from hisisso.sisso.steps import Taming

CHOOSING_SEEDS, FRESH_SEEDS = (0, 1, 2), (201, 202, 203)
TERMS = {"octets": 4, "alloy": 3, "redox": 3}
CLASSIC = {"search": "classic", "n_select": 30, "n_residuals": 10}
# Each alternative changes the estimator's parameters, or a constant of the refined search.
ALTERNATIVES = {
    "default": ({}, {}),
    "classic": (CLASSIC, {}),
    "n_select=20": ({"n_select": 20}, {}),
    "no replacement": ({}, {"ROUNDS": 0}),
    "row share 0.03": ({}, {"TAME": refined.TAME._replace(max_row_share=0.03)}),
    "no row share": ({}, {"TAME": refined.TAME._replace(max_row_share=1.0)}),
    "no taming": ({}, {"TAME": Taming()}),
}


def sisso(name, **parameters):
    return hs.SISSORegressor(TERMS.get(name, 5), 1 if name == "redox" else 2, **parameters)


def held_out(estimator, X, y, splits):
    """Each row's test error, and the fitted estimators. Folds run side by side."""

    def fit(train):
        return clone(estimator).fit(X.iloc[train], y.iloc[train])

    fitted = Parallel(-1, prefer="threads")(delayed(fit)(train) for train, _ in splits)
    errors = np.empty(len(y))
    for each, (_, test) in zip(fitted, splits, strict=True):
        errors[test] = each.predict(X.iloc[test]) - y.iloc[test]
    return errors, fitted


def errors_by_seed(estimator, X, y, seeds):
    return np.array([held_out(estimator, X, y, folds(len(y), seed))[0] for seed in seeds])


def rmse(errors):
    return np.sqrt(np.mean(errors**2, axis=-1))


def with_spread(errors):
    return f"{rmse(errors).mean():.3g} ± {rmse(errors).std(ddof=1):.2g}"


def choose(names):
    """To save time, the exfoliation table is cut to 1,000 rows and the redox one to 200 columns."""
    for name in names or PROBLEMS:
        X, y = PROBLEMS[name]()
        X, y = X.iloc[:1000, :200], y.iloc[:1000]
        row = {"data": name}
        for label, (parameters, policy) in ALTERNATIVES.items():
            with mock.patch.dict(vars(refined), policy):
                errors = errors_by_seed(sisso(name, n_jobs=1, **parameters), X, y, CHOOSING_SEEDS)
            row[label] = rmse(errors).mean()
        yield row


def search(names):
    for name in names or ("a0", "B0", "ln_kappa", "exfoliation", "steel", "octets"):
        X, y = PROBLEMS[name]()
        ours, classic, mean = (
            errors_by_seed(estimator, X, y, FRESH_SEEDS)
            for estimator in (
                sisso(name, n_jobs=1),
                sisso(name, n_jobs=1, **CLASSIC),
                DummyRegressor(),
            )
        )
        gaps = rmse(ours) - rmse(classic)
        yield {
            "data": name,
            "default": with_spread(ours),
            "classic": with_spread(classic),
            "difference ± paired s.e.": f"{gaps.mean():+.2g} ± {gaps.std(ddof=1) / 3**0.5:.2g}",
            "worst seed": rmse(ours).max(),
            "predicting the mean": rmse(mean).mean(),
            "seconds a fit": sisso(name).fit(X, y).stats_.seconds["total"],
        }


def stages(names):
    sites = hs.datasets.load_perovskites().extras
    estimators = {
        "forest": RandomForestRegressor(200, random_state=0),
        "2 stages": hs.HierarchicalRegressor(hs.SISSORegressor(5, 1, n_jobs=1)),
        "auto": hs.HierarchicalRegressor(hs.SISSORegressor(5, 1, n_jobs=1), n_stages="auto"),
    }
    for name in names or ("a0", "B0"):
        X, y = perovskites(name, "B0")
        for label, estimator in estimators.items():
            runs = [held_out(estimator, X, y, folds(len(y), seed)) for seed in FRESH_SEEDS]
            errors = np.array([errors for errors, _ in runs])
            row = {"target": name, "model": label, "test RMSE": with_spread(errors)}
            for site in "AB":
                splits = list(GroupKFold(5).split(X, y, sites[site]))
                row[f"unseen {site}"] = rmse(held_out(estimator, X, y, splits)[0])
            fitted = [each for _, run in runs for each in run if label != "forest"]
            row["stages"] = fitted and f"{np.median([each.n_stages_ for each in fitted]):.0f}"
            row["operators"] = fitted and f"{np.median([each.model_.size for each in fitted]):.0f}"
            yield {key: value or "" for key, value in row.items()}


def classes(_):
    """Four sizes of space, each validated on the published training rows and then tested."""
    X, y, train, tau = tolerance_factor()
    inner = StratifiedKFold(5, shuffle=True, random_state=0)
    for rung, cap in ((1, None), (2, None), (3, 4), (3, 5)):
        estimator = hs.SISSOClassifier(rung=rung, max_complexity=cap)
        validated = cross_val_score(estimator, X[train], y[train], cv=inner).mean()
        started = time.perf_counter()
        estimator.fit(X[train], y[train])
        yield {
            "rung, cap": f"{rung}, {cap}",
            "validation accuracy": validated,
            "right of 116": (estimator.predict(X[~train]) == y[~train]).sum(),
            "τ": (tau[~train] == y[~train]).sum(),
            "seconds": time.perf_counter() - started,
            "descriptors": "; ".join(map(str, estimator.model_.descriptors)),
        }


def tolerance(_):
    """Five stratified folds of all rows, from the radii and oxidation states alone."""
    X, y, *_ = tolerance_factor()
    estimators = {
        "AutoClassifier()": hs.AutoClassifier(n_jobs=1),
        "SISSOClassifier()": hs.SISSOClassifier(n_jobs=1),
        "forest": RandomForestClassifier(random_state=0),
    }
    runs = [
        hs.validation.compare(estimators, X.iloc[:, :6], y, random_state=s) for s in FRESH_SEEDS
    ]
    for name in estimators:
        found = np.array([run[name].accuracy for run in runs])
        yield {"method": name, "accuracy": f"{found.mean():.1%} ± {100 * found.std(ddof=1):.1f}"}


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (choose, search, stages, classes, tolerance)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("data", nargs="*", help="only these data sets")
    arguments = parser.parse_args()
    print(markdown(list(experiments[arguments.experiment](arguments.data))))
