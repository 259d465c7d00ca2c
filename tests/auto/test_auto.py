"""The automatic search, on generated tables."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import hisisso as hs
from hisisso import AutoRegressor, InputError
from hisisso.auto.searches import GrowthTask
from hisisso.growth.consensus import with_consensus
from hisisso.growth.ground import Ground, Language
from hisisso.growth.terms import term_of
from hisisso.model.graph import apply, columns_of, constant, walk
from hisisso.validation import nested_cv
from searches import generated

QUICK = 0.1


def table(rows=150, seed=0, **ranges):
    random = np.random.default_rng(seed)
    return pd.DataFrame({name: random.uniform(*ends, rows) for name, ends in ranges.items()})


def noise(rows, size, seed=1):
    return np.random.default_rng(seed).normal(0, size, rows)


def rms(misses):
    return np.sqrt(np.mean(misses**2))


def answer(estimator):
    return estimator.models_.drop(columns="model").to_numpy().tolist()


@pytest.fixture
def tasks(monkeypatch):
    """The searches that were run."""
    seen, run = [], GrowthTask.run
    monkeypatch.setattr(
        GrowthTask, "run", lambda self, context: (seen.append(self), run(self, context))[1]
    )
    return seen


@pytest.mark.parametrize(
    ("law", "text"),
    [
        ("5*exp(-2500/T)", "5*exp(-2500 [K]/T)"),
        ("40/(T - 120)", "(T - 120 [K])"),
        ("2*p/(1 + 0.5*p)", "0.5 [1/bar]"),
        ("T*T*p/T**3", "p/T"),
        ("tanh(0.4*p)", "tanh(0.4 [1/bar] * p)"),
        ("T*sin(p)", "sin(1 [1/bar] * p)"),
    ],
)
def test_an_exact_law_comes_out_short_with_units_on_its_constants(law, text):
    X, new = (table(seed=seed, T=(300, 700), p=(0.5, 9), idle=(1, 2)) for seed in (0, 1))
    headers = ["T (K)", "p (bar)", "idle"]
    fitted = AutoRegressor().fit(X.set_axis(headers, axis=1), X.eval(law).to_numpy())
    assert text in fitted.model_.text(5)
    assert fitted.models_["size"].iat[-1] <= 5
    np.testing.assert_allclose(
        fitted.predict(new.set_axis(headers, axis=1)), new.eval(law), rtol=1e-8
    )


def test_noise_gives_a_constant():
    fitted = AutoRegressor(QUICK).fit(table(a=(0, 1), b=(0, 1)), noise(150, 1))
    assert fitted.model_.dimension == 0
    assert fitted.test_rmse_ == pytest.approx(1, rel=0.2)


def test_the_stated_error_is_that_on_new_rows():
    (X, y), (new, actual) = generated(300), generated(2000, seed=1)
    fitted = AutoRegressor(operators="add sub mul div sin").fit(X, y)
    assert fitted.test_rmse_ == pytest.approx(rms(fitted.predict(new) - actual.to_numpy()), rel=0.3)
    assert fitted.test_rmse_ < 0.1
    for size, error, model in fitted.models_[["size", "train_rmse", "model"]].to_numpy():
        assert error == pytest.approx(rms(model.predict(X) - y.to_numpy()))
        assert size == model.expression.complexity


@pytest.mark.parametrize("most", [1, 4, 11])
def test_size_and_operators_are_kept_to(most):
    fitted = AutoRegressor(QUICK, max_size=most, operators="add sub mul").fit(*generated(120))
    assert 0 < fitted.models_["size"].max() <= most
    used = {expr.op for model in fitted.models_["model"] for expr in walk(model.descriptors)}
    assert used <= {"add", "sub", "mul", "square", "neg", "column", "constant"}


def test_a_factor_for_the_columns_own_units_counts_towards_the_size():
    X = table(a=(10, 90), b=(10, 90)).add_suffix(" (%)")
    fitted = AutoRegressor(QUICK, max_size=1).fit(X, X.prod(axis=1).to_numpy() / 1e4)
    assert fitted.model_.expression.complexity <= 1


def test_the_loss_follows_the_scatter():
    X = table(x=(0, 7))
    law = np.exp(X["x"].to_numpy()) + 3
    assert AutoRegressor(QUICK).fit(X, law * (1 + noise(150, 0.03))).loss_ == "relative"
    assert AutoRegressor(QUICK).fit(X, law + noise(150, 1)).loss_ == "absolute"


def test_the_robust_loss_ignores_outliers():
    X = table(a=(1, 3), b=(1, 3))
    law = X.eval("a*b").to_numpy()
    y = law + noise(150, 0.02) + 20 * (np.arange(150) % 15 == 0)
    plain, robust = (
        rms(AutoRegressor(QUICK, loss=loss).fit(X, y).predict(X) - law)
        for loss in ("absolute", "robust")
    )
    assert robust < 0.02 < 0.5 < plain


def test_light_rows_count_little():
    X, odd = table(x=(1, 3)), np.arange(150) % 2
    fitted = AutoRegressor(QUICK).fit(X, X["x"].to_numpy() * (2 + odd), sample_weight=1e-6**odd)
    np.testing.assert_allclose(fitted.predict(X), 2 * X["x"], rtol=1e-3)


def test_the_formula_is_defined_on_the_candidates():
    X, new = table(x=(1, 9)), pd.DataFrame({"x": [-3.0, 0.0]})
    y = np.log(X["x"].to_numpy()) + noise(150, 0.1)
    assert np.isfinite(AutoRegressor(QUICK).fit(X, y, candidates=new).predict(new)).all()


def test_a_fold_sees_no_row_of_its_test_groups(tasks):
    X, y = generated(100)
    AutoRegressor(0.02, n_jobs=1).fit(X, y, groups=np.arange(100) // 10)
    *folds, _ = [set(task.problem.rows) for task in tasks]
    left_out = [set(range(100)) - rows for rows in folds]
    assert sorted(row for rows in left_out for row in rows) == list(range(100))
    assert all(len({row // 10 for row in rows}) * 10 == len(rows) for rows in left_out)
    assert not any(task.earlier for task in tasks[:-1])


def test_gaps_are_filled_from_each_folds_own_rows(tasks):
    X, y = generated(80)
    X.loc[::7, "x0"] = np.nan
    assert np.isfinite(AutoRegressor(0.02, gaps="fill", n_jobs=1).fit(X, y).predict(X)).all()
    for problem in (task.problem for task in tasks):
        assert problem.primaries[0].coding.fill == X["x0"].iloc[problem.rows].median()


@pytest.mark.parametrize("shape", [(120, 300), (6000, 3)])
def test_a_law_is_found_in_a_wide_or_long_table(shape):
    X = np.random.default_rng(0).uniform(1, 3, shape)
    model = AutoRegressor(QUICK).fit(X, X[:, 0] * X[:, -1] ** 2).model_
    assert set(model.columns) == {"x0", f"x{shape[1] - 1}"}
    assert model.complexity == 2


def test_threads_executors_and_checkpoints_do_not_change_the_answer(tmp_path, tasks):
    def fit(n_jobs=1, **resources):
        return answer(
            AutoRegressor(QUICK, n_jobs=n_jobs, resources=hs.Resources(**resources)).fit(
                *generated()
            )
        )

    with ThreadPoolExecutor(2) as executor:
        assert fit() == fit(3) == fit(executor=executor) == (kept := fit(checkpoint=tmp_path))
    tasks.clear()
    assert fit(checkpoint=tmp_path) == kept
    assert not tasks


def test_ctrl_c_keeps_what_the_finished_folds_found(monkeypatch):
    run = GrowthTask.run

    def interrupted(self, context):
        if self.name == "fold-4":
            raise KeyboardInterrupt
        return run(self, context)

    monkeypatch.setattr(GrowthTask, "run", interrupted)
    estimator, (X, y) = AutoRegressor(QUICK, n_jobs=1), generated()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X, y)
    assert estimator.stats_.folds == 3
    assert estimator.score(X, y) > 0.9


def test_it_can_be_a_hierarchys_stage():
    fitted = hs.HierarchicalRegressor(AutoRegressor(0.02)).fit(*generated())
    assert fitted.score(*generated(seed=1)) > 0.8
    assert set(fitted.summary()["stage"]) == {1, 2}


def test_a_validation_adds_no_inner_folds(tasks):
    result = nested_cv(AutoRegressor(0.02), *generated(), cv=2, n_jobs=1)
    assert len(tasks) == 2 * 6
    assert result.rmse < 0.5


@pytest.mark.parametrize(
    "setting",
    [{"effort": 0}, {"effort": 1e9}, {"max_size": 0}, {"loss": "huber"}, {"operators": "sinh"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting)).removesuffix("s")):
        AutoRegressor(**setting).fit(*generated())


def test_the_lattice_constant_of_perovskites(data_dir):
    data = hs.datasets.load_perovskites()
    fitted = AutoRegressor().fit(data.features, data.targets["a0 (AA)"])
    assert fitted.test_rmse_ < 0.04
    assert fitted.proved_


@parametrize_with_checks([AutoRegressor(0.01, max_size=10)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_target_of_mostly_zeros_has_an_answer(seed):
    y = np.append(np.zeros(8), [1.0, 3.0])
    assert np.isfinite(AutoRegressor(0.02).fit(table(10, seed, a=(0, 1)), y).test_rmse_)


@pytest.mark.parametrize("seed", range(2))
def test_a_sum_of_functions_is_not_imitated_by_a_long_product(seed):
    rng = np.random.default_rng(seed)
    d, T, t = rng.uniform([10, 300, 1], [50, 900, 5], (80, 3)).T
    X = pd.DataFrame({"d (um)": d, "T (K)": T, "t (mm)": t})
    y = 400 * np.exp(-T / 350) + 600 / np.sqrt(d) + rng.normal(0, 1, 80)
    model = AutoRegressor(effort=0.25).fit(X, y).model_
    assert {frozenset(columns_of([term])) for term in model.descriptors} == {*map(frozenset, "dT")}


def test_only_a_long_tail_gets_rows_beyond_it_and_they_keep_the_value_from_its_edge():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"even": random.uniform(1, 2, 300), "rare": random.pareto(1.5, 300)})
    problem = hs.AutoRegressor().problem(X, np.log1p(X["rare"]) - X["even"])
    law = term_of(apply("mul", constant(0.01), problem.primaries[1]), problem.primaries)
    joined = with_consensus(Ground.of(problem, Language((), (), 50), False), [law] * 3, random)
    (even, rare), most = joined.values, X["rare"].max()
    beyond = rare > 2 * most
    assert even.max() < 2.5
    assert rare.max() > 5 * most
    np.testing.assert_allclose(joined.y[beyond], most / 100)
    assert joined.weights[beyond].sum() < joined.weights[0]
