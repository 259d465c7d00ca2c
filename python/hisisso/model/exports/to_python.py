"""A model as a Python module that needs only NumPy.

Users' names appear only inside string literals; every variable name is made up here.
"""

import inspect
from typing import ClassVar

from ...chemistry import formulas
from ...tables.cells import ANSWERS
from ...units import grammar
from ...units.scales import scales
from ..formula import Formula
from ..graph import Expr
from ..heads import Heads, plain_label
from ..inputs import formula_column
from .notation import ATOM, POWER, PRODUCT, SUM, Notation, Piece, Rule, function
from .text import reserved_names

_MODULE = '''\
"""A formula exported from hisisso. It needs only NumPy, and pymatgen to read chemical formulas."""

import re

import numpy as np

{settings}


def predict(table):
    """Predict from a DataFrame or mapping that has the COLUMNS.

    A header may give any unit that converts. An undefined row gives NaN.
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


def _filled(x, fill):
    return np.where(np.isnan(x), fill, x)


def _numbers(table, name):
    """A column in the formula's unit, with NaN for a gap and infinity for an unknown category."""
    if name in STATISTICS:
        source, statistic, values = STATISTICS[name]
        texts = _texts(_formulas(table, source))
        return np.array([_statistic(_shares(text), statistic, values) for text in texts])
    if name in INDICATORS:
        source, category, known = INDICATORS[name]
        values = {{**dict.fromkeys(known, 0.0), category: 1.0, "": np.nan}}
        return np.array([values.get(text, np.inf) for text in _texts(_column(table, source))])
    header, given = _header(table, name)
    cells = np.asarray(_column(table, name))
    if cells.dtype.kind in "OU":
        answers = [ANSWERS.get(text.lower(), text or "nan") for text in _texts(cells)]
        cells = np.reshape(answers, cells.shape)
    values, unit = cells.astype(float), COLUMNS[name]
    if unit is None or given in (None, unit, HEADER_UNITS.get(name)):
        return values
    return _converted(values, name, header, given, unit)


def _texts(cells):
    return [_text(cell) for cell in np.ravel(np.asarray(cells, dtype=object))]


def _text(cell):
    if isinstance(cell, str):
        return cell.strip()
    return "" if str(cell) in ("nan", "None", "<NA>") else str(cell).removesuffix(".0")


def _column(table, name):
    header = _header(table, name)[0]
    return np.asarray(table)[:, int(name[1:])] if header is None else table[header]


def _header(table, name):
    """The header `name` or `name (unit)`, and that unit. An array's columns are x0, x1, ..."""
    if not hasattr(table, "keys") and not hasattr(table, "columns"):
        if not re.fullmatch(r"x[0-9]+", name):
            raise ValueError("This formula reads columns by name: give a DataFrame or a mapping.")
        return None, None
    headers = list(table.columns if hasattr(table, "columns") else table.keys())
    for style in UNIT_STYLES:
        for header in headers:
            match = re.fullmatch(rf"\\s*{{re.escape(name)}}{{style}}\\s*", str(header))
            if match and (style in UNIT_STYLES[:2] or _is_unit(match[1], COLUMNS.get(name))):
                return header, match[1] if style else None
    raise ValueError(f"The table has no column {{name!r}}.")


def _is_unit(text, expected):
    """Whether what follows a name is a unit, unlike in c/a or IP(A)."""
    try:
        symbols = parse(text)
    except ValueError:
        return False
    return symbols == parse(expected or "") or all(symbol in SCALES for symbol, _ in symbols)


def _converted(values, name, header, given, unit):
    found = step(parse(given), parse(unit), name, SCALES)
    # A column that had no unit may have been in percent or in degrees all the same.
    if found is None or (parse(given) and not parse(unit)):
        raise ValueError(f"Column {{header!r}} must be in {{unit}}, or a unit that converts to it.")
    return found[0] * values + found[1]


{units}'''

# How a unit may follow a name. The plain name and `name (unit)` come before the doubtful styles.
_UNIT_STYLES = [
    r"",
    r"\s+\((.*)\)",
    r"\((.*)\)",
    r"\s*\[(.*)\]",
    r"(?:\s*/|,| in )\s*(.+?)",
]

_STATISTICS = """

_shares = functools.cache(shares_of)


def _formulas(table, source):
    return table.index if source not in table and hasattr(table, "index") else table[source]


def _statistic(shares, statistic, values):
    weights = np.array(list(shares.values()))
    own = np.array([values.get(s, 0.0 if statistic == "share" else np.nan) for s in shares])
    if statistic in ("min", "max"):
        return own.min() if statistic == "min" else own.max()
    mean = own[0] + weights @ (own - own[0])
    return np.sqrt(weights @ (own - mean) ** 2) if statistic == "std" else mean
"""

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
        variable, fill = self.variables[name], expr.coding.fill
        return variable if fill is None else f"_finite(_filled({variable}, {fill!r}))"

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
        units=_unit_code() + (_formula_code() if formula_column(model.leaves) else ""),
    )


def _unit_code() -> str:
    """The package's own reading and converting of units, so that the two cannot disagree."""
    source = inspect.getsource(grammar)
    table = "".join(f"    {symbol!a}: {scale!a},\n" for symbol, scale in scales().items())
    code = source[source.index("import math") :].encode("ascii", "backslashreplace").decode()
    return f"{code}\n\nSCALES = {{\n{table}}}\n"


def _formula_code() -> str:
    source = inspect.getsource(formulas)
    code = source[source.index("import re") :].encode("ascii", "backslashreplace").decode()
    return f"\n\nimport functools\n{code}{_STATISTICS}"


def _settings(model: Formula, writer: Python) -> list[str]:
    units = {name: unit and str(unit) for name, unit in model.column_units.items()}
    codings = {leaf.name: leaf.coding for leaf in model.leaves if leaf.coding.source}
    indicators = {
        name: (c.source, c.category, c.categories) for name, c in codings.items() if c.categories
    }
    statistics = {
        name: (c.source, c.statistic, dict(c.elements))
        for name, c in codings.items()
        if c.statistic
    }
    answers = {word: str(value) for pair in ANSWERS for value, word in enumerate(pair)}
    return [
        f"TARGET = {model.target!a}",
        f"UNIT = {model.unit and str(model.unit)!a}",
        "COLUMNS = {",
        *(f"    {name!a}: {unit!a},  # {writer.variables[name]}" for name, unit in units.items()),
        "}",
        f"HEADER_UNITS = {model.header_units!a}",
        f"INDICATORS = {indicators!a}",
        f"STATISTICS = {statistics!a}",
        f"ANSWERS = {answers!a}",
        f"UNIT_STYLES = {_UNIT_STYLES!a}",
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
