"""Multi-task learning against a single task, and jobs that Fortran SISSO runs from the same files.

The tasks are the perovskites of each oxidation state of A. The classes are those of the tolerance
factor's table. Without --fortran, only our side of each job is run.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import fortran
import measure
from measure import at_least, at_most
from problems import data_folder, perovskites

import hisisso as hs
from hisisso.jobs import read_job

SEARCHES = {
    "classic, 3 terms, 100 each": {"search": "classic", "n_select": 100},
    "classic, 3 terms, 500 each": {"search": "classic", "n_select": 500},
    "classic, 5 terms, 30 each": {"search": "classic", "n_select": 30, "dimension": 5},
    "the default search": {},
}


def lattices():
    X, y = perovskites("a0", "a0")
    return X, y, perovskites("a0", "B0")[0]["n_A"]


def against_single_task(name, quick):
    X, y, tasks = lattices()
    settings = SEARCHES[name] | ({"rung": 1, "n_select": 10} if quick else {})
    single, multi = hs.SISSORegressor(**settings), hs.SISSORegressor(**settings, task="n_A")
    one = measure.fastest(lambda: single.fit(X, y), runs=3)
    many = measure.fastest(lambda: multi.fit(X.join(tasks), y), runs=3)
    work = f"{tasks.nunique()} tasks over one, {name} ({many:.3g} s, {one:.3g} s)"
    return at_most(work, many / one, 2)


def write_multi_task(folder, quick):
    X, y, tasks = lattices()
    sizes = tasks.value_counts().sort_index()
    fortran.write_job(
        folder,
        X.loc[tasks.sort_values(kind="stable").index],
        y,
        ntask=len(sizes),
        nsample=",".join(map(str, sizes)),
        desc_dim=3,
        ops="'(+)(-)(*)(/)(^2)(sqrt)'",
        fcomplexity=1 if quick else 3,
        nf_sis=10 if quick else 70,
    )


def write_classification(folder, quick):
    table = hs.read_table(data_folder() / "tolerance_factor" / "TableS1.csv")
    table = table.sort_values("exp_label", kind="stable")
    fortran.write_job(
        folder,
        table.loc[:, "nA":"rX (Ang)"],
        ptype=2,
        nsample=str(tuple(table["exp_label"].value_counts().sort_index())).replace(" ", ""),
        desc_dim=2,
        ops="'(+)(-)(*)(/)(^2)(sqrt)'",
        fcomplexity=1 if quick else 3,
        nf_sis=5 if quick else 100,
    )


def from_files(name, write, score, options, target=None):
    """A row of times, and the answers. Both programs' times include reading the files."""
    with TemporaryDirectory() as scratch:
        folder, fits = Path(scratch), []
        write(folder, options.quick)

        def run():
            job = read_job(folder / "SISSO.in")
            fits.append(job.estimator.fit(job.X, job.y))

        seconds = measure.fastest(run, runs=3)
        if not options.fortran:
            return at_most(f"{name}, s", seconds), []
        theirs = fortran.run(options.fortran, folder)
    work = f"{name}, times faster than Fortran ({seconds:.3g} s, {theirs.seconds:.3g} s)"
    answer = fortran.answer(f"{name}, {score}", measure.best_scores(fits[0], score)[-1], theirs)
    return at_least(work, theirs.seconds / seconds, target), [answer]


def main():
    parser = measure.arguments(__doc__)
    fortran.add_option(parser)
    options = parser.parse_args()
    measure.show_machine()
    rows = [against_single_task(name, options.quick) for name in SEARCHES]
    multi, errors = from_files("Multi-task", write_multi_task, "rmse", options)
    classes, overlaps = from_files("Classification", write_classification, "overlap", options, 20)
    measure.show("Speed", [*rows, multi, classes])
    measure.show("Answers", errors + overlaps)


if __name__ == "__main__":
    main()
