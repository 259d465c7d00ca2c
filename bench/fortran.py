"""Writes a job for Fortran SISSO 3.5, runs a given binary on it, and reads what that reports."""

import math
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from measure import THREADS

from hisisso.units import split_header


@dataclass(frozen=True)
class Run:
    """Times by Fortran's own clock. `score` is the final model's RMSE or hull overlap."""

    seconds: float
    expressions: int
    screening_rate: float
    subset_rate: float
    score: float


def add_option(parser, required=False):
    parser.add_argument(
        "--fortran",
        type=lambda path: Path(path).resolve(strict=True),
        required=required,
        metavar="PATH",
        help="a Fortran SISSO 3.5 binary, which mpiexec starts with one rank for each thread",
    )


def write_job(folder, X, y=None, **keys):
    """SISSO.in and train.dat. Each unit in the headers becomes a base unit."""
    X = X[sorted(X, key=lambda header: split_header(header)[1] or "")]
    groups, last = "", 0
    for unit, count in Counter(split_header(header)[1] for header in X).items():
        groups += f"({last + 1}:{last + count})" if unit else ""
        last += count
    table = X.rename(columns=lambda header: split_header(header)[0])
    if y is not None:
        table.insert(0, "property", y)
    table.to_csv(folder / "train.dat", sep=" ", index_label="material")
    keys |= {"nsf": X.shape[1], "funit": groups}
    (folder / "SISSO.in").write_text("".join(f"{key}={value}\n" for key, value in keys.items()))


def run(binary, folder):
    command = ["mpiexec", "-n", str(THREADS), binary]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    log = (folder / "SISSO.out").read_text()

    def numbers(label):
        return [float(found) for found in re.findall(rf"{label}: *(\S+)", log)]

    columns = numbers("SIS-selected features for this DI")
    expressions = int(max(numbers(r"features in the space \w+")))
    subsets = math.comb(int(columns[-1]), len(columns))
    return Run(
        seconds=numbers(r"Total time \(second\)")[0],
        expressions=expressions,
        # Its clock shows hundredths of a second. The fastest pass flatters it.
        screening_rate=expressions / max(min(numbers("used for this FC")), 0.01),
        subset_rate=subsets / max(numbers("used for this DI")[-1], 0.01),
        score=final_score(folder),
    )


def final_score(folder):
    (ranking,) = (folder / "Models").glob("top*_D???")
    return float(ranking.read_text().splitlines()[1].split()[1])


def answer(job, ours, theirs):
    """A row that sets the final models' scores side by side."""
    return {"job": job, "hisisso": f"{ours:.6g}", "Fortran": f"{theirs.score:.6g}"}
