"""Every feature on a tiny, a usual and a ten-times-usual generated input, to find slow corners.

"growth" is the large input's time over the usual one's, and "job" how much the work itself grew.
Commands are timed with their start-up. compositions.py times chemical formulas.
"""

import pickle
import subprocess
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
import numpy as np
import pandas as pd
from matplotlib import pyplot
from measure import at_most, generated
from sklearn.model_selection import cross_val_score

import hisisso as hs
from hisisso import candidates, plots
from hisisso.validation import nested_cv

UNARY = "mul inv square cube sqrt cbrt exp neg_exp log abs sin cos cauchy"
ROWS, MANY_ROWS, STAGES = (30, 500, 5000), (30, 20_000, 200_000), (1, 4, 40)
FEATURES = {}
scratch = TemporaryDirectory()


def feature(name, sizes=ROWS, of="rows", job=float):
    """Registers a function that prepares an input of some size, and returns the work to time.

    `job` gives the amount of work at a size.
    """
    return lambda prepare: FEATURES.setdefault(name, (prepare, sizes, of, job))[0]


def path(name):
    return Path(scratch.name, name)


def rung1(**settings):
    return hs.SISSORegressor(rung=1, **settings)


def classes(rows):
    X, y = generated(rows)
    return X, (y > y.median()).astype(int).rename("class")


@cache
def table_file(rows, suffix=".csv", features=10):
    X, y = generated(rows, features)
    hs.write_table(X.join(y), file := path(f"{rows}x{features}{suffix}"))
    return file


@cache
def deep(stages):
    return hs.HierarchicalRegressor(n_stages=stages).fit(*generated(200)).model_


def automatic(**settings):
    return hs.AutoRegressor(effort=0.1, **settings)


@cache
def assessed(rows):
    return automatic().fit(*generated(rows))


def model_file(stages):
    deep(stages).save(file := path(f"{stages}.json"))
    return file


