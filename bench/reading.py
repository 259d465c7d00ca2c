"""CPU time to read large clean tables. Run it under each version that is to be compared."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import hisisso as hs

# Rows, columns of numbers, whether the rows have labels, and the separator.
SHAPES = [
    (500_000, 10, True, ","),
    (500_000, 10, False, ","),
    (200_000, 10, True, " "),
    (20_000, 100, True, ";"),
    (100, 5_000, True, ","),
    (500, 20, True, ","),
]


def seconds(path: Path, repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        hs.read_table(path)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, columns, labelled, separator in SHAPES:
            values = random.uniform(0, 10, (rows, columns)).round(5)
            table = pd.DataFrame(values).add_prefix("x").add_suffix(" (eV)" * (separator != " "))
            table = table.rename(index="m{}".format).rename_axis("material")
            table.to_csv(path, index=labelled, sep=separator, decimal=".,"[separator == ";"])
            shape = (
                f"{rows:,} x {columns:,}, {separator!r}, {'labels' if labelled else 'no labels'}"
            )
            print(f"{shape:36}{seconds(path):8.3f} s")


if __name__ == "__main__":
    main()
