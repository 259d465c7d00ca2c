"""The study's data and the size of its searches."""

from dataclasses import dataclass, replace

import pandas as pd
from studies import Output

import hisisso as hs
from hisisso.datasets import Dataset
from hisisso.errors import suggest
from hisisso.units import split_header

A0, B0 = "a0 (AA)", "B0 (eV/AA^3)"


@dataclass(frozen=True)
class Size:
    dimension: int
    n_select: int
    folds: int
    members: int
    subspaces: tuple[int, ...]
    residuals: tuple[int, ...]
    effort: float


FULL = Size(
    5, n_select=40, folds=5, members=48, subspaces=(5, 10, 20, 40), residuals=(1, 10, 50), effort=1
)
QUICK = Size(2, n_select=5, folds=2, members=6, subspaces=(2, 5), residuals=(1, 10), effort=0.02)


@dataclass(frozen=True)
class Study(Output):
    data: Dataset
    size: Size

    @property
    def table(self):
        """The atomic features, and every calculated property other than B0."""
        a0 = self.data.targets[A0]
        properties = self.data.targets.drop(columns=B0).assign(**{"a0_power (AA^-3.5)": a0**-3.5})
        return self.data.features.join(properties)

    @property
    def energy(self):
        """The header of the cohesive energies, or None without them."""
        return next(iter(self.data.targets.columns.drop([A0, B0])), None)


def with_energies(data, path, column):
    """The data with a user's cohesive energies as the target E0, matched by the rows' labels."""
    table = hs.read_table(path)
    headers = {key: header for header in table for key in (header, split_header(header)[0])}
    if column not in headers:
        raise hs.InputError(f"{path} has no column {column!r}.{suggest(column, headers)}")
    known = table.loc[table.index.isin(data.targets.index), headers[column]]
    if known.empty or known.index.has_duplicates:
        raise hs.InputError(f"{path} needs one row per material, labelled like CsCdO3.")
    unit = split_header(known.name)[1]
    energies = pd.DataFrame({f"E0 ({unit})" if unit else "E0": known})
    return replace(data, targets=data.targets.join(energies))
