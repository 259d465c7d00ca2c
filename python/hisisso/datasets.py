"""Public data sets of materials, downloaded on first use and checked against their SHA-256.

Where the variable HISISSO_DATA names a folder, the files are read from there and nothing is
downloaded. The data belong to the people credited in each loader, and are not part of this package.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .errors import InputError
from .tables import read_table

__all__ = ["Dataset", "load_octets", "load_perovskites", "load_thermal_conductivity"]

_HOST = "https://raw.githubusercontent.com"
_OCTET_JOBS = "Exabyte-io/cli-job-examples/f59a1e1e1e99cef725d20c565728c831e799714d/sisso"
# A file's place in the data folder: its address on the host, and its SHA-256.
_FILES = {
    "perovskites_a0/cubic_perovskites.csv": (
        "MilenaOehlers/cluster-based-SISSO/a02a7798190e46bc2e723654b753faba7ac7c861"
        "/data/cluster_based_sisso/cubic_perovskites.csv",
        "b35bf6925a5a9488626a5f9a66ae4f3b0ab2968642e130b9cc801ce39caa84a0",
    ),
    "perovskites_B0/single_perovskites_bulk_modulus.csv": (
        "SimonTeshuva/icol/9c18df427683cfca4fb9cbb6af80ec6e0759e429"
        "/Input/single_perovskites_bulk_modulus.csv",
        "24a23734c7a34dc10b3de9636652d15d9471c1b09322797211a166e822e9699e",
    ),
    "thermal_conductivity/dataset.csv": (
        "iron-condor/MLSR-LTC/89ea845caf4b8c2bdfdab92b0692c943eeeff64e/dataset.csv",
        "998880ea0a307557aa23fb0fec1ad0f9d2ad08a6a0a2ea3e01abb4d7abb203d5",
    ),
    "jobs/octet/data-reg.csv": (
        f"{_OCTET_JOBS}/regression/data-reg.csv",
        "66ac5b3eb2373a6a05ae095805749866889c2a7bb37550e895526c5c4b909399",
    ),
    "jobs/octet/data-clf.csv": (
        f"{_OCTET_JOBS}/classification/data-clf.csv",
        "a1357f40e7888ea95a4156496c9b1e0850f7c69ab94450fdec569abfb840c8a0",
    ),
}

_CHARGE_OF_A = {
    **dict.fromkeys(["Li", "Na", "K", "Rb", "Cs"], 1),
    **dict.fromkeys(["Be", "Mg", "Ca", "Sr", "Ba"], 2),
    **dict.fromkeys(["Sc", "Y", "La", "Ce", "Pr", "Nd", "Pm", "Sm"], 3),
}
_CONDUCTIVITY_UNITS = {
    "V": "AA",
    "T": "K",
    "M": "u",
    **dict.fromkeys(["B", "G", "E", "H"], "GPa"),
    "ρ": "g/cm^3",
    **dict.fromkeys(["vL", "vS", "va"], "km/s"),
    "Θe": "K",
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Three tables with one row per material, and units in their headers.

    Attributes
    ----------
    features
        What a formula may use.
    targets
        The properties to predict.
    extras
        What is no feature by default: categories, and other people's predictions.
    """

    features: pd.DataFrame
    targets: pd.DataFrame
    extras: pd.DataFrame


