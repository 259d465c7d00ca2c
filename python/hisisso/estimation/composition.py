"""The features that a column of chemical formulas gives."""

from typing import Any

from ..chemistry.compositions import SHARE, STATISTICS, compositions_of
from ..chemistry.elements import properties_of
from ..errors import abridged, notify
from ..model.graph import Coding, Expr, node
from ..tables.columns import Columns, Rows, free_name, parse_unit
from ..units import Unit
from ..units.scales import absolute
from .rounding import is_constant

# An element's own share is a feature if it occurs in this part of the rows.
_COMMON = 0.15


def composition_features(
    table: Columns, source: str, rows: Rows, elements: Any, with_units: bool
) -> list[Expr]:
    """Each property's statistics over the atoms, and the common elements' shares, if they vary."""
    formulas = compositions_of(table, source, rows)
    counts, features, lacking = formulas.counts(rows), [], []
    for (name, text), values in properties_of(elements).items():
        if missing := sorted(counts.keys() - dict(values).keys()):
            lacking.append(f"{name} ({abridged(missing, 5)})")
            continue
        unit = parse_unit(text, f"The elements' column {name!r}") or Unit()
        # A spread of temperatures is a difference.
        features += [
            (f"{name}_{each}", absolute(unit) if each == "std" else unit, each, values)
            for each in STATISTICS
        ]
    common = [symbol for symbol, count in counts.items() if count >= _COMMON * len(rows)]
    features += [(f"x_{symbol}", Unit(), SHARE, ((symbol, 1.0),)) for symbol in common]
    if lacking:
        notify(f"Left out, since some elements have no value: {abridged(lacking)}.")
    return [
        node(
            "column",
            (),
            0.0,
            free_name(name, table),
            unit if with_units else None,
            coding=Coding(source=source, statistic=statistic, elements=values),
        )
        for name, unit, statistic, values in features
        if not is_constant(formulas.statistic(statistic, values)[rows])
    ]
