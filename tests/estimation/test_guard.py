"""The guard's proofs hold on sampled points, and keep every default search sensible."""

import numpy as np
import pandas as pd
import pytest

import hisisso as hs
from formulas import random_formula
from hisisso._engine import core
from hisisso.estimation.guard import Guard, boxes_of
from hisisso.model.graph import Program, apply, column, constant, named


def test_no_sampled_value_lies_outside_the_bounds_or_a_proved_claim():
    random, bounded, by_splitting = np.random.default_rng(0), 0, 0
    for _ in range(1500):
        program = Program([random_formula(random, 4)])
        box = np.sort(random.normal(1, 2, (len(program.column_position), 2)))
        points = {
            name: np.append(random.uniform(*ends, 200), ends)
            for name, ends in zip(program.column_position, box, strict=True)
        }
        values = program.evaluate(points, 202)[0]
        low, high = core.bounds(*program.arrays, box)[-1]
        if not np.isfinite([low, high]).all():
            continue
        slack, middle = 1e-9 * max(abs(low), abs(high)), low / 2 + high / 2
        assert low - slack <= values.min() <= values.max() <= high + slack
        narrower = middle + 0.8 * (np.array([low, high]) - middle)
        if high - low > 1e3 * slack and core.proves(
            *program.arrays, core.Claim(box, *narrower), 200
        ):
            assert narrower[0] - slack <= values.min() <= values.max() <= narrower[1] + slack
            by_splitting += 1
        bounded += 1
    assert bounded > 800
    assert by_splitting > 3


def test_a_box_is_wider_than_the_rows_and_keeps_their_sign():
    values = np.array(
        [np.linspace(*ends, 50) for ends in [(10, 20), (0.01, 1), (-1, 1), (-20, -10)]]
    )
    near, far = boxes_of(values)
    np.testing.assert_allclose(near, [(7, 23), (0, 1.297), (-1.6, 1.6), (-23, -7)])
    assert (far[:, 0] <= near[:, 0]).all()
    assert (far[:, 1] >= near[:, 1]).all()
    assert boxes_of(values, relative=True)[0, 1, 0] == pytest.approx(0.01 * 0.01**0.3)
    assert boxes_of(values, np.full((4, 1), 99.0))[0, :, 1].tolist() == [99] * 4


def test_a_pole_between_the_rows_or_among_the_candidates_has_no_proof():
    X = pd.DataFrame({"x": [1.0, 2, 3, 7, 8, 9]})

    def is_proved(pole, candidates=None):
        model = hs.Model([apply("inv", apply("sub", column("x"), constant(pole)))], [1], 0)
        return Guard(
            hs.SISSORegressor().problem(X, X["x"].to_numpy() % 4, candidates=candidates)
        ).proves(model)

    assert is_proved(40)
    assert not is_proved(5)
    assert not is_proved(40, pd.DataFrame({"x": [50.0]}))


def test_a_refed_model_near_zero_may_cross_it():
    X = pd.DataFrame({"x": np.linspace(1, 2, 40)})
    x, problem = column("x"), hs.SISSORegressor().problem(X, X["x"].to_numpy() ** 3)
    # Interval bounds cannot see that most of this cancels.
    loose = apply("sub", apply("mul", constant(101), x), apply("mul", constant(100), x))
    refed = named("y_1", apply("sub", loose, constant(0.8)), None)
    low, high = Guard(problem.extended([refed])).reaches()[-1]
    assert (low, high) == pytest.approx((-0.1, 1.5))


DEFAULTS = [
    hs.SISSORegressor(),
    hs.HierarchicalRegressor(),
    hs.GeneticRegressor(generations=60, random_state=0),
    hs.AutoRegressor(0.2),
]


@pytest.mark.parametrize("estimator", DEFAULTS, ids=lambda each: type(each).__name__)
def test_no_exponential_is_taken_as_a_switch_for_the_highest_level(estimator):
    random = np.random.default_rng(1)
    X = pd.DataFrame({"load": random.uniform(5, 9, 90), "hours": np.resize([8.0, 24, 40, 56], 90)})
    y = 3 * X["load"] + 6 * (X["hours"] == 56) + random.normal(0, 1.5, 90)
    beyond = estimator.fit(X, y.to_numpy()).predict(pd.DataFrame({"load": [7.0], "hours": [64.0]}))
    assert 15 < beyond[0] < 50


@pytest.mark.parametrize("estimator", DEFAULTS, ids=lambda each: type(each).__name__)
def test_a_true_pole_is_found_and_marked(estimator):
    X = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (80, 2)), columns=["a", "b"])
    y = (X["a"] / X["b"]).to_numpy()
    np.testing.assert_allclose(estimator.fit(X, y).predict(X), y, rtol=1e-6)
    assert not estimator.proved_
    assert estimator.fit(X, (X["a"] * X["b"]).to_numpy()).proved_


@pytest.mark.parametrize("seed", range(4))
def test_a_short_hierarchy_on_noisy_rows_is_proved(seed):
    random = np.random.default_rng(seed)
    X = random.lognormal(0, 0.7, (120, 5))
    y = np.tanh(X[:, 0] * X[:, 1] - X[:, 2]) + random.normal(0, 0.3, 120)
    assert hs.HierarchicalRegressor(hs.SISSORegressor(4, 1), n_stages=3).fit(X, y).proved_
