"""A model as a Python module that needs only NumPy.

Users' names appear only inside string literals; every variable name is made up here.
"""

from typing import ClassVar

from ...units import ALIASES
from ..formula import Formula
from ..graph import Expr
from ..heads import Heads, plain_label
from .notation import ATOM, POWER, PRODUCT, SUM, Notation, Piece, Rule, function
from .text import reserved_names

_MODULE = '''\
"""A formula exported from hisisso. It needs only NumPy."""

import re
import unicodedata

import numpy as np

{settings}


def predict(table):
    """Predict from a DataFrame or mapping that has the COLUMNS, in their units.

    A row on which the formula is undefined gives NaN.
    """
    with np.errstate(all="ignore"):
        values = formulas(*(_numbers(table, name) for name in COLUMNS))
    values = np.array([np.broadcast_to(_finite(v), _rows(table)) for v in values])
{answer}


def formulas({arguments}):
{body}


def _finite(x):
    """An infinite step makes a row undefined, even if the next would be finite again."""
    return np.where(np.isfinite(x), x, np.nan)


def _power(base, exponent):
    return np.where(np.isfinite(base) & np.isfinite(exponent), np.power(base, exponent), np.nan)


def _rows(table):
    if hasattr(table, "columns") or not hasattr(table, "keys"):
        return len(table)
    return max((np.size(table[header]) for header in table.keys()), default=1)


def _numbers(table, name):
    return _finite(np.asarray(_column(table, name), dtype=float))


def _column(table, name):
    """The column headed `name` or `name (unit)`. An array's columns are x0, x1, ..."""
    if not hasattr(table, "keys"):
        if not re.fullmatch(r"x[0-9]+", name):
            raise ValueError("This formula reads columns by name: give a DataFrame or a mapping.")
        return np.asarray(table)[:, int(name[1:])]
    for header in table.keys():
        match = re.fullmatch(rf"\\s*{{re.escape(name)}}(?:\\s+\\((.*)\\))?\\s*", str(header))
        if match:
            given, unit = match[1], COLUMNS.get(name)
            as_in_training = given in (None, HEADER_UNITS.get(name))
            if unit and not as_in_training and _letters(given) != _letters(unit):
                raise ValueError(f"Column {{header!r}} must be in {{unit}}.")
            return table[header]
    raise ValueError(f"The table has no column {{name!r}}.")


def _letters(unit):
    """What all spellings of a unit share: enough to tell nm from AA, but not AA from AA^2."""
    text = re.sub(r"\\b1[eE]", "", unicodedata.normalize("NFKC", unit))
    return sorted("".join(ALIASES.get(word, word) for word in re.findall(r"[^\\W\\d]+", text)))
'''

_PICK_TASK = """\
    tasks = np.broadcast_to(np.asarray(_column(table, TASK), dtype=object), values.shape[1])
    applies = np.array([(tasks == task) | (tasks.astype(str) == str(task)) for task in TASKS])
    if not applies.any(axis=0).all():
        raise ValueError(f"There is no task {tasks[applies.any(axis=0).argmin()]!r}.")
    every = values
    values = np.full((max(OUTPUTS) + 1, len(tasks)), ABSENT)
    for output, rows, value in zip(OUTPUTS, applies, every):
        values[output, rows] = value[rows]
"""

_PICK_CLASS = """\
    classes = np.array(CLASSES)[values.argmax(axis=0)]
    undefined = np.isnan(values).any(axis=0)
    if undefined.any():
        classes = classes.astype(float if classes.dtype.kind in "iuf" else object)
        classes[undefined] = np.nan
    return classes"""


