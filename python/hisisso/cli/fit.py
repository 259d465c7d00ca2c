"""`hisisso fit`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._defaults import FOLDS
from .._files import unused_path
from ..errors import InputError
from . import terminal
from .options import ColumnOptions, FileOptions, SearchOptions, TablePath
from .outputs import ExportOptions, ReportPath, report_output, write_and_show
from .resources import ResourceOptions

if TYPE_CHECKING:
    from ..assessment import Assessment
    from ..validation import Validation
    from .training import Training

# A search that is not automatic is validated unasked if its folds take about this long at most.
QUICK_SECONDS = 15.0


def fit(
    table: TablePath,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    resources: ResourceOptions,
    exports: ExportOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Save the model, as JSON.")
    ] = None,
    report: ReportPath = None,
    validate: Annotated[
        bool | None,
        Option(
            "--validate/--no-validate",
            help="Test another method in folds, as auto does. [default: if that takes seconds]",
        ),
    ] = None,
) -> None:
    """Find a formula for one column of a table, and say how far to trust it.

    \b
    hisisso fit perovskites.csv --target a0 --exclude B0 -o a0.json --report a0.html
    """
    with resources.session() as session:
        from .training import make_estimator, read_training

        exports.check([output, report], [table, columns.candidates, columns.elements])
        if (report or validate) and (len(columns.target) > 1 or validate is False):
            raise InputError("--report and --validate need one target, and the folds' results.")
        training = read_training(table, file, columns)
        estimator = make_estimator(search, training, resources.limits() | session, verbose=True)
        started = time.perf_counter()
        try:
            planned = training.fit(estimator)
        except KeyboardInterrupt:
            if hasattr(estimator, "model_"):
                terminal.show("The search was cut short. This is what it had finished:\n")
                _finish(estimator, training, ExportOptions(), output and _beside_earlier(output))
            raise
        # A resumed search takes less than its plan, and a cluster's start more.
        spent = 0 if session["executor"] else time.perf_counter() - started
        quick = FOLDS * max(planned, spent) < QUICK_SECONDS
        found = None
        try:
            wanted = validate or report or (validate is None and quick)
            if wanted and len(training.targets) == 1 and not hasattr(estimator, "assessment_"):
                plain = make_estimator(search, training, resources.limits(), verbose=True)
                test = partial(_validation, plain, training, search, session["executor"])
                found = _assessment(estimator, test, search.n_jobs, bool(validate or report))
        finally:
            _finish(estimator, training, exports, output, found, report)


def _beside_earlier(output: Path) -> Path:
    """An unfinished search does not replace the model of an earlier one."""
    other = output.with_stem(f"{output.stem}-interrupted")
    return unused_path(other) if output.exists() else output


def _validation(
    estimator: Any, training: "Training", search: SearchOptions, executor: Any
) -> "Validation":
    from ..validation import nested_cv

    groups = training.groups
    count = min(FOLDS, len(training.table if groups is None else set(groups)))
    settings: dict[str, Any] = {"cv": count, "inner_cv": None, "groups": groups}
    settings |= {"random_state": search.seed, "n_jobs": search.n_jobs, "executor": executor}
    return nested_cv(estimator, training.X, training.y, **settings)


def _assessment(
    fitted: Any, test: Callable[[], "Validation"], n_jobs: int | None, asked: bool
) -> "Assessment | None":
    from ..assessment import assessed

    try:
        return assessed(fitted, test(), n_jobs)
    except InputError as error:
        if asked:
            raise
        terminal.show(f"Note: the formula could not be tested in folds. {error}", aside=True)
        return None


def _finish(
    estimator: Any,
    training: "Training",
    exports: ExportOptions,
    output: Path | None,
    found: "Assessment | None" = None,
    report: Path | None = None,
) -> None:
    from .summary import show_errors, show_model, show_untested

    found = getattr(estimator, "assessment_", found)
    model = found.model if found else estimator.model_

    def show(saved: bool) -> None:
        if not hasattr(estimator, "assessment_"):
            terminal.show_frame(estimator.summary())
            terminal.show()
        show_model(model, saved)
        if found:
            terminal.show(found.findings())
        else:
            show_errors("Training error", model, training.X, training.y)
            several = len(training.targets) > 1
            show_untested(model, "fit each target on its own" if several else "add --validate")

    outputs = [("Saved the model as", output, model.save), *exports.outputs(model)]
    write_and_show(outputs + ([report_output(found, training, report)] if found else []), show)
