"""`hisisso run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from . import terminal
from .options import Jobs, Overrides, Search, assignments
from .resources import ResourceOptions, apply_resources

if TYPE_CHECKING:
    from ..jobs import Job


def run(
    settings_file: Annotated[
        Path, Argument(metavar="SETTINGS_FILE", help="A SISSO.in, or a SISSO++ .json file.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to write the results.")
    ],
    resources: ResourceOptions,
    search: Annotated[
        Search, Option(help="classic is the other programs' search; refined looks harder.")
    ] = Search.classic,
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
        except KeyboardInterrupt as interruption:
            if kept := getattr(interruption, "__notes__", None):
                terminal.show("The search was cut short. This is what it had finished:\n")
                _report(job, kept[-1])
            raise
        _report(job, f"Wrote the results to {output}")


def open_job(
    path: Path,
    overrides: list[str] | None,
    search: Search,
    n_jobs: int | None,
    resources: dict[str, Any],
) -> "Job":
    """Read a job, apply the options to its estimator, and say what was understood."""
    from ..jobs import read_job

    job = read_job(path, assignments(overrides, "--set"))
    job.estimator.set_params(search=str(search), n_jobs=n_jobs, verbose=True)
    apply_resources(job.estimator, resources)
    features = job.X.shape[1] - (job.estimator.task is not None)
    terminal.show(f"{job.y.name}: {len(job.X):,} rows, {features:,} features, {search} search\n")
    return job


def _report(job: "Job", ending: str) -> None:
    from ..model.scoring import predict_table
    from .report import show_errors, show_result

    model = job.estimator.model_
    show_result(job.estimator, saved=True)
    for title, X, y in (("Training error", job.X, job.y), ("Test error", job.X_test, job.y_test)):
        if y is not None:
            show_errors(title, model, y, predict_table(model, X).iloc[:, 0])
    terminal.show(ending)
