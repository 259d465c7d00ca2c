"""Generated tables and searches that the tests share with the processes that they start."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import hisisso as hs
from hisisso.validation import nested_cv

ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *filter(None, sys.path)])
}
COMMAND = [sys.executable, "-m", "hisisso"]


def generated(rows=60, features=5, seed=0):
    """No short formula fits it exactly, so every dimension is searched."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 3, (rows, features))).add_prefix("x")
    y = X["x0"] * X["x1"] / (X["x2"] + 0.7) + np.sin(X["x3"]) + random.normal(0, 0.05, rows)
    return X, y.rename("y")


def write_table(folder, **sizes):
    pd.concat(generated(**sizes), axis=1).to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


def write_job(folder, settings="desc_dim=2\nfcomplexity=2\nnf_sis=20\n", **sizes):
    X, y = generated(**sizes)
    pd.concat([y, X], axis=1).to_csv(folder / "train.dat", sep=" ", index_label="name")
    sizes = f"nsample={len(X)}\nnsf={X.shape[1]}\nops='(+)(-)(*)(/)(sqrt)(log)'\n"
    (folder / "SISSO.in").write_text(sizes + settings)
    return folder / "SISSO.in"


def regressor(n_jobs=1, search="classic", rung=2, **resources):
    limits = hs.Resources(**resources)
    return hs.SISSORegressor(3, rung, n_select=40, search=search, resources=limits, n_jobs=n_jobs)


def answer(estimator):
    """Every ranked formula, with its error to the last bit."""
    return estimator.models_[["formula", "rmse"]].to_numpy().tolist()


def search(**settings):
    return answer(regressor(**settings).fit(*generated()))


def validation(n_jobs=1, **settings):
    hierarchy = hs.HierarchicalRegressor(regressor(None, rung=1))
    result = nested_cv(hierarchy, *generated(), cv=3, inner_cv=2, n_jobs=n_jobs, **settings)
    return [result.folds["formula"].tolist(), result.predictions["predicted"].tolist()]


@contextmanager
def started(line, environment=(), **options):
    """A process whose output is piped, and which ends with the block, as do its children."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    variables = ENVIRONMENT | dict(environment)
    with psutil.Popen(
        list(map(str, line)), text=True, env=variables, **pipes, **options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for each in [*process.children(recursive=True), process]:
                    each.kill()


def output_of(line, **options):
    """The output of a process that must succeed. The limit turns a hang into a failure."""
    with started(line, **options) as process:
        out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return out
