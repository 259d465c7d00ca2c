"""`hisisso plan`."""

import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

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
from .outputs import FILE_FLAGS
from .resources import ResourceOptions
from .run import open_job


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
    output: Annotated[list[str] | None, Option("--output", "-o", *FILE_FLAGS, hidden=True)] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", "--validate", "--no-validate", hidden=True)
    ] = False,
) -> None:
    """Estimate a SISSO search's size, memory and time, without running it.

    It takes the options of `fit` for a table, and those of `run` for a job. It writes nothing, and
    exits with 1 if the search would be refused.
    """
    from .training import make_estimator, read_training

    on_cluster = resources.mpi or resources.dask
    limits = resources.limits() | ({"max_hours": math.inf} if on_cluster else {})
    if not columns.target and {".in", ".json"} & set(Path(source.name.lower()).suffixes):
        _refuse_table_options(columns, replace(search, search=None, n_jobs=None), file)
        kind = search.search or SearchKind.classic
        job = open_job(source, overrides, kind, search.n_jobs, limits)
        planned = job.plan()
    elif overrides:
        raise InputError("--set applies to a job's settings file, and not to a table.")
    elif not columns.target:
        raise InputError(f"Name the column of {source} to predict, with --target.")
    elif search.method in (Method.auto, Method.genetic):
        raise InputError(
            "Only SISSO has a plan. The others are bounded by --effort and --max-time."
        )
    else:
        training = read_training(source, file, columns)
        search = replace(search, method=search.method or Method.sisso)
        estimator = make_estimator(search, training, limits)
        planned = estimator.plan(training.X, training.y, None, training.candidates)
    terminal.show(str(planned))
    if on_cluster:
        terminal.show("The time is that of this machine alone, and the memory that of each worker.")
    if planned.refusal:
        raise Exit(1)


def _refuse_table_options(*groups: Any) -> None:
    for name in (f.name for g in groups for f in fields(g) if getattr(g, f.name) != f.default):
        raise InputError(
            f"{flag_of(name)} applies to a table. Change a job's own settings with --set KEY=VALUE."
        )