def python(*words):
    command = [sys.executable, *map(str, words)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def hisisso(line, *words):
    return python("-m", "hisisso", *line.split(), *words)


def fitting(estimator, table, rows):
    return partial(estimator.fit, *table(rows))


def using(use, stages):
    # A fresh copy each time, because a model keeps what it has once worked out.
    stored = pickle.dumps(deep(stages))
    return lambda: use(pickle.loads(stored))


def drawing(plot, *args):
    def draw():
        plot(*args).savefig(path("figure.png"))
        pyplot.close()

    return draw


for name, estimator in {
    "rung 1": rung1(),
    "rung 2": hs.SISSORegressor(),
    "rung 2, classic": hs.SISSORegressor(search="classic"),
    "rung 3, mostly unary": hs.SISSORegressor(2, 3, max_complexity=3, operators=UNARY),
    "log link": hs.SISSORegressor(link="log"),
    "genetic": hs.GeneticRegressor(population_size=200, generations=20, random_state=0),
    "typed formula": hs.FormulaRegressor("a*x1/(x0 + b*x2) + c*sqrt(x3*x0)", ["a", "b", "c"]),
    "ensemble": hs.EnsembleRegressor(rung1(), 12),
    "automatic": automatic(),
    "automatic, robust": automatic(loss="robust"),
    "automatic, from a formula": automatic(start="x1/(x0 + x2)"),
    "automatic, constrained": automatic(constraints={"rising": ["x1"], "max_columns": 4}),
    "tuned operators": rung1(tuned_operators="exp log"),
    "constrained": rung1(constraints={"max_columns": 3}),
    "capped correlations": rung1(search="classic", ranking=hs.Ranking(max_correlation=0.9)),
}.items():
    feature(f"fit: {name}")(partial(fitting, estimator, generated))
for search in ("refined", "classic"):
    classifier = hs.SISSOClassifier(rung=1, search=search, n_select=30)
    feature(f"fit: classifier, {search}")(partial(fitting, classifier, classes))
for name, classifier in {
    "automatic": hs.AutoClassifier(2, 1, n_select=20),
    "ensemble": hs.EnsembleClassifier(hs.SISSOClassifier(rung=1, n_select=20), 6),
}.items():
    feature(f"fit: classifier, {name}")(partial(fitting, classifier, classes))


@feature("fit: automatic, wide", (10, 200, 2000), "columns")
def _(columns):
    return partial(automatic().fit, *generated(100, columns))


@feature("fit: transfer")
def _(rows):
    X, y = generated(rows)
    X["source (eV)"] = y + X.iloc[:, 1]
    return partial(hs.HierarchicalRegressor(transfers=[hs.Transfer("source", rung1())]).fit, X, y)


@feature("fit: rung 0", (10, 200, 2000), "columns")
def _(columns):
    return partial(hs.SISSORegressor(rung=0, n_select=20).fit, *generated(100, columns))


@feature("fit: several targets", (2, 5, 50), "targets")
def _(targets):
    X, y = generated(100)
    return partial(
        rung1().fit, X, pd.DataFrame({f"y{k}": y ** (1 + k / 9) for k in range(targets)})
    )


def pairs_of_features(stages):
    """Each stage adds its model and five components to the features that the next one pairs."""
    return sum((10 + 6 * stage) ** 2 for stage in range(stages))


@feature("hierarchy: fit", STAGES, "stages", pairs_of_features)
def _(stages):
    return partial(hs.HierarchicalRegressor(n_stages=stages).fit, *generated(200))


NEW_ROWS = generated(1000)[0]
for name, use in {
    "predict": lambda model: model.predict(NEW_ROWS),
    "key parameters": lambda model: hs.key_parameters(model, NEW_ROWS),
    "print": str,
    "LaTeX": hs.Model.latex,
    "sympy": hs.Model.sympy,
    "Python": hs.Model.to_python,
    "save and load": lambda model: (model.save(path("m.json")), hs.load(path("m.json"))),
}.items():
    feature(f"hierarchy: {name}", STAGES, "stages")(partial(using, use))


@feature("validation: cross_val_score")
def _(rows):
    return partial(cross_val_score, rung1(), *generated(rows))


@feature("validation: nested_cv")
def _(rows):
    return partial(nested_cv, rung1(), *generated(rows))


@feature("validation: verdict")
def _(rows):
    # A fresh copy each time, because an assessment keeps its rivals' predictions.
    found = assessed(rows).assessment_
    return lambda: str(replace(found))


@feature("validation: report")
def _(rows):
    return partial(hs.report, assessed(rows), path("report.html"))


@feature("predict: formula", MANY_ROWS)
def _(rows):
    return partial(deep(2).predict, generated(rows)[0])


@feature("predict: intervals", MANY_ROWS)
def _(rows):
    ensemble = hs.EnsembleRegressor(rung1(), 12).fit(*generated(200))
    return partial(ensemble.predict_interval, generated(rows)[0])


@feature("predict: a formula's own intervals", MANY_ROWS)
def _(rows):
    return partial(assessed(500).predict_interval, generated(rows)[0])


@feature("candidates: suggest", MANY_ROWS)
def _(rows):
    return partial(candidates.suggest, assessed(500), generated(rows)[0], 10)


@feature("predict: rank, with the domain", MANY_ROWS)
def _(rows):
    return partial(candidates.rank, deep(2), generated(rows)[0], training=NEW_ROWS)


@feature("candidates: build A2BB'O6", (1, 10, 100), "A elements")
def _(count):
    names = [a + b for a in "CDEFG" for b in "abcdefghijklmnopqrst"]
    elements = generated(100)[0].set_axis(names)
    sizes = {"A": count, "B": 60}
    sites = {site: candidates.for_site(elements[:size], site) for site, size in sizes.items()}
    return partial(candidates.build, "A2BB'O6", sites)


@feature("files: read CSV", MANY_ROWS)
def _(rows):
    return partial(hs.read_table, table_file(rows))


@feature("files: read wide CSV", (10, 200, 2000), "columns")
def _(columns):
    return partial(hs.read_table, table_file(100, features=columns))


@feature("files: read xlsx")
def _(rows):
    return partial(hs.read_table, table_file(rows, ".xlsx"))


@feature("files: write CSV", MANY_ROWS)
def _(rows):
    return partial(hs.write_table, generated(rows)[0], path("written.csv"))


for plot in (plots.parity, plots.descriptor_map):
    feature(f"plot: {plot.__name__}")(lambda n, plot=plot: drawing(plot, deep(2), *generated(n)))


@feature("plot: error_violins")
def _(rows):
    return drawing(plots.error_violins, nested_cv(rung1(), *generated(rows), inner_cv=None))


@feature("plot: class_map")
def _(rows):
    X, y = classes(rows)
    return drawing(plots.class_map, hs.SISSOClassifier(rung=0).fit(X, y), X, y)


for line in ("fit --effort 0.1", "fit --stages 2", "plan", "validate --rung 1"):
    feature(f"command: {line}")(lambda n, line=line: hisisso(f"{line} --target y", table_file(n)))


@feature("command: suggest", MANY_ROWS)
def _(rows):
    assessed(500).model_.save(file := path("automatic.json"))
    return hisisso("suggest", file, table_file(rows))


@feature("command: predict", MANY_ROWS)
def _(rows):
    return hisisso("predict", model_file(2), table_file(rows), "-o", path("predicted.csv"))


def seconds(work):
    """A short piece of work is repeated, so that imports and caches do not count."""
    first = measure.timed(work)
    return first if first > 0.8 else measure.fastest(work, runs=1 if first > 0.2 else 3)


def sweep(name, quick):
    prepare, sizes, of, amount = FEATURES[name]
    if quick:
        times = [measure.timed(prepare(sizes[0])), np.nan, np.nan]
    else:
        times = [seconds(prepare(size)) for size in sizes]
    growth, job = times[2] / times[1], amount(sizes[2]) / amount(sizes[1])
    return {
        "feature": name,
        "sizes": f"{' / '.join(f'{size:,}' for size in sizes)} {of}",
        **dict(zip(("tiny, s", "usual, s", "large, s"), times, strict=True)),
        "growth": growth,
        "job": job,
        "ratio": job / growth,
    }


def fixed_costs(runs):
    def fastest(work):
        return measure.fastest(work, runs)

    yield at_most("import hisisso, s", fastest(python("-c", "import hisisso")), 0.3)
    yield at_most("hisisso --help, s", fastest(hisisso("--help")), 0.3)
    yield at_most("hisisso fit --help, s", fastest(hisisso("fit --help")), 0.3)
    yield at_most("hisisso demo, s", measure.timed(hisisso("demo")))
    X, y = generated(100)
    for search in ("refined", "classic"):
        for kind, table in (("with units", (X, y)), ("as arrays", (X.to_numpy(), y.to_numpy()))):
            best = measure.fastest(partial(rung1(search=search).fit, *table), 4 * runs)
            yield at_most(f"Rung-1 fit of 100 x 10, {search}, {kind}, ms", 1e3 * best, 10)


def main():
    parser = measure.arguments(__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="features that contain this")
    options = parser.parse_args()
    measure.show_machine()
    with scratch:
        if options.only in "fixed costs":
            measure.show("Fixed costs", list(fixed_costs(1 if options.quick else 5)))
        names = [name for name in FEATURES if options.only in name]
        measure.show("Growth", [sweep(name, options.quick) for name in names])


if __name__ == "__main__":
    main()
