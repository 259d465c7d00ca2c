"""Coverage and width of 90% intervals on held-out perovskites, and on unseen elements.

    python bench/intervals.py [--seeds 101 102 103] [--members 48] [--estimator hierarchy]
                              [--tests "random rows"]

Every figure pools five folds, and is the mean over the split seeds; the coverage also has its
range. Unseen elements are tested twice: with the usual calibration on held-out rows, and with
`groups`, which holds out whole elements.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold

import hisisso as hs

ESTIMATORS = {
    "hierarchy": hs.HierarchicalRegressor(),
    "rung1": hs.SISSORegressor(rung=1, dimension=3),
    "rung2": hs.SISSORegressor(),
}
# What is held out: the site whose elements stay together, and whether the ensemble is told.
TESTS = {
    "random rows": (None, False),
    "unseen A": ("A", False),
    "unseen A, groups": ("A", True),
    "unseen B": ("B", False),
    "unseen B, groups": ("B", True),
}


def held_out(ensemble, X, y, elements, told, seed):
    """Each row's interval from the ensemble that was fitted without its fold."""
    folds = (KFold if elements is None else GroupKFold)(5, shuffle=True, random_state=seed)
    for train, test in folds.split(X, y, elements):
        ensemble.fit(X.iloc[train], y.iloc[train], groups=elements.iloc[train] if told else None)
        rows = X.iloc[test]
        yield ensemble.predict_interval(rows).assign(
            actual=y.iloc[test],
            formula=ensemble.model_.scores(rows)[:, 0],
            outside=ensemble.domain_.check(rows)["outside"],
        )


def scores(rows):
    def rmse(column):
        return np.sqrt(np.mean((rows[column] - rows["actual"]).to_numpy() ** 2))

    return {
        "coverage": rows["actual"].between(rows["lower"], rows["upper"]).mean(),
        "median width": (rows["upper"] - rows["lower"]).median(),
        "RMSE": rmse("predicted"),
        "formula's RMSE": rmse("formula"),
        "outside": rows["outside"].mean(),
    }


def measure(ensemble, data, target, test, seeds):
    site, told = TESTS[test]
    problem = (data.features, data.targets[target], data.extras.get(site), told)
    runs = pd.DataFrame(scores(pd.concat(held_out(ensemble, *problem, seed))) for seed in seeds)
    spread = {"lowest": runs["coverage"].min(), "highest": runs["coverage"].max()}
    return {"coverage": None, **spread, **runs.mean(skipna=False)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--members", type=int, default=hs.EnsembleRegressor().n_members)
    parser.add_argument("--estimator", choices=ESTIMATORS, default="rung1")
    parser.add_argument("--tests", choices=TESTS, nargs="+", default=list(TESTS))
    options = parser.parse_args()
    data = hs.datasets.load_perovskites()
    ensemble = hs.EnsembleRegressor(ESTIMATORS[options.estimator], options.members)
    results = {
        (target, test): measure(ensemble, data, target, test, options.seeds)
        for target in data.targets
        for test in options.tests
    }
    print(pd.DataFrame(results).T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
