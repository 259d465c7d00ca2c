"""Test errors on 28 real tables, over those of a 100-tree random forest.

Rows are shuffled by the seed. The first three quarters, at most 600, train, and all others test.
Each fit has one thread. Operon gets the processor time that AutoRegressor took on the same split.
A blow-up is an error over 1.25 times that of predicting the mean, where the forest's is not.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import peers
from joblib import Parallel, delayed
from problems import data_folder, markdown
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor

import hisisso as hs
from hisisso.growth.terms import reader_size

ESTIMATORS = {
    "mean": DummyRegressor,
    "forest": partial(RandomForestRegressor, 100, random_state=0),
    "boosting": partial(GradientBoostingRegressor, n_estimators=500, subsample=0.7, random_state=0),
    "auto": partial(hs.AutoRegressor, n_jobs=1),
    "auto-20": partial(hs.AutoRegressor, max_size=20, n_jobs=1),
    "auto-effort-0.25": partial(hs.AutoRegressor, effort=0.25, n_jobs=1),
    "sisso": partial(hs.SISSORegressor, n_jobs=1),
    "stages": lambda: hs.HierarchicalRegressor(hs.SISSORegressor(5, 1, n_jobs=1)),
    "genetic": partial(hs.GeneticRegressor, random_state=0, n_jobs=1),
}
COVERAGES = ["coverage", "in the lowest tenth", "in the highest"]
OPERON_OPERATORS = "add sub mul div square sqrt exp log tanh abs"


def split(path, seed):
    table = pd.read_csv(path)
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))]
    cut = min(600, len(table) * 3 // 4)
    return [(part.iloc[:, :-1], part.iloc[:, -1]) for part in (table[:cut], table[cut:])]


def operon(X, y, new, seconds):
    settings = {"optimizer_iterations": 5, "max_length": 50, "random_state": 0}
    run = peers.operon(X, y, OPERON_OPERATORS, max_time=max(1, round(seconds)), **settings)
    return run.predict(new, run.front[0])


def coverage(fitted, new, actual):
    """That of 90% intervals: on all rows, and on each outer tenth of the predictions."""
    intervals = fitted.predict_interval(new).sort_values("predicted", kind="stable")
    held = actual[intervals.index].between(intervals["lower"], intervals["upper"]).to_numpy()
    tenth = max(1, len(held) // 10)
    return dict(zip(COVERAGES, map(np.mean, (held, held[:tenth], held[-tenth:])), strict=True))


def attempts(path, seed, methods):
    warnings.simplefilter("ignore")
    (X, y), (new, actual) = split(path, seed)
    records = {}
    for name in methods:
        started, record = time.process_time(), {"table": path.stem, "seed": seed, "method": name}
        if name == "operon":
            predicted = operon(X, y, new, records["auto"]["seconds"])
        else:
            fitted = ESTIMATORS[name]().fit(X, y)
            predicted = fitted.predict(new)
            record["size"] = reader_size(fitted.model_) if hasattr(fitted, "model_") else np.nan
            if hasattr(fitted, "assessment_"):
                record |= {"stated": fitted.test_rmse_} | coverage(fitted, new, actual)
        # A row without a prediction counts as one that is missed by ten times the target's range.
        misses = np.nan_to_num(predicted - actual.to_numpy(), nan=10 * np.ptp(y))
        records[name] = record | {
            "seconds": time.process_time() - started,
            "error": np.sqrt(np.mean(misses**2)),
        }
    mean, forest = records["mean"]["error"], records["forest"]["error"]
    return [
        each | {"ratio": each["error"] / forest, "blown": each["error"] > 1.25 * mean >= forest}
        for each in records.values()
    ]


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="tune on 10 and up")
    parser.add_argument(
        "--only", nargs="+", choices=[*ESTIMATORS, "operon"], help="operon needs auto"
    )
    parser.add_argument("--save", help="a CSV file for every fit's figures")
    arguments = parser.parse_args()
    methods = [
        m for m in [*ESTIMATORS, "operon"] if m in ("mean", "forest", *(arguments.only or [m]))
    ]
    paths = sorted((data_folder() / "tables").glob("*.csv"))
    tasks = (delayed(attempts)(path, seed, methods) for seed in arguments.seeds for path in paths)
    fits = pd.DataFrame([record for records in Parallel(-1)(tasks) for record in records])
    fits = fits.reindex(columns=fits.columns.union(["stated", *COVERAGES], sort=False))
    if arguments.save:
        fits.to_csv(arguments.save, index=False)
    rows = [
        {
            "method": method,
            "geometric mean": geometric_mean(own["ratio"]),
            "median": own["ratio"].median(),
            f"blow-ups in {len(own)}": own["blown"].sum(),
            "median size": own["size"].median(),
            "stated error over test error": geometric_mean(own["stated"] / own["error"]),
            **own[COVERAGES].mean(),
            "processor seconds": own["seconds"].mean(),
        }
        for method, own in fits.groupby("method", sort=False)
    ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