class Python(Notation):
    """NumPy code that keeps the engine's order of operations.

    Only operators that can turn an infinity into a number need to guard their operand.
    """

    rules: ClassVar[dict[str, Rule]] = {
        "add": ("{} + {}", SUM, (SUM, PRODUCT)),
        "sub": ("{} - {}", SUM, (SUM, PRODUCT)),
        "mul": ("{} * {}", PRODUCT, (PRODUCT, POWER)),
        "div": ("{} / _finite({})", PRODUCT, (PRODUCT, SUM)),
        "inv": ("1 / _finite({})", PRODUCT, (SUM,)),
        "neg": ("-{}", PRODUCT, (PRODUCT,)),
        "pow": function("_power({}, {})", operands=2),
        "cube": function("np.power({}, 3)"),
        "sixth": function("np.power({}, 6)"),
        "abs_diff": ("np.abs({} - {})", ATOM, (SUM, PRODUCT)),
        "exp": function("np.exp(_finite({}))"),
        "tanh": function("np.tanh(_finite({}))"),
        "neg_exp": function("np.exp(-_finite({}))"),
        "log_abs": function("np.log(np.abs({}))"),
        "cauchy": ("1 / (np.pi * (1 + np.square(_finite({}))))", PRODUCT, (SUM,)),
        **{
            op: function(f"np.{op}({{}})")
            for op in ("square", "sqrt", "cbrt", "log", "abs", "sin", "cos", "tan")
        },
    }

    def __init__(self, model: Formula) -> None:
        super().__init__(model.expressions, reserved_names(model))
        self.variables = {name: f"x{i}" for i, name in enumerate(model.column_units)}
        self.variables |= {name: f"t{i}" for i, name in enumerate(self.names.values())}

    def symbol(self, expr: Expr, name: str) -> str:
        return self.variables[name]

    def number(self, expr: Expr) -> Piece:
        return repr(expr.value), ATOM


def export(model: Formula) -> str:
    writer = Python(model)
    body = [
        f"    {writer.write(expr)} = {writer.definition(expr)}  # {name!a}"
        for expr, name in writer.names.items()
    ]
    body += ["    return [", *(f"        {writer.write(e)}," for e in model.expressions), "    ]"]
    return _MODULE.format(
        settings="\n".join(_settings(model, writer)),
        answer=_answer(model.heads),
        arguments=", ".join(writer.variables[name] for name in model.column_units),
        body="\n".join(body),
    )


def _settings(model: Formula, writer: Python) -> list[str]:
    units = {name: unit and str(unit) for name, unit in model.column_units.items()}
    symbols = {s for unit in model.column_units.values() if unit for s, _ in unit.exponents}
    aliases = {word: symbol for word, symbol in ALIASES.items() if symbol in {"", *symbols}}
    return [
        f"TARGET = {model.target!a}",
        f"UNIT = {model.unit and str(model.unit)!a}",
        "COLUMNS = {",
        *(f"    {name!a}: {unit!a},  # {writer.variables[name]}" for name, unit in units.items()),
        "}",
        f"HEADER_UNITS = {model.header_units!a}",
        f"ALIASES = {aliases!a}",
        *(_head_settings(model.heads) if model.heads else []),
    ]


def _head_settings(heads: Heads) -> list[str]:
    lines = []
    if heads.outputs:
        outputs = [plain_label(output) for output in heads.outputs]
        lines.append(f"{'CLASSES' if heads.classes else 'TARGETS'} = {outputs!a}")
    if heads.tasks:
        output_of = {row: out for rows in heads.by_task().values() for out, row in rows.items()}
        lines += [
            f"TASK = {heads.task!a}",
            f"TASKS = {[plain_label(task) for task in heads.tasks]!a}  # Of each formula.",
            f"OUTPUTS = {[output_of[row] for row in range(heads.count)]}",
            f"ABSENT = {'-np.inf' if heads.classes else 'np.nan'}",
        ]
    return lines


def _answer(heads: Heads | None) -> str:
    pick_task = _PICK_TASK if heads and heads.tasks else ""
    if heads and heads.classes:
        return pick_task + _PICK_CLASS
    return pick_task + (
        "    return values.T" if heads and heads.targets else "    return values[0]"
    )
