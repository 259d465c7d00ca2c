"""Small generated jobs, run from the same files by hisisso and by a Fortran SISSO 3.5 binary.

Each job draws its table, units, operators, depth, dimension and subspace size from its seed. The
score is the final model's RMSE, or its count of overlapping rows. Both programs' scores are read
by the same code from Fortran's layout of files.
"""

import warnings
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

import fortran
import measure
import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from hisisso.jobs import read_job, run_job
from hisisso.jobs.fortran import OPERATORS

KINDS = (
    "regression",
    "no intercept",
    "multi-task",
    "sign-constrained",
    "classification",
    "no hull",
)
OUTCOMES = ("same", "better", "worse", "Fortran unsound", "Fortran failed")
# Fortran's sign-constrained fits stop at a relative change of 1e-5.
SAME = 1e-5


def table(random, rows):
    """Columns of which some change sign, and a noisy law of three of them."""
    count = random.integers(3, 6)
    lows = random.choice([0.3, 0.3, -2.0], count)
    values = random.uniform(lows[:, None], 3, (count, rows)).round(4)
    units = random.choice(["", " (eV)", " (AA)"], count)
    a, b, c = values[random.permutation(count)[:3]]
    terms = np.array([a * b, c / (1 + a**2), np.abs(b - c)])
    X = pd.DataFrame(
        {f"f{i}{unit}": v for i, (unit, v) in enumerate(zip(units, values, strict=True))}
    )
    return X, terms


def search_keys(random, most_terms):
    operators = random.choice(list(OPERATORS), random.integers(3, 8), replace=False)
    return {
        "ops": f"'{''.join(dict.fromkeys(['(*)', *operators]))}'",
        "fcomplexity": random.integers(1, 4),
        "desc_dim": random.integers(1, most_terms + 1),
        "nf_sis": random.integers(5, 31),
        "nmodel": 20,
    }


def write_regression(folder, random, kind):
    tasks = random.integers(2, 4) if kind in ("multi-task", "sign-constrained") else 1
    sizes = random.integers(12, 41, tasks)
    X, terms = table(random, sizes.sum())
    slopes = np.repeat(random.normal(size=(tasks, 3)), sizes, axis=0)
    y = (slopes * terms.T).sum(axis=1) + random.normal(1, 0.2, len(X))
    keys = search_keys(random, 3) | {
        "ntask": tasks,
        "nsample": ",".join(map(str, sizes)),
        "task_weighting": random.integers(1, 3),
        "fit_intercept": ".false." if kind == "no intercept" else ".true.",
        "scmt": ".true." if kind == "sign-constrained" else ".false.",
    }
    fortran.write_job(folder, X, y.round(6), **keys)


def write_classification(folder, random, kind):
    """Classes are bands of the law's value. The band without a hull is both of its tails."""
    classes = 2 if kind == "no hull" else random.choice([2, 2, 3])
    sizes = random.integers(12, 31, (random.choice([1, 1, 2]), classes))
    X, terms = table(random, sizes.sum())
    law = random.normal(size=3) @ terms
    law += random.normal(0, 0.3 * law.std(), len(X))
    law = np.abs(law - np.median(law)) if kind == "no hull" else law
    order = np.lexsort([law, np.repeat(np.arange(len(sizes)), sizes.sum(axis=1))])
    convex = "(1,0)" if kind == "no hull" else f"({','.join('1' * classes)})"
    keys = search_keys(random, 2) | {
        "ptype": 2,
        "ntask": len(sizes),
        "nsample": ",".join(f"({','.join(map(str, task))})" for task in sizes),
        "isconvex": ",".join([convex] * len(sizes)),
    }
    fortran.write_job(folder, X.iloc[order], **keys)


def is_unsound(folder, classifies):
    """Whether Fortran's final descriptors are undefined on some rows, repeat each other but for
    rounding, or put a task's rows on a curve, where no hull can hold them."""
    for file in (folder / "Models" / "data_top1").iterdir():
        values = pd.read_csv(file, sep=r"\s+").filter(like="descriptor").to_numpy()
        if np.isnan(values).any():
            return True
        values = (values - values.mean(axis=0)) / values.std(axis=0)
        if np.linalg.matrix_rank(values, tol=1e-6) < values.shape[1]:
            return True
        if (
            classifies
            and values.shape[1] == 2
            and len(ConvexHull(values).vertices) > len(values) / 2
        ):
            return True
    return False


def outcome(binary, kind, seed, folder):
    """How our score compares, with the two scores."""
    classifies = kind in KINDS[-2:]
    write = write_classification if classifies else write_regression
    write(folder, np.random.default_rng([KINDS.index(kind), seed]), kind)
    with warnings.catch_warnings(action="ignore"):
        run_job(read_job(folder / "SISSO.in"), folder / "ours")
    ours = fortran.final_score(folder / "ours")
    try:
        theirs = fortran.run(binary, folder).score
    except (CalledProcessError, ValueError):
        return "Fortran failed", ours, np.nan
    # The files hold six decimals.
    if np.isclose(ours, theirs, rtol=SAME, atol=1.5e-6):
        return "same", ours, theirs
    if ours < theirs:
        return "better", ours, theirs
    return "Fortran unsound" if is_unsound(folder, classifies) else "worse", ours, theirs


def compare(binary, kind, jobs, kept):
    counts, worse = dict.fromkeys(OUTCOMES, 0), []
    for seed in range(jobs):
        with TemporaryDirectory() as scratch:
            folder = kept / f"{kind.replace(' ', '_')}_{seed}" if kept else Path(scratch)
            folder.mkdir(parents=True, exist_ok=not kept)
            verdict, ours, theirs = outcome(binary, kind, seed, folder)
        counts[verdict] += 1
        worse += [f"{seed}: {ours:.4g} for {theirs:.4g}"] * (verdict == "worse")
    return {"kind": kind, "jobs": jobs, **counts, "seeds that are worse": "; ".join(worse)}


def main():
    parser = measure.arguments(__doc__)
    fortran.add_option(parser, required=True)
    parser.add_argument("--jobs", type=int, default=100, help="of each kind")
    parser.add_argument("--only", choices=KINDS, action="append", help="may be repeated")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the jobs' files here")
    options = parser.parse_args()
    measure.show_machine()
    jobs = 2 if options.quick else options.jobs
    rows = [compare(options.fortran, kind, jobs, options.keep) for kind in options.only or KINDS]
    measure.show("Agreement with Fortran SISSO", rows)


if __name__ == "__main__":
    main()
