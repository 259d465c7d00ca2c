"""`hisisso run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import terminal
from .options import Jobs, Search, assignments


def run(
    settings_file: Annotated[
        Path, Argument(metavar="SETTINGS_FILE", help="A SISSO.in, or a SISSO++ .json file.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to write the results.")
    ],
    search: Annotated[
        Search, Option(help="classic is the other programs' search; refined looks harder.")
    ] = Search.classic,
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a key of the file: nsample=437."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace earlier results in the folder.")
    ] = False,
    n_jobs: Jobs = None,
) -> None:
    """Run a Fortran SISSO or SISSO++ job by its own rules."""
    from .._predictions import predict_table
    from ..jobs import read_job, run_job
    from .report import show_best, show_errors

    job = read_job(settings_file, assignments(overrides, "--set"))
    job.estimator.set_params(search=str(search), n_jobs=n_jobs, verbose=terminal.wants_progress())
    features = job.X.shape[1] - (job.estimator.task is not None)
    terminal.show(f"{job.y.name}: {len(job.X):,} rows, {features:,} features, {search} search\n")
    best = run_job(job, output, overwrite=overwrite)
    model = best["model"].iloc[-1]
    show_best(best)
    terminal.show(model)
    terminal.show()
    for title, X, y in (("Training error", job.X, job.y), ("Test error", job.X_test, job.y_test)):
        if y is not None:
            show_errors(title, model, y, predict_table(model, X).iloc[:, 0])
    terminal.show(f"Wrote the results to {output}")
