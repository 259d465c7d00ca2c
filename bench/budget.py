"""AutoRegressor's time and memory on generated tables of several shapes, validation included."""

import measure
import numpy as np
from measure import at_most

import hisisso as hs

SECONDS = {(600, 25): 10, (1000, 145): 60, (5000, 60): 60, (200_000, 20): None}


def fit(rows, columns, effort):
    """The target is too noisy and too intricate for the search to end early."""
    random = np.random.default_rng(0)
    X = random.uniform(1, 3, (rows, columns))
    y = np.tanh((X[:, :12] - 2) @ random.normal(size=(12, 6))).sum(axis=1) + random.normal(
        0, 0.3, rows
    )
    return measure.timed(lambda: hs.AutoRegressor(effort).fit(X, y)), measure.resident()


def main():
    quick = measure.arguments(__doc__).parse_args().quick
    measure.show_machine()
    rows = []
    for (count, columns), target in list(SECONDS.items())[: 1 if quick else None]:
        seconds, memory = measure.in_fresh_process(fit, count, columns, 0.02 if quick else 1.0)
        rows += [
            at_most(f"{count:,} x {columns}, s", seconds, target),
            at_most(f"Peak memory for {count:,} x {columns}, MB", memory, 1000),
        ]
    measure.show("Speed and memory", rows)


if __name__ == "__main__":
    main()
