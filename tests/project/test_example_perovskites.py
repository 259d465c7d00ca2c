import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hisisso import datasets, load

SCRIPT = Path(__file__).parents[2] / "examples" / "perovskites.py"


def study(*arguments):
    command = [sys.executable, "-X", "utf8", SCRIPT, "--quick", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_quick_study_with_generated_energies(data_dir, tmp_path):
    data = datasets.load_perovskites()
    generated = data.targets["B0 (eV/AA^3)"] * data.targets["a0 (AA)"] ** 3
    generated.rename("cohesion (eV)")[::-1].to_csv(tmp_path / "generated.csv")
    out = tmp_path / "out"
    run = study("-o", out, "--energies", tmp_path / "generated.csv", "--energy-column", "cohesion")
    assert run.returncode == 0, run.stderr
    errors = pd.read_csv(out / "B0_scores.csv", index_col=0)["test_rmse"]
    assert errors["DFT a0, E0"] < 1e-6 < errors["DFT a0"] < errors["Verma-Kumar"]


def test_quick_study(data_dir, tmp_path):
    run = study("-o", tmp_path)
    assert run.returncode == 0, run.stderr
    ranked = pd.read_csv(tmp_path / "candidates_formula.csv", index_col=0)
    assert ranked["rank"].tolist() == list(range(1, 7309))
    features = datasets.load_perovskites().features
    saved = load(tmp_path / "B0_transfer.json").predict(features)
    assert ranked.loc[features.index, "B0 (eV/AA^3)"].to_numpy() == pytest.approx(saved)
    soft = pd.read_csv(tmp_path / "soft_perovskites.csv", index_col=0)
    assert soft["formula rank"].count() == 7
    assert len(list(tmp_path.glob("*.png"))) == 13


def test_a_missing_energy_column_is_named(data_dir, tmp_path):
    (tmp_path / "energies.csv").write_text("material,E_0 (eV)\nCsCdO3,1\nCsZnO3,2\n")
    run = study("-o", tmp_path / "out", "--energies", tmp_path / "energies.csv")
    assert run.returncode == 1
    assert "no column 'E0'. Did you mean 'E_0'?" in run.stderr
