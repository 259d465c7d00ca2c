"""What the commands say about how far to trust a formula, on a generated table."""

import io
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from hisisso.estimation.base import Estimator

FIT = "fit t.csv -t E -x w --rung 1 --dimension 1"


@pytest.fixture(autouse=True)
def table(tmp_path):
    random = np.random.default_rng(0)
    x, z = random.uniform(1, 3, (2, 60))
    columns = {"x (AA)": x, "z (AA)": z, "E (eV)": 2.1 * x / z + random.normal(0, 0.05, 60)}
    frame = pd.DataFrame(columns | {"w": [1.0, 3] * 30, "family": list("abc") * 20})
    frame.rename(index="m{}".format).rename_axis("material").to_csv(tmp_path / "t.csv")
    (tmp_path / "new.csv").write_text("name,x (AA),z (AA)\nin,2,2\nout,2,30\n")
    return frame


def test_the_verdict_fits_one_screen_and_the_saved_model_has_intervals(command):
    done = command("fit t.csv -t E -x w --effort 0.05 -o m.json --report r.html")
    assert len(done.out.splitlines()) < 30
    for words in ("mean", "linear model", "random forest", "Standard errors", "beats chance"):
        assert words in done.out
    assert "hisisso fit t.csv -t E -x w --effort 0.05" in Path("r.html").read_text("utf-8")
    predicted = command("predict m.json new.csv")
    rows = pd.read_csv(io.StringIO(predicted.out), index_col=0)
    assert rows.columns.tolist() == ["predicted E (eV)", "lower", "upper", "outside", "why_outside"]
    assert 1.9 < rows["lower"]["in"] < 2.1 < rows["upper"]["in"] < 2.3
    assert rows["outside"].tolist() == [False, True]
    assert "1 of 2 rows lie outside" in predicted.err
    assert "feature z is 30" in predicted.err
    narrow = pd.read_csv(io.StringIO(command("predict m.json new.csv --coverage 0.5").out))
    assert narrow["upper"][0] < rows["upper"]["in"]


def test_another_method_is_validated_if_that_is_quick(command, monkeypatch):
    assert "beats chance" in command(f"{FIT} -o m.json").out
    assert hs.load("m.json").trust.test_rmse == pytest.approx(0.05, rel=0.3)
    monkeypatch.setattr(sys.modules["hisisso.cli.fit"], "QUICK_SECONDS", 0)
    assert "add --validate" in command(f"{FIT} -o m.json").out
    assert "no intervals" in command("predict m.json new.csv").err
    assert "beats chance" in command(f"{FIT} --validate").out


def test_several_targets_say_how_to_get_a_test_error(command):
    assert "fit each target on its own" in command("fit t.csv -t E -t w --rung 1").out
    assert "need one target" in command("fit t.csv -t E -t w --report r.html").err


def test_the_genetic_front_shows_its_formulas(command):
    out = command("fit t.csv -t E -x w --generations 5 --population-size 100").out
    assert re.search(r"chosen +\S.*x/z", out)


def test_validate_shows_the_rivals_and_ends_with_the_formula(command):
    out = command("validate t.csv -t E -x w --rung 1 --dimension 3 --save m.json").out
    assert "random forest" in out
    assert out.split("from all rows:")[1].split() == [
        *str(hs.load("m.json")).split(),
        *["Saved", "the", "model", "as", "m.json"],
    ]


def test_weights_groups_and_candidates_reach_the_fit(command, table, monkeypatch):
    seen, examine = [], Estimator.fit_problem
    monkeypatch.setattr(
        Estimator, "fit_problem", lambda *given: (seen.append(given[1]), examine(*given))[1]
    )
    done = command("fit t.csv -t E --rung 1 --weights w --group family --candidates new.csv")
    whole, *folds = seen
    assert whole.inputs == ("x", "z")
    assert whole.weights.tolist() == table["w"].tolist()
    assert whole.candidates.tolist() == [[2, 2], [2, 30]]
    assert [len(set(fold.groups)) for fold in folds] == [2, 2, 2]
    assert re.search(r"groups +family\s+weights +w", done.out)


def test_a_formula_is_exported_by_fit_and_later(command, table):
    assert command(f"{FIT} -o m.json --latex a.tex --python f.py --symbol E=U_0").code == 0
    assert command("export m.json --latex b.tex --symbol E=U_0").code == 0
    assert Path("a.tex").read_text() == Path("b.tex").read_text()
    assert Path("a.tex").read_text().startswith("{U_0}")
    exported = runpy.run_path("f.py")["predict"](table)
    np.testing.assert_allclose(exported, hs.load("m.json").predict(table))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a --report a", "named for two results"),
        ("--report t.csv", "is an input"),
        ("--candidates new.csv --latex new.csv", "is an input"),
        ("--weights family", "not a number"),
        ("--weights E", "is the target"),
    ],
)
def test_bad_options_are_refused_before_the_search(command, options, message):
    done = command(f"{FIT} {options}")
    assert (done.code, "Training error" in done.out) == (1, False)
    assert message in done.err


def test_predict_takes_an_ensemble(command, table):
    fitted = hs.EnsembleRegressor(hs.SISSORegressor(1, 1), 6)
    fitted.fit(table.iloc[:, :2], table["E (eV)"]).save("e.json")
    rows = pd.read_csv(io.StringIO(command("predict e.json t.csv").out))
    np.testing.assert_allclose(rows.iloc[:, 1:4], fitted.predict_interval(table))


@pytest.mark.parametrize(
    "estimator",
    [
        hs.AutoRegressor(0.01),
        hs.SISSORegressor(1, 1),
        hs.HierarchicalRegressor(),
        hs.GeneticRegressor(generations=2),
        hs.EnsembleRegressor(hs.SISSORegressor(1, 1), 3),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_long_search_says_so_once(estimator, table, monkeypatch):
    monkeypatch.setattr("hisisso.running.progress.LONG_SECONDS", 0)
    with pytest.warns(hs.HisissoWarning, match="planned to take about") as caught:
        estimator.fit(table.iloc[:, :2], table["E (eV)"])
    assert sum("planned" in str(each.message) for each in caught) == 1
