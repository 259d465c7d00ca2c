"""Which columns are features by default, and the primaries that a column gives."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ..errors import InputError, abridged
from ..model.graph import Expr, apply, indicator
from ..tables.cells import is_text
from ..tables.columns import Array, Columns, Rows
from ..tables.labels import is_error_of, why_identifier
from ..units import Unit
from ..units.scales import dimension

MAX_CATEGORIES = 100
TEXT = "text"


def no_features(table: Columns, names: Sequence[str], targets: Columns) -> dict[str, str]:
    """Those of the columns that are no features unless they are named, each with the reason."""
    reasons = {name: why for name in names if (why := _why_no_feature(table, name, targets))}
    # What alone could explain the target is the variable of a series.
    if len(reasons) == len(names):
        return {
            name: why for name, why in reasons.items() if table.cells(name).dtype.kind not in "iuf"
        }
    return reasons


def error_weights(table: Columns, target: Columns) -> Array:
    """The inverse squares of one target's errors, from the column that is named for them."""
    name, unit = target.names[0], Unit.parse(target.unit_texts[0] or "")
    found = [other for other in table.names if _gives_errors(table, other, target, 0)]
    found = [other for other in found if name in other] or found
    if len(found) != 1 or target.width > 1:
        raise InputError(
            "Weights need one target with one set of errors: cells like 1.67 ± 0.1, or a column "
            f"like '{name}_error'. There are {len(found)}{': ' * bool(found)}{abridged(found)}."
        )
    errors = table.column(found[0])
    if table.unit_texts[table.position(found[0])] == "%" and unit != Unit.parse("%"):
        errors = errors * np.abs(target.column(0))
    if not errors.all():
        row = table.place(errors.argmin())
        raise InputError(f"Row {row}, column {found[0]!r}: an error of zero gives no weight.")
    return np.asarray((errors.min() / errors) ** 2)


def indicators(table: Columns, name: str, rows: Rows, unit: Unit | None) -> list[Expr]:
    """One feature for each category that a column of text has on these rows."""
    texts = table.texts(name, rows)
    categories = tuple(sorted(set(texts) - {""}))
    if len(categories) > min(MAX_CATEGORIES, len(texts) - 1):
        raise InputError(
            f"Column {name!r} holds {len(categories)} different texts in {len(texts)} rows, too "
            f"many for categories, of which the limit is {MAX_CATEGORIES}. Leave it out."
        )
    return [indicator(name, category, categories, unit) for category in categories]


def built_on_constants(constants: Sequence[Expr], features: Sequence[Expr]) -> list[Expr]:
    """What a constant with a unit, such as kT, makes possible in one step.

    A search cannot select a constant, so it gets the sums with one, and those products and
    quotients whose unit cancels or goes with another column's.
    """
    if not (measured := list(filter(_has_unit, features))):
        return []
    couples = (pair for pair in combinations(constants, 2) if any(map(_has_unit, pair)))
    pairs = [each for a, b in couples for each in _products(a, b)]
    partners = {Unit(), *(e.unit**sign for e in features if e.unit for sign in (1, -1))}
    built = []
    for feature in measured:
        for fixed in filter(_has_unit, (*constants, *pairs)):
            built += [expr for expr in _products(feature, fixed) if expr.unit in partners]
            if fixed.unit == feature.unit:
                built += [apply("sub", feature, fixed), apply("add", feature, fixed)]
    return built


def _has_unit(expr: Expr) -> bool:
    return expr.unit not in (None, Unit())


def _products(a: Expr, b: Expr) -> Iterator[Expr]:
    return (apply(op, a, b) for op in ("div", "mul"))


def _why_no_feature(table: Columns, name: str, targets: Columns) -> str | None:
    cells = table.cells(name)
    if not table.named:
        return None
    if pd.isna(cells).all():
        return "empty"
    if is_text(cells):
        return TEXT
    if any(_gives_errors(table, name, targets, k) for k in range(targets.width)):
        return "errors, not a property"
    return None if table.unit_texts[table.position(name)] else why_identifier(name, cells)


def _gives_errors(table: Columns, name: str, targets: Columns, target: int) -> bool:
    if name in targets.names or not is_error_of(name, targets.names[target]):
        return False
    cells, text = table.cells(name), table.unit_texts[table.position(name)]
    own, wanted = (dimension(Unit.parse(each or "")) for each in (text, targets.unit_texts[target]))
    return own in (wanted, Unit()) and not (cells.dtype.kind in "if" and np.any(cells < 0))
