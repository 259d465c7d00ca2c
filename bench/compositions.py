"""AutoRegressor from chemical formulas alone, beside a forest on the same rows' Magpie features.

python bench/compositions.py tables    test errors over the forest's, split as in accuracy.py
python bench/compositions.py steels    the MAE on Matbench's five folds
python bench/compositions.py speed     reading and predicting 100,000 generated formulas
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import accuracy
import measure
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from problems import data_folder, markdown

import hisisso as hs

FOLDS = "matbench_steels_folds.csv"


def fitted(X, y):
    warnings.simplefilter("ignore")
    return hs.AutoRegressor(composition="formula", n_jobs=1).fit(X, y)


def ratio(path, seed):
    (X, y), (new, actual) = accuracy.split(path, seed)
    ours = np.nan_to_num(fitted(X, y).predict(new) - actual, nan=10 * np.ptp(y))
    (X, y), (new, actual) = accuracy.split(data_folder() / "tables" / path.name, seed)
    forest = accuracy.ESTIMATORS["forest"]().fit(X, y).predict(new) - actual
    return np.linalg.norm(ours) / np.linalg.norm(forest)


def tables(seeds):
    paths = [p for p in sorted((data_folder() / "formulas").glob("*.csv")) if p.name != FOLDS]
    ratios = Parallel(-1)(delayed(ratio)(path, seed) for path in paths for seed in seeds)
    by_table = dict(zip((p.stem for p in paths), np.reshape(ratios, (len(paths), -1)), strict=True))
    for name, own in (by_table | {"all": np.array(ratios)}).items():
        yield {"table": name, "over the forest": accuracy.geometric_mean(own), "worst": own.max()}


def steels(_):
    table = pd.read_csv(data_folder() / "formulas" / "matbench_steels.csv")
    y, fold = table.pop(table.columns[-1]), pd.read_csv(data_folder() / "formulas" / FOLDS)["fold"]
    models = Parallel(-1)(delayed(fitted)(table[fold != k], y[fold != k]) for k in range(5))
    errors = [
        np.abs(m.predict(table[fold == k]) - y[fold == k]).mean() for k, m in enumerate(models)
    ]
    yield {"MAE (MPa)": np.mean(errors), "spread over the folds": np.std(errors)}


def speed(_):
    table = pd.read_csv(data_folder() / "formulas" / "aflow_bulk_modulus_vrh.csv", nrows=600)
    model, random = fitted(table[["formula"]], table.iloc[:, 1]).model_, np.random.default_rng(0)
    symbols = random.choice(sorted(model.trust.elements), (100_000, 4))
    amounts = random.integers(1, 10, symbols.shape).astype(str)
    formulas = ["".join(row) for row in np.char.add(symbols, amounts)]
    yield measure.at_most("Python, s", measure.timed(lambda: model.predict_interval(formulas)), 5)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.json"))
        Path(folder, "new.csv").write_text("\n".join(["formula", *formulas]))
        line = [
            sys.executable,
            "-m",
            "hisisso",
            "predict",
            "model.json",
            "new.csv",
            "-o",
            "out.csv",
        ]
        seconds = measure.timed(
            lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True)
        )
    yield measure.at_most("The command, s", seconds, 5)


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (tables, steels, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="tune on 10 and up")
    arguments = parser.parse_args()
    print(markdown(list(experiments[arguments.experiment](arguments.seeds))))
