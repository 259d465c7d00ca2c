"""Fortran SISSO's data files, whose columns, tasks and classes are given by position."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, notify
from ..tables import Columns
from ..tables.cells import to_number
from ..tables.columns import free_name
from ..tables.headings import tidy_headers
from ..tables.layout import Grid
from ..tables.read import to_table
from ..tables.text import read_lines
from ..units import Unit
from .keywords import Keywords

PLACEHOLDER = re.compile(r"xxx|\.\.\.|\b[nm]\d\b", re.IGNORECASE)
BRACKET = re.compile(r"\(([^()]*)\)")

NumberedRows = list[tuple[int, list[str]]]


@dataclass(frozen=True, eq=False)
class Data:
    """The (X, y) pairs of train.dat and predict.dat, and each task's rows, class by class."""

    train: tuple[pd.DataFrame, pd.Series]
    test: tuple[pd.DataFrame | None, pd.Series | None]
    features: list[str]
    task: str | None
    files: tuple[Path, ...]
    counts: list[list[int]]


def read_data(settings: Keywords, classify: bool) -> Data:
    """Read train.dat as far as nsample and nsf say, and all of predict.dat if it is there."""
    train, test = (settings.path.with_name(name) for name in ("train.dat", "predict.dat"))
    counts = _sample_counts(settings, classify)
    X = _training_table(settings, train, sum(map(sum, counts)), classify).frame
    if classify:
        classes = np.concatenate([_numbered(task) for task in counts])
        y = pd.Series(classes, X.index, name=free_name("class", X.columns))
    else:
        y = X.pop(X.columns[0])
    features = list(X.columns)
    task = free_name("task", [*features, y.name]) if len(counts) > 1 else None
    if task:
        X[task] = _numbered([sum(sizes) for sizes in counts])
    table = _test_table(test, features)
    further = (None, None) if table is None else _test_rows(table, y.name, task, len(counts))
    return Data(
        (X, y), further, features, task, (train, test) if test.exists() else (train,), counts
    )


def items_of(text: str) -> list[str]:
    """The items of a list, in which 3*20 stands for 20,20,20."""
    repeats = (re.fullmatch(r"(?:(\d{1,4})\*)?(.*)", item) for item in _fields(text))
    return [found[2] for found in repeats if found for _ in range(int(found[1] or 1))]


def read_units(settings: Keywords, features: list[str]) -> tuple[dict[str, Unit], list[Path]]:
    """Each feature's unit, and the file of exponents that was read for them, if any."""
    brackets = BRACKET.findall(settings.text("funit", ""))
    files = [settings.path.with_name(name) for name in ("feature_units", "pfdimension")]
    files = [file for file in files if file.exists()][:1]
    if files:
        exponents = _exponents_from_file(files[0], len(features))
        if len(exponents[0]) > (read := max(1, len(brackets))):
            settings.warn(
                f"all {len(exponents[0])} columns of {files[0].name} are used. Fortran would read "
                f"only {read}, since it counts the brackets of {settings.name('funit')}."
            )
    else:
        ranges = [_column_range(settings, text, len(features)) for text in brackets]
        exponents = [[Fraction(i in group) for group in ranges] for i in range(len(features))]
    return dict(zip(features, map(_unit, exponents), strict=True)), files


def _sample_counts(settings: Keywords, classify: bool) -> list[list[int]]:
    """The number of rows of each task, class by class."""
    text, tasks = settings.text("nsample"), settings.whole("ntask")
    groups = BRACKET.findall(text) if classify else items_of(text)
    if len(groups) < tasks:
        form = "a bracket of class sizes, such as (40,42)," if classify else "a number"
        raise settings.error("nsample", f"needs {form} for each of the {tasks} task(s).")
    if len(groups) > tasks:
        settings.warn(
            f"nsample has {len(groups)} entries, but ntask is {tasks}; the rest are unused."
        )
    return [[settings.to_whole("nsample", n) for n in items_of(g) or [""]] for g in groups[:tasks]]


