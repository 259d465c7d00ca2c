"""The next candidates to measure, on generated tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import hisisso as hs
from hisisso.candidates import rank, suggest
from hisisso.candidates.suggestions import _log_improvement
from hisisso.model.graph import column


def table(rows, seed):
    values = np.random.default_rng(seed).uniform(1, 3, (rows, 2))
    return pd.DataFrame(values, [f"s{seed}-{k}" for k in range(rows)], ["a", "b"])


def assessed(X):
    y = X["a"] * X["b"] + np.random.default_rng(9).normal(0, 0.1, len(X))
    return hs.assess(hs.SISSORegressor(1, 1), X, y.rename("E (eV)")).model


@pytest.fixture(scope="module")
def model():
    return assessed(table(40, 0))


@pytest.mark.parametrize(
    ("goal", "low", "high"), [("highest", 7.5, 9), ("lowest", 1, 1.7), (4, 3.8, 4.2)]
)
def test_picks_serve_the_goal(model, goal, low, high):
    picks = suggest(model, table(500, 1), 4, goal=goal)
    assert picks["rank"].tolist() == [1, 2, 3, 4]
    assert picks["E (eV)"].between(low, high).all()


def test_near_twins_do_not_fill_the_batch(model):
    twins = pd.DataFrame({"a": 2.9 + np.arange(5) / 1e4, "b": 2.9}, list("vwxyz"))
    pool = pd.concat([twins, pd.DataFrame({"a": [3.05, 2.74], "b": [2.74, 3.05]}, ["p", "q"])])
    assert set(rank(model, pool, ascending=False).index[:3]) < set(twins.index)
    assert {"p", "q"} < set(suggest(model, pool, 3).index)


def test_of_equal_predictions_the_less_certain_is_measured(model):
    rivals = [hs.Model([column("a")], [slope], 4 - 2 * slope) for slope in (-2, 2)]
    model = model.with_trust(replace(model.trust, committee=rivals))
    pool = pd.DataFrame({"a": [2.0, 2.9], "b": [2.0, 4 / 2.9]}, ["sure", "unsure"])
    assert suggest(model, pool, 1).index.tolist() == ["unsure"]


def test_the_expected_improvement_is_the_textbooks():
    z = np.linspace(-8, 8, 33)
    np.testing.assert_allclose(
        np.exp(_log_improvement(z)), z * norm.cdf(z) + norm.pdf(z), rtol=1e-9
    )
    assert (np.diff(_log_improvement(np.array([-1e4, -1e3, -50.0]))) > 0).all()


def test_training_rows_are_known_by_name_in_any_order_or_by_their_cells(tmp_path):
    X = table(40, 0).rename({"s0-0": "Cs2ZnBiO6", "s0-1": "S1"})
    assessed(X).save(tmp_path / "m.json")
    assert "Cs2" not in (tmp_path / "m.json").read_text()
    pool = table(5, 1).set_axis(["Cs2BiZnO6", "CsBi0.5Zn0.5O3 ", "Cs2BiZn2O6", "S2", "s0-7"])
    pool.loc["renamed"] = X.iloc[9]
    model = hs.load(tmp_path / "m.json")
    assert rank(model, pool)["known"][pool.index].tolist() == [True, True, False, False, True, True]
    with pytest.warns(hs.HisissoWarning, match="Only 1 of"):
        assert suggest(model, pool, measured=pool.loc[["S2"], []]).index.tolist() == ["Cs2BiZn2O6"]
    with pytest.raises(hs.InputError, match="None of the 40 candidates is new"):
        suggest(model, X.reset_index(drop=True))


def test_a_name_that_training_rows_share_is_new_under_other_conditions():
    X = table(40, 0).set_axis(["MgO", "CaO"] * 20)
    assert not rank(assessed(X), table(1, 1).set_axis(["MgO"]))["known"].item()


def test_an_ensemble_and_an_untested_model_suggest_too():
    X, pool = table(40, 0), table(200, 1)
    y = (X["a"] * X["b"]).to_numpy() + np.resize([0.1, -0.1], 40)
    best = pool.prod(axis=1).nlargest(2).index
    assert (
        suggest(hs.EnsembleRegressor(hs.SISSORegressor(1, 1), 6).fit(X, y), pool).index[0] in best
    )
    with pytest.warns(hs.HisissoWarning, match="equally uncertain"):
        assert suggest(hs.SISSORegressor(1, 1).fit(X, y), pool).index[0] in best


def test_the_command_shows_the_cells_of_rows_without_a_name(command, model):
    model.save("m.json")
    table(50, 1).to_csv("c.csv", index=False)
    assert command("suggest m.json c.csv -n 2 --goal 4 -o next.csv").code == 0
    picks = pd.read_csv("next.csv")
    np.testing.assert_allclose(picks["a"] * picks["b"], 4, atol=0.3)
    assert command("suggest m.json c.csv --goal most").code == 2
