"""`hisisso suggest`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from .._files import check_destination
from . import terminal
from .options import FileOptions
from .outputs import ModelPath


def _goal(given: str) -> str | float:
    try:
        return given if given in ("highest", "lowest") else float(given)
    except ValueError:
        raise BadParameter(f"{given!r} is not 'highest', 'lowest' or a number.") from None


def suggest(
    model_file: ModelPath,
    candidates: Annotated[Path, Argument(metavar="CANDIDATES", help="A table of candidates.")],
    file: FileOptions,
    count: Annotated[
        int, Option("--count", "-n", metavar="N", min=1, help="The batch's size.")
    ] = 5,
    goal: Annotated[
        Any,
        Option(
            metavar="highest|lowest|VALUE", parser=_goal, help="A value is in the target's unit."
        ),
    ] = "highest",
    measured: Annotated[
        Path | None, Option(metavar="TABLE", help="Rows to leave out, besides the training rows.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .xlsx file to write."),
    ] = None,
) -> None:
    """Pick the next candidates to measure.

    It weighs each prediction against its uncertainty, spreads the batch, and leaves out the
    training rows.
    """
    import pandas as pd

    from ..candidates import suggest as pick
    from ..model import load
    from ..tables import write_table

    if output:
        check_destination(output, filter(None, [model_file, candidates, measured]))
    predictor = load(model_file)
    rows = file.open(candidates, predictor.columns)
    others = measured and FileOptions().open(measured, predictor.columns)
    picks = pick(predictor, rows, count, goal=goal, measured=others)
    if pd.api.types.is_integer_dtype(picks.index) and isinstance(rows.index, pd.RangeIndex):
        # Without labels, only its cells say which row is meant.
        picks = pd.concat([rows.frame.loc[picks.index], picks], axis=1).reset_index(drop=True)
    aim = f"the {goal}" if isinstance(goal, str) else f"a value of {goal:g} for"
    terminal.show(f"To measure next, for {aim} {', '.join(predictor.targets)}:\n")
    labelled = not isinstance(picks.index, pd.RangeIndex)
    terminal.show_frame(picks.reset_index(allow_duplicates=True) if labelled else picks)
    if output:
        write_table(picks, output)
        terminal.show(f"Wrote {len(picks):,} suggestions to {output}")
