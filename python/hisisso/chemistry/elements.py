"""The elements' properties: pymatgen's, or a user's own."""

import functools
import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, require
from ..tables.cells import is_text
from ..tables.columns import Columns, as_columns
from .compositions import Values

_LAST, _AVOGADRO = 96, 0.602214076  # Curium; and cm³/mol in Å³ an atom.
_CAPACITY = {"s": 2, "p": 6, "d": 10, "f": 14}


def properties_of(elements: Any) -> dict[tuple[str, str | None], Values]:
    """By each property's name and unit, the values of the elements that have one."""
    table = as_columns(default_elements() if elements is None else elements)
    symbols, found = _symbols(table), {}
    for name, unit in zip(table.names, table.unit_texts, strict=True):
        if not is_text(table.cells(name)):
            pairs = zip(symbols, table.column(name, gaps=True).tolist(), strict=True)
            found[name, unit] = tuple((s, value) for s, value in pairs if not np.isnan(value))
    if not found:
        raise InputError("The table of elements has no column of numbers.")
    return found


@functools.cache
def default_elements() -> pd.DataFrame:
    """One row for each element up to curium, with units in the headers."""
    element = require("pymatgen.core", "composition").Element
    # pymatgen warns of each value that it lacks.
    with warnings.catch_warnings(action="ignore"):
        rows = {each.symbol: _row(each) for each in map(element.from_Z, range(1, _LAST + 1))}
    return pd.DataFrame.from_dict(rows, "index", float).rename_axis("element")


def _row(element: Any) -> dict[str, Any]:
    shells = [part for part in element.electronic_structure.split(".") if part[0] != "["]
    outer = [(shell[1], int(shell[2:])) for shell in shells]
    return {
        "Z": element.Z,
        "mass (u)": element.atomic_mass,
        "group": element.group,
        "Mendeleev": element.mendeleev_no,
        "EN": _electronegativity(element),
        "radius (AA)": element.atomic_radius or element.atomic_radius_calculated,
        "volume (AA^3)": element.molar_volume and float(element.molar_volume) / _AVOGADRO,
        "Tm (K)": element.melting_point,
        "IE (eV)": element.ionization_energy,
        "valence": sum(count for kind, count in outer if (kind, count) != ("f", 14)),
        "Nd": sum(count for kind, count in outer if kind == "d"),
        "unfilled": sum(_CAPACITY[kind] - count for kind, count in outer if kind != "f"),
    }


def _electronegativity(element: Any) -> float:
    """Pauling's scale lacks He, Ne and Ar, which get Mulliken's value on that scale."""
    if np.isnan(element.X):
        return float(0.187 * (element.ionization_energy + element.electron_affinity) + 0.17)
    return float(element.X)


def _symbols(table: Columns) -> list[str]:
    texts = [table.texts(name) for name in table.names if is_text(table.cells(name))]
    for cells in [table.index] * table.has_text_labels + texts:
        symbols = pd.Index([str(cell).strip() for cell in cells])
        if symbols.str.fullmatch("[A-Z][a-z]?").all():
            if symbols.has_duplicates:
                twice = symbols[symbols.duplicated()][0]
                raise InputError(f"The table of elements lists {twice!r} twice.")
            return list(symbols)
    raise InputError(
        "The table of elements needs their symbols, such as Fe, as labels or a column."
    )
