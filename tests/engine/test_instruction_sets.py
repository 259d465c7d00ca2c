import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hisisso import SISSORegressor
from hisisso._engine import LEVEL, available_levels

OTHER_LEVELS = pytest.mark.parametrize("level", sorted(set(available_levels()) - {LEVEL}))
TESTS = Path(__file__).parent


def run_at(level, *arguments):
    command, environment = [sys.executable, *arguments], os.environ | {"HISISSO_ISA": level}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def answers():
    """The descriptors and errors of a few fits to generated data."""
    a, b, c, d, noise = X = np.random.default_rng(0).uniform(1, 3, (5, 101))
    y = np.tanh(a / b) * c + np.abs(c - d) + 0.1 * noise
    settings = [{"search": "classic"}, {}, {"link": "log"}]
    tables = [SISSORegressor(4, n_select=15, **s).fit(X[:4].T, y).models_ for s in settings]
    descriptors = [list(map(str, m.descriptors)) for table in tables for m in table["model"]]
    return descriptors, [error for table in tables for error in table["rmse"]]


@pytest.mark.parametrize("level", available_levels())
def test_every_level_gives_the_same_formulas(level):
    result = run_at(level, __file__)
    assert result.returncode == 0, result.stderr
    (used, descriptors, errors), expected = json.loads(result.stdout), answers()
    assert (used, descriptors) == (level, expected[0])
    np.testing.assert_allclose(errors, expected[1], rtol=1e-9)


@OTHER_LEVELS
def test_every_other_level_agrees_with_the_oracles(level):
    files = [
        str(TESTS / f"test_{n}.py") for n in ("operators", "expansion", "screening", "subsets")
    ]
    result = run_at(level, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *files)
    assert result.returncode == 0, result.stdout


def test_an_unknown_level_names_those_that_run():
    result = run_at("avx1024", "-c", "import hisisso._engine")
    assert (
        f"HISISSO_ISA is 'avx1024', but this machine runs {available_levels()[0]}" in result.stderr
    )


if __name__ == "__main__":
    print(json.dumps([LEVEL, *answers()]))
