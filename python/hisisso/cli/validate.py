"""`hisisso validate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._defaults import FOLDS
from ..errors import InputError
from . import terminal
from .options import ColumnOptions, FileOptions, SearchOptions, TablePath
from .outputs import ExportOptions, ReportPath, report_output, write_and_show
from .resources import ResourceOptions

if TYPE_CHECKING:
    from ..assessment import Assessment
    from ..validation import Validation
    from .training import Training


def validate(
    table: TablePath,
    columns: ColumnOptions,
    search: SearchOptions,
    file: FileOptions,
    resources: ResourceOptions,
    exports: ExportOptions,
    folds: Annotated[
        int | None,
        Option(metavar="N", min=2, help=f"Outer folds. [default: {FOLDS}, or one per group]"),
    ] = None,
    inner_folds: Annotated[
        int, Option(metavar="N", min=0, help="Folds that choose the size; 0 tests it as given.")
    ] = FOLDS,
    hold_out: Annotated[
        str | None,
        Option(
            metavar="ELEMENTS", help="With --composition: test on each element in turn: 'Bi,Te'."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each row's test prediction."),
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="MODEL", help="Save the formula to keep, as JSON.")
    ] = None,
    report: ReportPath = None,
) -> None:
    """Estimate the error on new rows by nested cross-validation, and give the formula to keep.

    The inner folds choose the number of terms and stages, up to those given. The automatic
    searches choose their own size.
    """
    with resources.session() as session:
        from ..assessment import assessed
        from ..tables import write_table
        from ..validation import ElementSplit, nested_cv
        from .training import make_estimator, read_training

        if len(columns.target) > 1:
            raise InputError("validate takes one --target.")
        exports.check([output, save, report], [table, columns.candidates, columns.elements])
        training = read_training(table, file, columns)
        settings = _splits(training, folds, inner_folds) | session
        if hold_out:
            if not training.composition or folds or training.group:
                raise InputError("--hold-out needs --composition, and takes no --folds or --group.")
            settings["cv"] = ElementSplit(training.composition, hold_out)
        settings |= {"random_state": search.seed, "n_jobs": search.n_jobs}
        estimator = make_estimator(search, training, resources.limits())
        result = nested_cv(estimator, training.X, training.y, verbose=True, **settings)
        write = partial(write_table, result.predictions.drop(columns="row"))
        write_and_show([("Wrote the test predictions to", output, write)], partial(_show, result))
        whole = session | {"checkpoint": resources.checkpoint and resources.checkpoint / "all-rows"}
        shares = any(name.endswith("resources") for name in estimator.get_params())
        limits = resources.limits() | (whole if shares else {})
        training.fit(fitted := make_estimator(search, training, limits, verbose=True))
    found = assessed(fitted, result, search.n_jobs)
    outputs = [("Saved the model as", save, found.model.save), *exports.outputs(found.model)]
    write_and_show([*outputs, report_output(found, training, report)], partial(_conclude, found))


def _splits(training: "Training", folds: int | None, inner: int) -> dict[str, Any]:
    if inner == 1:
        raise InputError("--inner-folds must be 0, or at least 2.")
    if (groups := training.groups) is None:
        return {"cv": folds or FOLDS, "inner_cv": inner or None}
    if (count := int(groups.max()) + 1) < (needed := max(folds or 0, 3 if inner else 2)):
        raise InputError(
            f"{training.group!r} has {count} different values, but the folds need {needed}."
        )
    return {"cv": folds or count, "inner_cv": inner or None, "groups": groups}


def _show(result: "Validation", _: bool) -> None:
    scores = result.folds.filter(regex="^(stage|dimension|operators|.*_rmse|.*_accuracy)$")
    terminal.show_frame(scores.rename_axis("fold").reset_index())
    terminal.show()
    for fold, model in result.folds["model"].items():
        terminal.show(f"Fold {fold}: {result.target} = {model.brief}")
    terminal.show(f"\nTest error for {result.header}: {result.held_out.scores}")


def _conclude(found: "Assessment", saved: bool) -> None:
    from .summary import show_model

    terminal.show(f"\n{found.comparison()}\n\nThe formula to keep, from all rows:")
    show_model(found.model, saved)
