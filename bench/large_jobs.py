"""Cluster-sized jobs, each in a fresh process beside its plan, and how time and memory scale.

Without names, everything runs but the two steel jobs, which take minutes and most of an hour.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import measure
from measure import THREADS, at_least, at_most, generated
from problems import data_folder, redox

import hisisso as hs
from hisisso.jobs import read_job

QUICK = {"rung": 1, "n_select": 10}
STEEL = "steel_fatigue/SISSO.in"


def from_file(settings, **overrides):
    job = read_job(data_folder() / "jobs" / settings, overrides)
    return job.estimator, job.X, job.y


def from_table(table, **settings):
    return hs.SISSORegressor(search="classic", **settings), *table()


@dataclass(frozen=True)
class Job:
    """`load` gives (estimator, X, y). The limits are targets, and `errors` its user's own RMSEs."""

    load: Callable
    seconds: float | None = None
    megabytes: float | None = None
    errors: tuple[float, ...] = ()


JOBS = {
    "exfoliation": Job(
        partial(from_file, "exfoliation/rung_2/sisso.json"),
        seconds=6,
        errors=(0.506040, 0.484088, 0.476273),
    ),
    "wide": Job(partial(from_table, redox, rung=1, n_select=300)),
    "tall": Job(partial(from_table, partial(generated, 50_000, 16), n_select=100)),
    "steel3": Job(partial(from_file, STEEL, nsample=437), 180, 2000, (67.81353, 38.64450)),
    "steel7": Job(
        partial(from_file, STEEL, nsample=437, maxcomplexity=7, desc_dim=1), 2400, 4000, (49.24165,)
    ),
}
# The expressions for which a job's time target is stated, if it is not for the job as we count it.
TARGET_EXPRESSIONS = {"steel7": 1.8e11}


@dataclass(frozen=True)
class Outcome:
    """`peak` is the whole process's memory, and `added` the fit's part of it, both in MB."""

    plan: hs.Plan
    planning: float
    seconds: float
    peak: float
    added: float
    stats: object
    errors: list[float]


def fit_here(load, settings):
    estimator, X, y = load()
    estimator.set_params(**settings)
    before = measure.resident("VmRSS")
    seconds = measure.timed(lambda: estimator.fit(X, y))
    peak, plans = measure.resident(), []
    planning = measure.timed(lambda: plans.append(estimator.plan(X, y)))
    errors = measure.best_scores(estimator)
    return Outcome(plans[0], planning, seconds, peak, peak - before, estimator.stats_, errors)


def targets(name, run):
    job = JOBS[name]
    yield at_most(f"{name}, s", run.seconds, job.seconds)
    if stated := TARGET_EXPRESSIONS.get(name):
        scaled = run.seconds * stated / run.stats.expressions
        yield at_most(f"{name}, s for {stated:.2g} expressions", scaled, job.seconds)
    yield at_most(f"{name}, peak MB", run.peak, job.megabytes)
    yield at_most(f"{name}, s to plan", run.planning, 1)


def beside_plan(name, run):
    for quantity, planned, real in (
        ("expressions", run.plan.expressions, run.stats.expressions),
        ("subsets", run.plan.subsets, run.stats.subsets),
        ("added MB", run.plan.memory / 1e6, run.added),
        ("seconds", run.plan.seconds, run.seconds),
    ):
        ratio = planned / max(real, 1e-3)
        figures = {"planned": float(planned), "real": float(real), "ratio": ratio}
        yield {"job": name, "quantity": quantity, **figures, "within 2x": 0.5 <= ratio <= 2}


def beside_reference(name, run):
    for terms, (ours, theirs) in enumerate(zip(run.errors, JOBS[name].errors, strict=False), 1):
        figures = {"RMSE": f"{ours:.7g}", "reference": f"{theirs:.7g}"}
        yield {"job": name, "terms": terms, **figures, "ratio": f"{ours / theirs:.5f}"}


def one_term(rows, features, quick):
    load = partial(from_table, partial(generated, rows, features), dimension=1, n_select=100)
    return measure.in_fresh_process(fit_here, load, QUICK if quick else {})


def scaling(quick):
    """Generated tables: with 76 features, rung 2 has about ten times the expressions of 42."""
    base, tall, wide = (one_term(*size, quick) for size in ((500, 42), (5000, 42), (500, 76)))
    growth = wide.stats.expressions / base.stats.expressions
    work = f"{growth:.3g} times the expressions ({wide.stats.expressions:.2g})"
    stored = wide.stats.stored / base.stats.stored
    yield at_most("Ten times the rows, times the time", tall.seconds / base.seconds, 10)
    yield at_most(f"{work}, times the time", wide.seconds / base.seconds, growth)
    # Memory may follow the stored rungs, but not the last.
    yield at_most(f"{work}, times the added memory", wide.added / max(base.added, 1), stored)


def threads(quick):
    """The target falls from 1.9 on two cores to 13 on sixteen."""
    yield from speed_ups("exfoliation", *JOBS["exfoliation"].load(), quick)
    large = from_table(partial(generated, 500, 60), n_select=1000)
    yield from speed_ups("a generated 500 x 60", *large, quick)
    if THREADS < 16:
        yield at_most("Speed-up on 16 threads", "not measured")


def speed_ups(name, estimator, X, y, quick):
    def seconds(count):
        estimator.set_params(n_jobs=count, **QUICK if quick else {})
        return measure.fastest(lambda: estimator.fit(X, y), runs=3)

    one = seconds(1)
    for count in sorted({2**k for k in range(THREADS.bit_length())} | {THREADS})[1:]:
        efficiency = 0.95 - (0.95 - 13 / 16) * (min(count, 16) - 2) / 14
        yield at_least(
            f"Speed-up on {count} threads, {name}", one / seconds(count), count * efficiency
        )


def main():
    studies = {"scaling": scaling, "threads": threads}
    parser = measure.arguments(__doc__)
    names = [*JOBS, *studies]
    usual = [name for name in names if not name.startswith("steel")]
    parser.add_argument("--only", nargs="+", choices=names, default=usual)
    options = parser.parse_args()
    measure.show_machine()
    settings = {"rung": 0, "n_select": 5} if options.quick else {}
    runs = {
        name: measure.in_fresh_process(fit_here, JOBS[name].load, settings)
        for name in options.only
        if name in JOBS
    }
    tables = {"Jobs": targets, "Plans": beside_plan, "Training errors": beside_reference}
    for title, rows_of in tables.items():
        measure.show(title, [row for item in runs.items() for row in rows_of(*item)])
    chosen = [study for name, study in studies.items() if name in options.only]
    measure.show("Scaling", [row for study in chosen for row in study(options.quick)])


if __name__ == "__main__":
    main()
