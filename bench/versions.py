"""This hisisso beside another version: the same fits in turn, each in a fresh process.

The steel job at complexity 7 takes many minutes, and runs only when named.
"""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
import numpy as np
import pandas as pd
from large_jobs import STEEL, from_file, from_table
from measure import generated
from problems import PROBLEMS, perovskites
from tasks import write_classification

import hisisso as hs
from hisisso.jobs import read_job


def whole(estimator, X, y, runs=1):
    return measure.fastest(lambda: estimator.fit(X, y), runs), [estimator.score(X, y)]


def steel(complexity):
    return whole(*from_file(STEEL, nsample=437, maxcomplexity=complexity, desc_dim=1))


def later_terms(problem, features, **settings):
    """One pass for a second or third term: those of a fit of three terms, less those of one."""
    X, y = PROBLEMS[problem]()
    fits = [
        hs.SISSORegressor(terms, n_select=100, **settings).fit(X.iloc[:, :features], y)
        for terms in (1, 3)
    ]
    one, three = (fit.stats_ for fit in fits)
    passes = (three.screened - one.screened) / one.expressions
    seconds = three.seconds["screening"] - one.seconds["screening"]
    return seconds / passes, measure.best_scores(fits[1])


def subsets(problem, terms, count):
    estimator, X, y = from_table(PROBLEMS[problem], dimension=terms, n_select=count)
    return estimator.fit(X, y).stats_.seconds["subsets"], measure.best_scores(estimator)


def classification_job():
    with TemporaryDirectory() as folder:
        write_classification(Path(folder), quick=False)

        def fit():
            job = read_job(Path(folder, "SISSO.in"))
            return job.estimator.fit(job.X, job.y)

        return measure.fastest(fit), measure.best_scores(fit(), "overlap")


def classes(rows, features, count, **settings):
    X, y = generated(rows, features)
    labels = pd.qcut(y, count, labels=False).rename("class")
    return whole(hs.SISSOClassifier(rung=1, **settings), X, labels)


def stages():
    estimator = hs.HierarchicalRegressor(hs.SISSORegressor(5, 1), n_stages="auto")
    return whole(estimator, *perovskites("a0", "B0"))


LARGE = {"rung": 3, "max_complexity": 5}
WORK = {
    "steel7": partial(steel, 7),
    "steel5": partial(steel, 5),
    "later terms, steel": partial(later_terms, "steel", 16, search="classic", **LARGE),
    "later terms, a0": partial(later_terms, "a0", 12, search="classic", **LARGE),
    "later terms, steel, refined": partial(later_terms, "steel", 16, **LARGE),
    "later terms, a0, refined": partial(later_terms, "a0", 12, **LARGE),
    "subsets of 3, a0": partial(subsets, "a0", 3, 1200),
    "subsets of 3, steel": partial(subsets, "steel", 3, 1200),
    "subsets of 4, a0": partial(subsets, "a0", 4, 150),
    "subsets of 4, steel": partial(subsets, "steel", 4, 150),
    "subsets of 5, a0": partial(subsets, "a0", 5, 45),
    "subsets of 5, steel": partial(subsets, "steel", 5, 45),
    "classification job": classification_job,
    "classic classifier, 500 rows": partial(classes, 500, 10, 2, search="classic"),
    "classic classifier, 5,000 rows": partial(classes, 5000, 10, 2, search="classic"),
    "30 classes": partial(classes, 500, 20, 30),
    "automatic stages": stages,
    "tall table": lambda: whole(*from_table(partial(generated, 50_000, 16), n_select=100)),
    "default search, a0": lambda: whole(hs.SISSORegressor(), *PROBLEMS["a0"](), runs=3),
    "small fit": lambda: whole(*from_table(partial(generated, 100), rung=1), runs=20),
}


def run(python, name):
    command = [python, __file__, "--here", name]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compared(name, other, runs):
    turns = [(run(other, name), run(sys.executable, name)) for _ in range(runs)]
    (theirs, before), (ours, after) = map(min, zip(*turns, strict=True))
    same = len(before) == len(after) and np.allclose(before, after, rtol=1e-9, atol=0)
    times = {"other, s": theirs, "this, s": ours, "times faster": theirs / ours}
    return {"work": name, **times, "same answer": "yes" if same else f"{before}, {after}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--beside", metavar="PYTHON", help="an interpreter with the other version")
    which.add_argument("--here", choices=WORK, metavar="WORK", help="time one fit in this process")
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="the work that contains this")
    parser.add_argument("--runs", type=int, default=1, help="the fastest of this many counts")
    options = parser.parse_args()
    if options.here:
        return print(json.dumps(WORK[options.here]()))
    measure.show_machine()
    chosen = [name for name in WORK if any(text in name for text in options.only or ())]
    names = chosen if options.only else list(WORK)[1:]
    return measure.show("Speed", [compared(name, options.beside, options.runs) for name in names])


if __name__ == "__main__":
    main()
