"""The options that several commands share."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from .._defaults import (
    AUTO_SIZE,
    DIMENSION,
    EFFORT,
    N_RESIDUALS,
    RUNG,
    SISSO_OPERATORS,
    STAGE_DIMENSION,
    STAGE_RUNG,
)
from ..errors import InputError

if TYPE_CHECKING:
    from ..tables import Columns


class Method(StrEnum):
    auto = "auto"
    sisso = "sisso"
    genetic = "genetic"
    classifier = "classifier"


class SearchKind(StrEnum):
    refined = "refined"
    classic = "classic"


class Loss(StrEnum):
    auto = "auto"
    absolute = "absolute"
    relative = "relative"
    robust = "robust"


class Link(StrEnum):
    identity = "identity"
    log = "log"


class ClassWeight(StrEnum):
    balanced = "balanced"


class Gaps(StrEnum):
    refuse = "refuse"
    drop = "drop"
    fill = "fill"


def _name(*flags: str, help: str) -> Any:
    return Option(*flags, metavar="NAME", help=help)


def _names(*flags: str, help: str) -> Any:
    return Option(*flags, metavar="NAMES", help=f"{help} Commas and wildcards work: 'Z_A,r_*'.")


def _count(*flags: str, help: str, least: int = 1) -> Any:
    return Option(*flags, metavar="N", min=least, help=help)


def _stages(given: str | int) -> str | int:
    if given == "auto":
        return given
    if not str(given).isdecimal() or int(given) < 1:
        raise BadParameter(f"{given!r} is neither 'auto' nor a whole number of at least 1.")
    return int(given)


TablePath = Annotated[
    Path,
    Argument(
        metavar="TABLE",
        help="A CSV, TSV, whitespace or xlsx table. Headers may carry units: 'a0 (AA)'.",
    ),
]
Jobs = Annotated[int | None, _count("--jobs", "-j", help="Cores to use. [default: all]")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a key of a job's file: nsample=437."),
]


@dataclass(frozen=True)
class FileOptions:
    """How to read a table's file."""

    label: Annotated[
        str | None,
        _name(help="The column that names the rows. [default: the first, if it looks like one]"),
    ] = None
    no_label: Annotated[bool, Option("--no-label", help="No column names the rows.")] = False
    header_row: Annotated[int | None, _count(help="The header's row. [default: found]")] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="'.' or ','. [default: found]")] = (
        None
    )
    sheet: Annotated[str | None, _name(help="A workbook's sheet. [default: the first]")] = None
    encoding: Annotated[
        str | None, _name(help="For text that is not in UTF-8, UTF-16 or Windows-1252.")
    ] = None
    keep_rows: Annotated[
        bool, Option("--keep-rows", help="Take summaries, notes and hidden rows for samples too.")
    ] = False

    def open(self, path: Path, needed: Collection[str], errors: Collection[str] = ()) -> "Columns":
        """Read the table, keeping the `needed` columns from being taken for labels."""
        from ..tables import Reading, open_table

        if self.label and self.no_label:
            raise InputError("Give --label or --no-label, not both.")
        reading = Reading(self.header_row, self.decimal, self.sheet, self.encoding, self.keep_rows)
        label = False if self.no_label else self.label
        return open_table(path, reading, label=label, needed=needed, errors=errors)


@dataclass(frozen=True)
class ColumnOptions:
    """What each column is for."""

    target: Annotated[
        list[str],
        _name("--target", "-t", help="The column to predict. Repeat it for shared descriptors."),
    ]
    features: Annotated[
        list[str] | None,
        _names(
            "--features",
            "-f",
            help="The columns to use; text becomes categories. [default: all others of numbers]",
        ),
    ] = None
    exclude: Annotated[
        list[str] | None,
        _names("--exclude", "-x", help="Leave out columns, such as other targets."),
    ] = None
    task: Annotated[
        str | None, _name(help="A column of groups that each get their own coefficients.")
    ] = None
    transfer: Annotated[
        list[str] | None,
        _name(help="Learn this other property first, and offer its model as a feature."),
    ] = None
    unit: Annotated[
        list[str] | None,
        Option(metavar="NAME=UNIT", help="Set a column's unit, whatever its header says."),
    ] = None
    no_units: Annotated[bool, Option("--no-units", help="Ignore all units.")] = False
    gaps: Annotated[
        Gaps, Option(help="Refuse missing values, drop their rows, or fill in training medians.")
    ] = Gaps.refuse
    composition: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Turn this column's chemical formulas into features."),
    ] = None
    elements: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Your own elemental properties, for --composition."),
    ] = None
    group: Annotated[
        str | None, _name(help="Hold out together the rows that share this column's value.")
    ] = None
    weights: Annotated[str | None, _name(help="A column of the rows' weights.")] = None
    candidates: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Rows to be predicted later: keep the formula bounded there."),
    ] = None
    weight_by_errors: Annotated[
        bool,
        Option("--weight-by-errors", help="Weight rows by the target's ± or its error column."),
    ] = False


