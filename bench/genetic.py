"""Genetic programming beside Operon and gplearn, at equal threads.

python bench/genetic.py speed      GP1 and GP2, 2,000 formulas by 500 generations
python bench/genetic.py quality    errors at equal size limit, in half of Operon's time
python bench/genetic.py memory     the peak after 100 and after 2,000 generations
"""

import argparse
import resource
from dataclasses import replace

import numpy as np
import peers
from laws import read_laws
from problems import conductivity, folds, markdown, perovskites

import hisisso as hs

THREADS = 2
SEEDS = (101, 102, 103, 104, 105)
OPERATORS = "add sub mul div square sqrt exp log"
MAX_SIZE, MAX_DEPTH = 50, 10
# Operon stops at whichever of these comes first.
OPERON_BUDGET = {"max_evaluations": 500_000, "max_time": 6}


def speed():
    """Age-fitness culling keeps trees tiny, so a second run of ours culls as Operon does."""
    X, y = conductivity()
    gplearn_seconds, gplearn_size = peers.gplearn_generation(X, y, THREADS, generations=6)
    for name in ("gp1", "gp2"):
        preset = hs.GeneticRegressor.preset(name, random_state=0, n_jobs=THREADS)
        run = peers.operon(
            X,
            y,
            preset.operators,
            population_size=2000,
            generations=500,
            max_length=MAX_SIZE,
            max_depth=preset.max_depth,
            n_threads=THREADS,
            random_state=0,
        )
        error = rmse(run.predict(X, run.front[0]), y)
        yield speed_row(name, "Operon", run.seconds, run.seconds, run.mean_size, error)
        breeding = replace(preset.breeding, survival="fronts", tournament=2, linear_scaling=True)
        alike = hs.GeneticRegressor(
            **preset.get_params() | {"breeding": breeding, "max_size": MAX_SIZE}
        )
        for label, estimator in (("hisisso, preset", preset), ("hisisso, culled by fronts", alike)):
            stats, error = estimator.fit(X, y).stats_, estimator.models_["rmse"].min()
            yield speed_row(name, label, stats.seconds, run.seconds, stats.mean_size, error)
        if name == "gp1":
            label = "gplearn, from 6 generations"
            yield speed_row(name, label, 500 * gplearn_seconds, run.seconds, gplearn_size, np.nan)


def speed_row(name, tool, seconds, operon_seconds, size, error):
    return {
        "run": name.upper(),
        "tool": tool,
        "seconds": seconds,
        "times Operon's speed": operon_seconds / seconds,
        "mean nodes": size,
        "best training RMSE": error,
    }


def quality():
    """Medians over seeds, each with its own 80/20 split, for the most accurate formula of each
    front and for the one that each tool chooses. "matched" is our smallest formula that fits the
    training rows as well as Operon's best does. Units are ignored, as Operon has none."""
    gravity = next(law for law in read_laws() if law.name == "I.9.18")
    tables = {
        "conductivity": conductivity(),
        "a0": perovskites("a0", "a0"),
        "Feynman I.9.18, generated": gravity.table(12_500, 0),
    }
    columns = (
        "seconds",
        "best: training",
        "best: held out",
        "chosen: training",
        "chosen: held out",
    )
    for name, (X, y) in tables.items():
        runs = [dict(quality_runs(X, y, seed)) for seed in SEEDS]
        for tool in runs[0]:
            medians = np.median([run[tool] for run in runs], axis=0)
            yield {"data": name, "tool": tool} | dict(zip(columns, medians, strict=True))


def quality_runs(X, y, seed):
    parts = [(X.iloc[rows], y.iloc[rows]) for rows in folds(len(y), seed)[0]]

    def errors(*predictors):
        return [rmse(predict(X), y) for predict in predictors for X, y in parts]

    shared = {"max_depth": MAX_DEPTH, "random_state": seed}
    seconds, training = [], []
    for label, steps in (("Operon", 0), ("Operon, local search", 5)):
        settings = {"max_length": MAX_SIZE, "n_threads": THREADS, "optimizer_iterations": steps}
        run = peers.operon(*parts[0], OPERATORS, **settings, **shared, **OPERON_BUDGET)
        seconds.append(run.seconds)
        training.append(rmse(run.predict(parts[0][0], run.front[0]), parts[0][1]))
        yield label, [run.seconds, *errors(lambda X, r=run: r.predict(X, r.front[0]), run.predict)]
    # Breeding gets 40% of the faster Operon's time, which leaves room for the final tuning.
    settings = {"max_size": MAX_SIZE, "n_jobs": THREADS, "generations": 10**6, "units": None}
    ours = hs.GeneticRegressor(OPERATORS, max_time=0.4 * min(seconds), **settings, **shared)
    best = ours.fit(*parts[0]).models_["model"].iloc[-1]
    yield "hisisso", [ours.stats_.seconds, *errors(best.predict, ours.predict)]
    matched = [*ours.models_["model"][ours.models_["rmse"] <= min(training)], best][0]
    yield "hisisso, matched", [ours.stats_.seconds, *errors(matched.predict), np.nan, np.nan]


def rmse(predicted, y):
    """A formula that is undefined on a row has an infinite error."""
    return float(np.nan_to_num(np.sqrt(np.mean((predicted - y.to_numpy()) ** 2)), nan=np.inf))


def memory():
    X, y = conductivity()
    for generations in (100, 2000):
        hs.GeneticRegressor(generations=generations, random_state=0).fit(X, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        yield {"generations": generations, "peak MB": peak}


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (speed, quality, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("experiment", choices=experiments)
    print(markdown(list(experiments[parser.parse_args().experiment]())))
