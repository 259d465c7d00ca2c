"""Simulated campaigns on real tables: how many of the best 5% each way of picking finds.

Each starts from 20 random rows, and then picks ten batches of five, with a new fit before each.
Rows with equal features are merged first. The forest has 100 trees, and its expected improvement
comes from their mean and spread. Random picks are given by their expectation.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from problems import data_folder, markdown
from scipy.stats import norm
from sklearn.ensemble import RandomForestRegressor

import hisisso as hs

START, BATCHES, BATCH, BEST = 20, 10, 5, 0.05
GOALS = {
    "aflow_bulk_modulus_vrh": "highest",
    "crossed_barrel_toughness": "highest",
    "heusler_formation_energy": "lowest",
    "uci_concrete": "highest",
}


def suggested(X, y, pool, goal, effort):
    fitted = hs.AutoRegressor(effort, n_jobs=1).fit(X, y)
    return hs.candidates.suggest(fitted, pool, BATCH, goal=goal).index


def forest(X, y, pool, goal, _):
    y = y if goal == "highest" else -y
    trees = RandomForestRegressor(100, random_state=0).fit(X.to_numpy(), y).estimators_
    votes = np.array([tree.predict(pool.to_numpy()) for tree in trees])
    spread = votes.std(axis=0).clip(1e-12)
    z = (votes.mean(axis=0) - y.max()) / spread
    return pool.index[np.argsort(-spread * (z * norm.cdf(z) + norm.pdf(z)), kind="stable")[:BATCH]]


def campaign(name, goal, seed, effort):
    warnings.simplefilter("ignore")
    table = pd.read_csv(data_folder() / "tables" / f"{name}.csv")
    table = table.groupby(list(table.columns[:-1]), as_index=False).mean()
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    best = y.rank(method="first", ascending=goal == "lowest") <= BEST * len(y)
    start = list(np.random.default_rng(seed).permutation(len(y))[:START])
    found = {"table": name, "random": BATCHES * BATCH * best.drop(start).mean()}
    for pick in (suggested, forest):
        seen = list(start)
        for _ in range(BATCHES):
            seen += list(pick(X.loc[seen], y[seen], X.drop(seen), goal, effort))
        found[pick.__name__] = best[seen[START:]].sum()
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(10), help="tune on 10 and up")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--tables", nargs="+", metavar="NAME=GOAL", help="in place of the four")
    options = parser.parse_args()
    goals = dict(each.split("=") for each in options.tables) if options.tables else GOALS
    runs = [(name, goal, seed) for name, goal in goals.items() for seed in options.seeds]
    found = pd.DataFrame(Parallel(-1)(delayed(campaign)(*run, options.effort) for run in runs))
    found = pd.concat([found, found.assign(table="all")])
    found["lead"] = found["suggested"] - found["forest"]
    table = found.groupby("table", sort=False).mean()
    table["its standard error"] = found.groupby("table")["lead"].sem()
    print(markdown(table.reset_index().to_dict("records")))


if __name__ == "__main__":
    main()