@dataclass(frozen=True)
class SearchOptions:
    """How to search. What is left at None keeps the estimator's own default."""

    method: Annotated[
        Method | None,
        Option(
            help="auto needs no settings. [default: auto, unless an option of another is given]"
        ),
    ] = None
    effort: Annotated[
        float | None, Option(metavar="X", help=f"auto: the work to spend. [default: {EFFORT:g}]")
    ] = None
    loss: Annotated[
        Loss | None, Option(help="auto: which errors to make small. [default: auto]")
    ] = None
    stages: Annotated[
        Any,
        Option(
            metavar="N|auto",
            parser=_stages,
            help="Stages of hierarchical SISSO; each builds on the formula before it. auto adds "
            "them while validation improves: more accurate, but often too long to read.",
        ),
    ] = None
    rung: Annotated[
        int | None,
        _count(
            least=0,
            help=f"A descriptor's depth. [default: {RUNG}, or {STAGE_RUNG} with stages]",
        ),
    ] = None
    dimension: Annotated[
        int | None,
        _count(help=f"The most terms. [default: {DIMENSION}, or {STAGE_DIMENSION} with stages]"),
    ] = None
    operators: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help=f"By default for SISSO: {SISSO_OPERATORS}. An unknown name lists all.",
        ),
    ] = None
    max_complexity: Annotated[
        int | None, _count(least=0, help="The most operators in a descriptor.")
    ] = None
    n_select: Annotated[
        int | None, _count(help="Descriptors screened in per dimension. [default: chosen]")
    ] = None
    n_residuals: Annotated[
        int | None,
        _count(help=f"Models whose residuals are screened. [default: {N_RESIDUALS}]"),
    ] = None
    search: Annotated[SearchKind | None, Option(help="[default: refined]")] = None
    link: Annotated[Link | None, Option(help="log fits a power law. [default: identity]")] = None
    fit_intercept: Annotated[
        bool | None, Option("--intercept/--no-intercept", help="[default: intercept]")
    ] = None
    class_weight: Annotated[
        ClassWeight | None, Option(help="Classes: let each count the same, however rare.")
    ] = None
    population_size: Annotated[int | None, _count(help="Genetic: formulas kept.")] = None
    generations: Annotated[int | None, _count(help="Genetic: generations bred.")] = None
    max_size: Annotated[
        int | None,
        _count(help=f"auto: the most operators; genetic: nodes. [default for auto: {AUTO_SIZE}]"),
    ] = None
    max_time: Annotated[
        float | None, Option(metavar="SECONDS", min=0, help="Genetic: stop after this long.")
    ] = None
    start: Annotated[
        str | None, Option(metavar="FORMULA", help="auto: a known formula to improve on.")
    ] = None
    constants: Annotated[
        str | None, Option(metavar="NAMES", help="The constants of --start, to be fitted: 'a,b'.")
    ] = None
    max_columns: Annotated[int | None, _count(help="The most distinct columns to use.")] = None
    require: Annotated[list[str] | None, _name(help="A column that must be used.")] = None
    positive: Annotated[
        bool | None, Option("--positive", help="auto: prove the prediction positive.")
    ] = None
    lowest: Annotated[float | None, Option(metavar="X", help="auto: a proved lower bound.")] = None
    highest: Annotated[float | None, Option(metavar="X", help="auto: a proved upper bound.")] = None
    rising: Annotated[list[str] | None, _name(help="auto: never fall with this column.")] = None
    falling: Annotated[list[str] | None, _name(help="auto: never rise with this column.")] = None
    seed: Annotated[int, _count(least=0, help="For the random searches and for folds.")] = 0
    n_jobs: Jobs = None


def flag_of(name: str) -> str:
    """The option behind a field of one of these groups."""
    return "--" + name.removeprefix("fit_").replace("_", "-")


def assignments(pairs: list[str] | None, option: str) -> dict[str, str]:
    """The NAME=VALUE pairs of a repeated option."""
    parts = [pair.rpartition("=") for pair in pairs or []]
    for name, _, value in parts:
        if not name.strip():
            raise InputError(f"{option} takes NAME=VALUE, not {value!r}.")
    return {name.strip(): value.strip() for name, _, value in parts}
