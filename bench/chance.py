"""How often AutoRegressor claims a formula for a shuffled target, and for the true one.

Each of the 28 real tables is cut to a few random rows. One with fewer rows gives all that it has.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from problems import data_folder, markdown

import hisisso as hs

SIZES = (10, 20, 50, 200)


def claims(path, rows, seed, target):
    warnings.simplefilter("ignore")
    table, random = pd.read_csv(path), np.random.default_rng(seed)
    table = table.iloc[random.permutation(len(table))[:rows]]
    y = table.iloc[:, -1].to_numpy()
    fitted = hs.AutoRegressor(n_jobs=1).fit(
        table.iloc[:, :-1], random.permutation(y) if target == "shuffled" else y
    )
    return {"rows": rows, "target": target, "claimed": fitted.assessment_.beats_chance}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1], help="tune on 10 and up")
    seeds, paths = parser.parse_args().seeds, sorted((data_folder() / "tables").glob("*.csv"))
    # A rare claim needs more fits to be measured than a common one.
    runs = [(seed, "shuffled") for seed in seeds] + [(seeds[0], "true")]
    tasks = (delayed(claims)(path, rows, *run) for run in runs for rows in SIZES for path in paths)
    fits = pd.DataFrame(Parallel(-1)(tasks)).groupby(["rows", "target"])["claimed"]
    table = fits.agg(lambda claimed: f"{claimed.sum()} of {len(claimed)}").unstack()
    print(markdown(table.reset_index().to_dict("records")))


if __name__ == "__main__":
    main()
