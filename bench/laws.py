"""The 100 Feynman laws (Udrescu and Tegmark, 2020), as generators of tables with units."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from problems import data_folder

_FUNCTIONS = {"ln": np.log, "pi": np.pi} | {
    name: getattr(np, name) for name in ["exp", "sqrt", "sin", "cos", "tanh", "arcsin", "arccos"]
}


@dataclass(frozen=True)
class Law:
    name: str
    formula: str
    ranges: dict  # By variable.
    headers: list  # Of the variables, then of the output.

    def table(self, rows, seed, noise=0.0):
        """Generated (X, y). The noise is Gaussian, with this share of y's standard deviation."""
        random = np.random.default_rng(seed)
        columns = {name: random.uniform(*ends, rows) for name, ends in self.ranges.items()}
        # The text comes from a file whose checksum is known, and has functions that hisisso lacks.
        y = eval(self.formula, {"__builtins__": {}}, _FUNCTIONS | columns)
        y = y + noise * y.std() * random.normal(size=rows)
        X = pd.DataFrame(dict(zip(self.headers, columns.values(), strict=False)))
        return X, pd.Series(y, name=self.headers[-1])


def read_laws():
    folder = data_folder() / "feynman"
    units = pd.read_csv(folder / "units.csv", index_col=0)[["m", "s", "kg", "T", "V"]]

    def header(name, variable):
        unit = " ".join(f"{s}^{p:g}" for s, p in units.loc[variable].items() if p)
        return f"{name} ({unit})" if unit else name

    laws = []
    for _, row in pd.read_csv(folder / "FeynmanEquations.csv").dropna(subset="Formula").iterrows():
        slots = [f"v{k}" for k in range(1, 11) if isinstance(row[f"v{k}_name"], str)]
        ranges = {row[f"{v}_name"]: (row[f"{v}_low"], row[f"{v}_high"]) for v in slots}
        headers = [header(name, name) for name in ranges] + [header("target", row["Output"])]
        laws.append(Law(row["Filename"], row["Formula"], ranges, headers))
    return laws
