"""`hisisso demo`."""

import contextlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from . import terminal
from .fit import fit
from .options import ColumnOptions, FileOptions, SearchOptions
from .outputs import ExportOptions, ReportPath
from .resources import ResourceOptions

if TYPE_CHECKING:
    import pandas as pd

_ROWS = 150
_TARGET = "U (eV)"
_LAW = "U = -25.2*q_A*q_B/(r_A + r_B)"


def demo(report: ReportPath = None) -> None:
    """Run `fit` on a generated table that hides a law, offline."""
    from ..tables import write_table

    terminal.show(f"A generated table of {_ROWS} ionic crystals has 1% of noise on the law {_LAW}.")
    terminal.show("$ hisisso fit crystals.csv --target U\n", "bold")
    destination = report and report.absolute()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_table(_generated_crystals(), path := Path("crystals.csv"))
        defaults = SearchOptions(), FileOptions(), ResourceOptions(), ExportOptions()
        fit(path, ColumnOptions(["U"]), *defaults, report=destination)
    terminal.show("\nOn your own table: hisisso fit TABLE --target NAME --report report.html")


def _generated_crystals() -> "pd.DataFrame":
    """Madelung energies of rock-salt crystals with random ions, and two irrelevant columns."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    q_a, q_b = random.uniform(1, 2, (2, _ROWS)).round(2)
    r_a, r_b = random.uniform(0.8, 1.8, (2, _ROWS)).round(2)
    return pd.DataFrame(
        {
            "q_A (e)": q_a,
            "q_B (e)": q_b,
            "r_A (AA)": r_a,
            "r_B (AA)": r_b,
            "IP_A (eV)": random.uniform(4, 9, _ROWS).round(2),
            "m_B (u)": random.uniform(16, 127, _ROWS).round(1),
            _TARGET: (-25.2 * q_a * q_b / (r_a + r_b) * random.normal(1, 0.01, _ROWS)).round(3),
        }
    )
