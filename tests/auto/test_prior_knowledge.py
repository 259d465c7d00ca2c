"""A starting formula and constraints, on generated tables."""

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from formulas import random_formula
from hisisso import AutoRegressor, Constraints
from hisisso._engine import core
from hisisso.model.graph import Program

QUICK = 0.05


def table(rows=100, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(1, 3, (rows, 5)), columns=list("abcde"))


def noisy(values, size=0.05):
    return np.asarray(values) + np.random.default_rng(1).normal(0, size, len(values))


def dense(X):
    shares = np.random.default_rng(2).uniform(-0.2, 1.2, (20_000, X.shape[1])).clip(0, 1)
    return pd.DataFrame(
        X.min().to_numpy() + shares * np.ptp(X.to_numpy(), axis=0), columns=X.columns
    )


def test_a_proved_trend_holds_on_sampled_points():
    random, proved = np.random.default_rng(0), 0
    for _ in range(1500):
        program = Program([random_formula(random, 3)])
        names = list(program.column_position)
        box, trend = np.sort(random.normal(0.5, 1, (len(names), 2))), int(random.choice([-1, 1]))
        claim = core.Claim(box, -np.inf, np.inf, [trend])
        if names and core.proves(*program.arrays, claim, 20):
            columns = dict(zip(names, random.uniform(*box.T, (200, len(names))).T, strict=True))
            slopes = program.column_gradient(columns, 200)[0]
            assert not (trend * slopes < -1e-9).any()
            proved += (trend * slopes > 0).any()
    assert proved > 100


def test_columns_are_limited_and_required():
    X = table()
    y = noisy(X.eval("4*a*b + c + 0.5*d"))
    two = AutoRegressor(QUICK, constraints=Constraints(max_columns=2)).fit(X, y)
    assert set(two.model_.columns) == {"a", "b"}
    assert all(len(model.columns) <= 2 for model in two.models_["model"])
    forced = AutoRegressor(QUICK, constraints={"max_columns": 3, "required": "e"}).fit(X, y)
    assert set(forced.model_.columns) == {"a", "b", "e"}


@pytest.mark.parametrize("settings", [{"positive": True}, {"bounds": (0, 1)}])
def test_bounds_hold_on_the_whole_box(settings):
    X = table()
    y = noisy(X.eval("1/(1 + exp(-3*(a - b)))"))
    free, bound = (AutoRegressor(0.2, constraints=each).fit(X, y) for each in (None, settings))
    low, high = Constraints(**settings).limits
    assert low <= bound.predict(dense(X)).min() <= bound.predict(dense(X)).max() <= high
    assert bound.test_rmse_ < 2 * free.test_rmse_


def test_slopes_hold_against_the_data_and_in_another_unit():
    X = table().set_axis(["T (degC)", "p (bar)", "q (kPa)", "d", "e"], axis=1)
    y = noisy((X["T (degC)"] - 1.6) ** 2 - X["p (bar)"] * X["d"])
    constraints = Constraints(rising="T (degC)", falling=["p", "q"])
    fitted = AutoRegressor(QUICK, constraints=constraints).fit(X, y)
    slopes = fitted.model_.gradient(dense(X))
    assert slopes["T"].min() >= 0 >= slopes["p"].max()
    assert fitted.test_rmse_ < 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_columns": 1, "required": ["a", "b"]}, "2 columns are required"),
        ({"positive": True, "bounds": (None, -1)}, "No prediction can be positive and within"),
        ({"bounds": (50, 60)}, "typically not: it runs from"),
        ({"rising": "a", "falling": "a"}, "both rise and fall"),
        ({"required": "A"}, "not among the features. Did you mean 'a'"),
        ({"required": list("abcde")}, "No formula was found"),
        ({"monotonic": "a"}, "no constraint 'monotonic'"),
        ({"bounds": 3}, "lowest and a highest"),
    ],
)
def test_impossible_constraints_are_named(settings, message):
    X = table(30)
    with pytest.raises(hs.InputError, match=message):
        AutoRegressor(0.01, max_size=3, constraints=settings).fit(X, noisy(X["a"]))


def test_a_start_is_improved_on_and_compared_with():
    X = table().assign(**{"T (degC)": 25.0})
    start = "cbrt(a*b + c)*(d + 2*a)^3/(T*(b + e))"
    law = np.cbrt(X.eval("a*b + c")) * X.eval("(d + 2*a)**3/(25*(b + e))")
    with pytest.warns(hs.HisissoWarning):
        fitted = AutoRegressor(0.1, start=start).fit(X, (1.7 * law * X["c"]).to_numpy())
    assert fitted.test_rmse_ < 1e-6
    scores = fitted.assessment_.scores["test_rmse"]
    assert scores["starting formula"] == pytest.approx(
        np.sqrt(np.mean((1.7 * law * X["c"] - law) ** 2))
    )
    assert "beats the starting formula" in fitted.assessment_.verdict


def test_a_starts_constants_are_fitted_in_each_fold_and_in_the_columns_units():
    X = table(40).iloc[:, :2].set_axis(["r (nm)", "d (AA)"], axis=1)
    y = noisy(5 * np.exp(-X["r (nm)"] / 0.7) + X["d (AA)"], 0.01)
    typed = hs.FormulaRegressor("k*exp(-r/l) + d", "k l")
    found = AutoRegressor(0.01, start=typed).fit(X, y).assessment_
    rival = hs.validation.compare(
        [typed], found.held_out.problem.frame(), found.held_out.problem.y, cv=found.held_out.splits
    )
    assert found.scores["test_rmse"]["starting formula"] == pytest.approx(
        rival.summary["test_rmse"].item()
    )
    assert found.test_rmse < 0.015


def test_a_bad_start_is_named():
    with pytest.raises(hs.InputError, match=r"start: .*'k' is neither a column nor a constant"):
        AutoRegressor(start="k*a").fit(table(), np.arange(100))


def test_the_command_takes_prior_knowledge(command):
    X = table()
    X.assign(y=noisy(X.eval("4*a/b + c"))).to_csv("t.csv", index=False)
    line = "fit t.csv -t y --effort 0.05 -o m.json --start k*a/b --constants k"
    done = command(f"{line} --max-columns 2 --require a,b --lowest 0 --rising a --falling b")
    assert "starting formula" in done.out
    assert set(hs.load("m.json").columns) == {"a", "b"}
    assert (
        "A constraint does not apply" in command("fit t.csv -t y --method genetic --positive").err
    )