def _training_table(settings: Keywords, path: Path, samples: int, classify: bool) -> Columns:
    if not path.exists():
        templates = ", ".join(sorted(file.name for file in path.parent.glob("train.dat_*")))
        hint = (
            f" The folder has unfilled templates ({templates}): fill one in and call it train.dat."
        )
        raise InputError(f"{settings.path} has no train.dat beside it.{hint * bool(templates)}")
    rows = _split_lines(path)
    if any("xxx" in row[1:] for _, row in rows[1 : samples + 1]):
        raise InputError(f"{path} is an unfilled template. Replace each xxx by a number.")
    leading, features = (1 if classify else 2), settings.whole("nsf")
    for key, wanted, present, what in (
        ("nsample", samples, len(rows) - 1, "rows of data"),
        ("nsf", features, len(rows[0][1]) - leading, "feature columns"),
    ):
        if wanted > present:
            raise settings.error(
                key,
                f"asks for {wanted} {what}, but {path} has {present}. Correct it, or override it "
                f"with --set {key}=VALUE.",
            )
        if wanted < present:
            settings.warn(f"{key} takes the first {wanted} of the {present} {what} in {path.name}.")
    table = _table(path, rows[: samples + 1], leading + features)
    table.numbers(table.headers)
    return table


def _test_table(path: Path, features: list[str]) -> Columns | None:
    """Fortran's search never opens predict.dat, so no fault in it may stop ours."""
    if not path.exists():
        return None
    try:
        rows = _split_lines(path)
        table = _table(path, rows, len(rows[0][1]))
        table.numbers(features)
    except (InputError, OSError) as error:
        notify(f"{path} is not predicted: {error}")
        return None
    return table


def _test_rows(
    table: Columns, target: str, task: str | None, tasks: int
) -> tuple[pd.DataFrame, pd.Series | None]:
    """predict.dat names no tasks, so every row is predicted for each of them."""
    X = table.frame.copy()
    y = X.pop(target) if target in X else None
    if task:
        return pd.concat([X.assign(**{task: number}) for number in range(1, tasks + 1)]), None
    return X, y if y is not None and y.dtype.kind in "if" else None


def _fields(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbered(sizes: list[int]) -> np.ndarray:
    return np.repeat(np.arange(1, len(sizes) + 1), sizes)


def _split_lines(path: Path) -> NumberedRows:
    rows = [(number, row) for number, row in enumerate(map(_fields, read_lines(path)), 1) if row]
    if not rows:
        raise InputError(f"{path} is empty.")
    return rows


def _table(path: Path, rows: NumberedRows, width: int) -> Columns:
    (header_row, header), *data = rows

    def mismatch(number: int, row: list[str]) -> str:
        return (
            f"{path}, row {number} has {len(row)} cells, but the header has {len(header)}. "
            "Blanks, tabs and commas all separate cells."
        )

    if short := [line for line in data if len(line[1]) < width]:
        raise InputError(mismatch(*short[0]))
    if long := [line for line in data if len(line[1]) > len(header)]:
        notify(f"{mismatch(*long[0])} The surplus of {len(long):,} row(s) is ignored.")
    cells = pd.DataFrame([row[:width] for _, row in data], [n for n, _ in data], dtype=object)
    grid = Grid(tidy_headers(header[:width]), header_row, cells)
    return to_table(str(path), grid, label=True, keep_rows=True)


def _column_range(settings: Keywords, text: str, features: int) -> range:
    ends = [settings.to_whole("funit", end) for end in text.split(":")]
    if len(ends) != 2:
        raise settings.error("funit", f"has ({text}) where a range such as (1:3) belongs.")
    if ends[0] > ends[1]:
        settings.warn(f"the unit group ({text}) runs backwards, so it holds no feature.")
    if ends[1] > features:
        settings.warn(f"the unit group ({text}) reaches past the {features} features.")
    return range(ends[0] - 1, ends[1])


def _exponents_from_file(path: Path, features: int) -> list[list[Fraction]]:
    """The numbers that each row starts with."""
    rows = _split_lines(path)
    if len(rows) < features:
        raise InputError(f"{path} has {len(rows)} rows, but there are {features} features.")
    exponents: list[list[Fraction]] = []
    for number, row in rows[:features]:
        values = takewhile(lambda v: v is not None and math.isfinite(v), map(to_number, row))
        exponents.append([Fraction(value or 0).limit_denominator(100) for value in values])
        if len(exponents[-1]) != (bases := max(len(exponents[0]), 1)):
            raise InputError(f"{path}, row {number} must start with {bases} exponent(s).")
    return exponents


def _unit(exponents: list[Fraction]) -> Unit:
    return Unit(tuple((f"u{base}", power) for base, power in enumerate(exponents, 1)))
