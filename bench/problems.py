"""The public data sets as (X, y) pairs, read from the folder that HISISSO_DATA names."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import hisisso as hs
from hisisso.jobs import read_job

warnings.simplefilter("ignore", hs.HisissoWarning)


def data_folder():
    if not os.environ.get("HISISSO_DATA"):
        raise SystemExit("Set HISISSO_DATA to the folder of data sets; see docs/benchmarks.md.")
    return Path(os.environ["HISISSO_DATA"])


def perovskites(target, features, charges=True):
    data = hs.datasets.load_perovskites(features)
    X = data.features if charges else data.features.iloc[:, :16]
    return X, data.targets.filter(like=target).iloc[:, 0]


def conductivity():
    data = hs.datasets.load_thermal_conductivity()
    return data.features.drop(columns="T (K)"), data.targets.iloc[:, 0]


def log_conductivity():
    X, y = conductivity()
    return X, np.log(y).rename("ln_kappa")


def octets():
    data = hs.datasets.load_octets()
    return data.features, data.targets.iloc[:, 0]


def job_table(settings, **overrides):
    """A job's table, with the job's units in its headers."""
    job = read_job(data_folder() / "jobs" / settings, overrides)
    units = job.estimator.units if isinstance(job.estimator.units, dict) else {}
    return job.X.rename(
        columns={n: f"{n} ({unit})" for n, unit in units.items() if str(unit)}
    ), job.y


def redox():
    table = hs.read_table(data_folder() / "wide_redox" / "train.dat")
    return table.iloc[:, 1:], table.iloc[:, 0]


PROBLEMS = {
    "a0": lambda: perovskites("a0", "a0"),
    "B0": lambda: perovskites("B0", "B0", charges=False),
    "ln_kappa": log_conductivity,
    "kappa": conductivity,
    "octets": octets,
    "exfoliation": lambda: job_table("exfoliation/rung_2/sisso.json"),
    "steel": lambda: job_table("steel_fatigue/SISSO.in", nsample="437"),
    "alloy": lambda: job_table("alloy_yield/SISSO.in"),
    "redox": redox,
}


def folds(rows, seed):
    """Five (train, test) pairs of a shuffled table."""
    parts = np.array_split(np.random.default_rng(seed).permutation(rows), 5)
    return [(np.setdiff1d(np.arange(rows), test), test) for test in parts]


def markdown(rows):
    """A list of dicts as a Markdown table, with three significant digits."""
    table = pd.DataFrame(rows).fillna("")
    table = table.map(lambda x: f"{x:.3g}" if isinstance(x, float) else str(x))
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def tolerance_factor():
    """Radii, their ratios and oxidation states; the class; the published training rows; and τ's
    own predictions (Bartel et al., Sci. Adv. 2019)."""
    table = hs.read_table(data_folder() / "tolerance_factor" / "TableS1.csv")
    radii = {site: table[f"r{site} (Ang)"] for site in "ABX"}
    ratios = {f"r{a}/r{b}": radii[a] / radii[b] for a, b in ("AB", "BX", "AX")}
    X = table[["nA", "nB", "nX", *(radius.name for radius in radii.values())]].assign(**ratios)
    return X, table["exp_label"].astype(int), table["is_train"] == 1, table["tau_pred"]
