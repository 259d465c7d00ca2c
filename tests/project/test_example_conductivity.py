import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from searches import output_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def results(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conductivity")
    page = shutil.copy(ROOT / "docs" / "conductivity.md", folder / "page.md")
    script = [sys.executable, "-X", "utf8", ROOT / "examples" / "conductivity.py"]
    output_of([*script, "--quick", "-o", folder, "--page", page], encoding="utf-8")
    return folder


def table(results, name):
    return pd.read_csv(results / f"{name}.csv", index_col=0)


@pytest.mark.parametrize("part", ["bottom", "middle", "top", "ends"])
def test_every_method_is_scored_and_slacks_test_error_is_the_printed_one(results, part):
    scores = table(results, part)
    assert len(scores["training RMSE"].dropna()) == (11 if find_spec("torch") else 10)
    slack = scores.loc["Slack"]
    assert slack["test RMSE"] == pytest.approx(slack["printed test RMSE"], abs=5e-4)
    assert (results / f"{part}_parity.png").is_file()


def test_printed_formulas_reproduce_once_renamed(results):
    formulas = table(results, "printed_formulas")
    assert formulas.loc["GP1, folds", ["measured", "renamed"]].tolist() == ["24.073", "15.915"]
    assert formulas.at["GP2, bottom", "renamed"] == formulas.at["GP2, bottom", "printed"]
    evolved = table(results, "rediscovery").loc["printed Eq. 3, all rows"]
    assert evolved["median R²"] == pytest.approx(evolved["printed R²"], abs=5e-4)


def test_the_power_law_recovers_slacks_exponents(results):
    expected = {"A": 1, "Θe": 3, "M": 1, "V": 1, "np": 1 / 3, "n": -4 / 3, "γe": -2}
    assert table(results, "exponents")["found"].to_dict() == pytest.approx(expected, abs=1e-9)


def test_the_page_gets_new_tables_and_keeps_its_text(results):
    paths = (ROOT / "docs" / "conductivity.md", results / "page.md")
    old, new = (path.read_text(encoding="utf-8") for path in paths)
    assert all((results / f"{name}.md").read_text("utf-8") in new for name in ("folds", "top"))
    assert re.sub(r"(?m)^\|.*\n", "", new) == re.sub(r"(?m)^\|.*\n", "", old)
