"""`hisisso demo`."""

from typing import TYPE_CHECKING

from . import terminal

if TYPE_CHECKING:
    import pandas as pd

_ROWS, _TRAINING_ROWS = 300, 200
_TARGET = "U (eV)"
_LAW = "U = -25.2*q_A*q_B/(r_A + r_B)"


def demo() -> None:
    """Recover a planted law from a generated table, offline."""
    from .. import HierarchicalRegressor, SISSORegressor
    from .summary import show_errors

    table = _generated_crystals()
    train, test = table.iloc[:_TRAINING_ROWS], table.iloc[_TRAINING_ROWS:]
    terminal.show(f"A generated table of {_ROWS} ionic crystals hides the law {_LAW}.")
    terminal.show(f"The search sees {len(train)} rows, and is tested on the other {len(test)}.\n")
    terminal.show_frame(table.head(3))
    stage = SISSORegressor(rung=1, dimension=2)
    attempts = {
        "One stage has one operator per term, which is too few:": stage,
        "A second stage builds on the terms of the first:": HierarchicalRegressor(
            stage, n_stages=2
        ),
    }
    for title, estimator in attempts.items():
        model = estimator.fit(train.drop(columns=_TARGET), train[_TARGET]).model_
        terminal.show(f"\n{title}\n", "bold")
        terminal.show(model)
        show_errors("\nTest error", model, test, test[_TARGET])
    terminal.show("\nOn your own table: hisisso fit TABLE --target NAME -o model.json")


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
            _TARGET: -25.2 * q_a * q_b / (r_a + r_b),
        }
    )