def load_perovskites(features: str = "B0") -> Dataset:
    """The lattice constants and bulk moduli of 504 cubic ABO3 perovskites, calculated by DFT.

    The bulk moduli and their atomic features are from Foppa, Purcell, Levchenko, Scheffler and
    Ghiringhelli, Phys. Rev. Lett. 129, 055301 (2022). The lattice constants of the same materials,
    with other atomic features, are from Oehlers and Sbailò's NOMAD tutorial.

    Parameters
    ----------
    features
        ``"B0"`` for the 16 features published with the bulk moduli, plus the expected oxidation
        states ``n_A`` and ``n_B`` and their product ``n_An_B``. ``"a0"`` for the tutorial's 16.

    Returns
    -------
    Dataset
        The targets are ``a0 (AA)`` and ``B0 (eV/AA^3)``; the extras are the elements ``A`` and
        ``B``.
    """
    if features not in ("B0", "a0"):
        raise InputError(f"features must be 'B0' or 'a0', not {features!r}.")
    lattice = _read("perovskites_a0/cubic_perovskites.csv")
    moduli = _read("perovskites_B0/single_perovskites_bulk_modulus.csv")
    atomic_numbers = pd.MultiIndex.from_frame(lattice[["Z_A (e)", "Z_B (e)"]])
    moduli = moduli.set_index(["A_Z (elem_charge)", "B_Z (elem_charge)"], drop=False)
    moduli = moduli.loc[atomic_numbers].set_axis(lattice.index)
    targets = pd.DataFrame(
        {"a0 (AA)": lattice.pop("lat (AA)"), "B0 (eV/AA^3)": moduli.pop("bulk_modulus (eV/AA^3)")}
    )
    elements = lattice.index.to_series().str.extract("(?P<A>[A-Z][a-z]?)(?P<B>[A-Z][a-z]?)O3")
    if features == "a0":
        return Dataset(lattice, targets, elements)
    n_a = elements["A"].map(_CHARGE_OF_A)
    return Dataset(moduli.assign(n_A=n_a, n_B=6 - n_a, n_An_B=n_a * (6 - n_a)), targets, elements)


def load_thermal_conductivity() -> Dataset:
    """The lattice thermal conductivity of 347 crystals at 300 K.

    From Loftis, Yuan, Zhao, Hu and Hu, J. Phys. Chem. A 125, 435 (2021). The file states no units;
    those given here are inferred. ``V`` is the cube root of the cell's volume, ``M`` the cell's
    mass, and ``T`` is constant.

    Returns
    -------
    Dataset
        21 features and the target ``kappa (W/(m K))``. The extras are Slack's prediction
        ``kappa_Slack (W/(m K))``, ``space group`` and ``Formula``.
    """
    table = _read("thermal_conductivity/dataset.csv")
    targets = table[["κref."]].set_axis(["kappa (W/(m K))"], axis=1)
    extras = table[["κ", "space group", "Formula"]].rename(columns={"κ": "kappa_Slack (W/(m K))"})
    return Dataset(_with_units(table.loc[:, "V":"A"], _CONDUCTIVITY_UNITS), targets, extras)


def load_octets() -> Dataset:
    """Whether each of 82 octet binaries prefers rock salt or zinc blende, calculated by DFT.

    From Ghiringhelli et al. (2015), as the SISSO++ tutorial has it: the radii carry no unit, and
    ``eV_IP`` keeps two kinds of energy apart.

    Returns
    -------
    Dataset
        20 features. The targets are ``E_RS - E_ZB (eV)`` and ``Class``, which is 0 for rock salt
        and 1 for zinc blende. There are no extras.
    """
    table = _read("jobs/octet/data-reg.csv")
    classes = _read("jobs/octet/data-clf.csv")["Class"]
    targets = pd.concat([table.pop("E_RS - E_ZB (eV)"), classes], axis=1)
    return Dataset(table, targets, table[[]])


def _with_units(table: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    return table.rename(columns={name: f"{name} ({unit})" for name, unit in units.items()})


def _read(name: str) -> pd.DataFrame:
    table = read_table(_fetch(name))
    table.attrs.clear()
    return table


def _fetch(name: str) -> Path:
    """The path of a verified copy of a file."""
    import pooch

    address, sha256 = _FILES[name]
    if folder := os.environ.get("HISISSO_DATA"):
        path = Path(folder, name)
        if not path.is_file() or pooch.file_hash(str(path)) != sha256:
            raise InputError(
                f"HISISSO_DATA is set, but {path} is missing or is not the published file. "
                f"Copy it from {_HOST}/{address}, or unset the variable to have it downloaded."
            )
        return path
    cache = pooch.os_cache("hisisso")
    try:
        return Path(
            pooch.retrieve(f"{_HOST}/{address}", sha256, fname=name.replace("/", "-"), path=cache)
        )
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not download {_HOST}/{address}. To work offline, save it as {name} in a folder "
            f"and set HISISSO_DATA to that folder. The cause: {error}"
        ) from error
