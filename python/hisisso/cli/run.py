"""`hisisso run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import InputError, abridged
from . import terminal
from .options import Jobs, Overrides, SearchKind, assignments
from .resources import ResourceOptions, apply_resources

if TYPE_CHECKING:
    from ..jobs import ImportedJob


def run(
    settings_file: Annotated[
        Path, Argument(metavar="SETTINGS_FILE", help="A SISSO.in, or a SISSO++ .json file.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to write the results.")
    ],
    resources: ResourceOptions,
    search: Annotated[
        SearchKind, Option(help="classic is the other programs' search; refined looks harder.")
    ] = SearchKind.classic,
    overrides: Overrides = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace earlier results in the folder.")
    ] = False,
    n_jobs: Jobs = None,
) -> None:
    """Run a Fortran SISSO or SISSO++ job by its own rules."""
    with resources.session() as session:
        from ..jobs import run_job

        job = open_job(settings_file, overrides, search, n_jobs, resources.limits() | session)
        try:
            run_job(job, output, overwrite=overwrite)
        except (KeyboardInterrupt, OSError, InputError) as error:
            if hasattr(job.estimator, "model_"):
                if isinstance(error, KeyboardInterrupt):
                    terminal.show("The search was cut short. This is what it had finished:\n")
                _report(job, "".join(getattr(error, "__notes__", "")))
            raise
        _report(job, f"Wrote the results to {output}")


def open_job(
    path: Path,
    overrides: list[str] | None,
    search: SearchKind,
    n_jobs: int | None,
    resources: dict[str, Any],
) -> "ImportedJob":
    """Read a job, apply the options to its estimator, and say what was understood."""
    from ..jobs import read_job

    job = read_job(path, assignments(overrides, "--set"))
    job.estimator.set_params(search=str(search), n_jobs=n_jobs, verbose=True)
    apply_resources(job.estimator, resources)
    features = job.X.shape[1] - (job.estimator.task is not None)
    terminal.show(f"{job.y.name}: {len(job.X):,} rows, {features:,} features, {search} search")
    terminal.show(f"{_units_as_read(job)}\n")
    return job


def _units_as_read(job: "ImportedJob") -> str:
    """One line for each unit, with its features."""
    from ..tables import Columns

    table, stated = Columns(job.X), job.estimator.units
    groups: dict[str, list[str]] = {}
    for header in job.estimator.features:
        place = table.position(header)
        unit = table.unit_texts[place] if stated == "headers" else stated[header]
        groups.setdefault("no unit" if str(unit or 1) == "1" else str(unit), []).append(
            table.names[place]
        )
    return "\n".join(f"  {unit}: {abridged(names)}" for unit, names in groups.items())


def _report(job: "ImportedJob", ending: str) -> None:
    from .summary import show_errors, show_result, show_untested

    estimator = job.estimator
    if estimator.task and "rmse" in estimator.models_:
        weighed = "task" if estimator.ranking.task_weighting == "equal" else "row"
        terminal.show(f"The rmse that ranks the models, in which every {weighed} counts the same:")
    show_result(estimator, saved=bool(ending))
    pooled = ", over the rows of all tasks," * bool(estimator.task)
    for title, X, y in (("Training error", job.X, job.y), ("Test error", job.X_test, job.y_test)):
        if y is not None:
            show_errors(title + pooled, estimator.model_, X, y)
    if job.y_test is None:
        how = "in Python: job = hs.jobs.read_job(FILE); hs.assess(job.estimator, job.X, job.y)"
        show_untested(estimator.model_, f"give the job test rows, or {how}")
    terminal.show(ending)
