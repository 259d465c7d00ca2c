"""`hisisso plan`."""

import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ..errors import InputError
from . import terminal
from .options import (
    ColumnOptions,
    FileOptions,
    Method,
    Overrides,
    SearchKind,
    SearchOptions,
    flag_of,
)
from .resources import ResourceOptions

if TYPE_CHECKING:
    from ..sisso import Plan


@dataclass(frozen=True)
class _Columns(ColumnOptions):
    """A job names its target itself."""

    target: Annotated[
        list[str] | None,
        Option("--target", "-t", metavar="NAME", help="The column of a table to predict."),
    ] = None  # type: ignore[assignment]


def plan(
    source: Annotated[
        Path,
        Argument(metavar="TABLE_OR_JOB", help="A table, a SISSO.in, or a SISSO++ .json file."),
    ],
    columns: _Columns,
    search: SearchOptions,
    file: FileOptions,
    resources: ResourceOptions,
    overrides: Overrides = None,
    # With these, any command line of `fit` or `run` can be planned by changing its first word.
    output: Annotated[Path | None, Option("--output", "-o", hidden=True)] = None,
    overwrite: Annotated[bool, Option("--overwrite", hidden=True)] = False,
) -> None:
    """Estimate a search's size, memory and time, without running it.

    It takes the options of `fit` for a table, and those of `run` for a job. It writes nothing, and
    exits with 1 if the search would be refused.
    """
    on_cluster = resources.mpi or resources.dask
    limits = resources.limits() | ({"max_hours": math.inf} if on_cluster else {})
    if not columns.target and {".in", ".json"} & set(Path(source.name.lower()).suffixes):
        _refuse_table_options(columns, replace(search, search=None, n_jobs=None), file)
        planned = _job_plan(source, search, overrides, limits)
    elif overrides:
        raise InputError("--set applies to a job's settings file, and not to a table.")
    else:
        planned = _table_plan(source, columns, search, file, limits)
    terminal.show(str(planned))
    if on_cluster:
        terminal.show("The time is that of this machine alone, and the memory that of each worker.")
    if planned.refusal:
        raise Exit(1)


def _job_plan(
    path: Path, search: SearchOptions, overrides: list[str] | None, limits: dict[str, Any]
) -> "Plan":
    from .run import open_job

    job = open_job(path, overrides, search.search or SearchKind.classic, search.n_jobs, limits)
    planned: Plan = job.estimator.plan(job.X, job.y)
    return planned


def _table_plan(
    path: Path,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    limits: dict[str, Any],
) -> "Plan":
    from .training import make_estimator, read_training

    if not columns.target:
        raise InputError(f"Name the column of {path} to predict, with --target.")
    if search.method == Method.genetic:
        raise InputError("Only SISSO has a plan. Bound a genetic search with --max-time.")
    training = read_training(path, file, columns)
    planned: Plan = make_estimator(search, training, limits).plan(training.X, training.y)
    return planned


def _refuse_table_options(*groups: Any) -> None:
    for name in (f.name for g in groups for f in fields(g) if getattr(g, f.name) != f.default):
        raise InputError(
            f"{flag_of(name)} applies to a table. Change a job's own settings with --set KEY=VALUE."
        )
