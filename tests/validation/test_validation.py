import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from hisisso import (
    FormulaRegressor,
    GeneticRegressor,
    HierarchicalRegressor,
    HisissoWarning,
    InputError,
    Resources,
    SISSORegressor,
    Transfer,
    UndefinedWarning,
    datasets,
)
from hisisso.estimation.intake import Intake
from hisisso.validation import ExtrapolationSplit, compare, nested_cv


def sisso(dimension=3, **settings):
    defaults = {"rung": 1, "search": "classic", "n_select": 10, "operators": "add mul div"}
    return SISSORegressor(dimension=dimension, **defaults | settings)


@pytest.fixture
def data():
    """A generated law with noise."""
    rng = np.random.default_rng(0)
    values = rng.uniform(1, 3, (100, 4))
    table = pd.DataFrame(values, [f"m{i}" for i in range(100)], ["a (m)", "b (m)", "c", "d"])
    a, b, c, d = values.T
    return table, pd.Series(a * b + c / d + rng.normal(0, 0.2, 100), table.index, name="S (m^2)")


@pytest.fixture
def spy():
    class Spy(RegressorMixin, BaseEstimator):
        seen = []  # noqa: RUF012

        def __init__(self, features=None, n_jobs=None):
            self.features = features
            self.n_jobs = n_jobs

        def fit(self, X, y):
            self.seen.append((X, self.n_jobs))
            return self

        def predict(self, X):
            return np.zeros(len(X))

    return Spy


def assert_same(left, right):
    for table in ("predictions", "training", "folds", "selection"):
        pd.testing.assert_frame_equal(getattr(left, table), getattr(right, table), check_exact=True)


@pytest.mark.parametrize(
    ("estimator", "grid", "ours"),
    [
        (sisso(), {"dimension": [1, 2, 3]}, None),
        (sisso(), {"dimension": [1, 2, 3], "rung": [0, 1]}, {"rung": [0, 1]}),
        (Ridge(), {"alpha": [0.01, 1, 100]}, {"alpha": [0.01, 1, 100]}),
    ],
)
def test_nested_validation_equals_a_grid_search_in_each_fold(data, estimator, grid, ours):
    search = GridSearchCV(estimator, grid, cv=KFold(4), scoring="neg_mean_squared_error")
    result = nested_cv(estimator, *data, cv=KFold(5), inner_cv=KFold(4), param_grid=ours)
    expected = cross_val_predict(search, *data, cv=KFold(5))
    np.testing.assert_allclose(result.predictions["predicted"], expected)
    assert result.predictions.index.equals(data[0].index)


def test_one_fit_serves_all_stages_and_dimensions(data):
    table, y = data
    calls = []
    result = nested_cv(
        HierarchicalRegressor(sisso()), table, y, progress=lambda *c: calls.append(c)
    )
    assert calls == [(done, 30) for done in range(1, 31)]
    assert len(result.selection) == 5 * 2 * 3
    for fold, chosen in result.folds.iterrows():
        rows = result.training.index[result.training["fold"] == fold]
        stages = [*[sisso()] * (chosen["stage"] - 1), sisso(chosen["dimension"])]
        alone = HierarchicalRegressor(stages, len(stages)).fit(table.loc[rows], y[rows])
        assert alone.model_ == chosen["model"]


def test_an_exact_law_is_chosen_at_its_own_size(data):
    table, _ = data
    result = nested_cv(HierarchicalRegressor(sisso()), table, table["a (m)"] * table["c"])
    assert result.folds[["stage", "dimension"]].drop_duplicates().to_numpy().tolist() == [[1, 1]]
    assert result.rmse < 1e-12


def test_test_rows_change_neither_choice_nor_model(data):
    table, y = data
    split = [(np.arange(80), np.arange(80, 100))]
    factor = np.where(np.arange(100) < 80, 1, 40)
    hierarchy = HierarchicalRegressor(sisso(), transfers=[Transfer("d", sisso(), [2])])
    clean = nested_cv(hierarchy, table, y, cv=split)
    spoilt = nested_cv(hierarchy, table.mul(factor, axis=0), y * factor, cv=split)
    assert clean.models == spoilt.models
    pd.testing.assert_frame_equal(clean.selection, spoilt.selection)


def test_scores_agree_with_scikit_learn(data):
    table, y = data
    weights, estimator = np.linspace(1, 5, 100), Ridge()
    train, test = np.arange(70), np.arange(70, 100)
    summary = compare([estimator], table, y, cv=[(train, test)], sample_weight=weights).summary
    fitted = clone(estimator).fit(table[:70], y[:70], sample_weight=weights[:70])
    for part, rows in {"train": train, "test": test}.items():
        pair = y.iloc[rows], fitted.predict(table.iloc[rows])
        scorers = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
        found = summary.loc["Ridge", [f"{part}_{name}" for name in ("rmse", "mae", "r2")]]
        assert list(found) == pytest.approx(
            [f(*pair, sample_weight=weights[rows]) for f in scorers]
        )


@pytest.mark.parametrize("cv", [4, LeaveOneGroupOut()])
def test_groups_stay_whole_in_outer_and_inner_folds(data, spy, cv):
    groups = pd.Series(np.arange(100) % 10, data[0].index).map("E{}".format)
    nested_cv(spy(), *data, cv=cv, inner_cv=3, groups=groups)
    assert {size for X, _ in spy.seen for size in groups[X.index].value_counts()} == {10}


def test_any_estimators_share_splits_even_from_an_unseeded_splitter(data):
    estimators = [make_pipeline(StandardScaler(), Ridge()), Ridge(), Ridge(), sisso()]
    result = compare(estimators, data[0].to_numpy(), data[1].to_numpy(), cv=KFold(3, shuffle=True))
    assert list(result) == ["Pipeline", "Ridge", "Ridge_", "SISSORegressor"]
    assert len({tuple(each.predictions["fold"]) for each in result.values()}) == 1
    assert [len(each.models) for each in result.values()] == [0, 0, 0, 3]


def test_task_and_transfer_columns_are_withheld_unless_named(data, spy):
    table, y = data
    table["kind"] = ["p", "q"] * 50
    estimators = {
        "transfer": HierarchicalRegressor(sisso(), transfers=[Transfer("d", sisso())]),
        "tasks": sisso(task="kind"),
        "plain": sisso(),
        "asks": sisso(features=["a", "b", "c", "d"]),
        "formula": FormulaRegressor("a*b + k*c/d", {"k": 2}),
        "spy": spy(),
        "spy that asks": spy(features=["a", "d"]),
    }
    result = compare(estimators, table, y, cv=2)
    using = [name for name, each in result.items() if any("d" in m.columns for m in each.models)]
    assert using == ["asks", "formula"]
    seen = [list(X.columns[2:]) for X, _ in spy.seen]
    assert seen == [["c"], ["c"], ["c", "d"], ["c", "d"]]


def test_notices_come_once_and_the_target_is_no_feature(data, spy):
    table, y = data
    with pytest.warns(HisissoWarning) as caught:
        compare([sisso(), spy()], table.join(y).assign(T=300), y)
    assert [str(each.message)[:12] for each in caught] == ["Column 'S' i", "Constant, an"]
    assert not any(y.name in X for X, _ in spy.seen)


def test_a_saved_model_must_be_declared_independent(data):
    saved = sisso().fit(*data).model_

    def nested(**declared):
        inner = HierarchicalRegressor(sisso(), 1, [Transfer("old", saved, **declared)])
        return HierarchicalRegressor(sisso(), 1, [Transfer("d", inner)])

    with pytest.raises(InputError, match="Transfer 'old' holds a fitted Model"):
        compare([make_pipeline(nested())], *data)
    assert np.isfinite(nested_cv(nested(from_other_data=True), *data, cv=2, inner_cv=2).rmse)


def test_undefined_predictions_are_counted_and_not_dropped(data):
    table, y = data
    table.loc["m95", "c"] = -1
    split = [(np.arange(80), np.arange(80, 100))]
    with pytest.warns(UndefinedWarning, match="1 test row.*'m95'"):
        result = nested_cv(FormulaRegressor("sqrt(c)"), table, y, cv=split)
    rest = (table["c"][80:].drop("m95") ** 0.5 - y[80:].drop("m95")) ** 2
    assert np.isnan(result.summary[["test_rmse", "test_mae", "test_r2", "test_max"]]).all()
    assert result.summary["test_rmse_defined"] == pytest.approx(np.sqrt(rest.mean()))
    assert "20 test rows: 1 undefined" in repr(result)


def test_fits_side_by_side_share_the_threads(data, spy):
    compare([spy(n_jobs=4)], *data, n_jobs=2)
    assert [n_jobs for _, n_jobs in spy.seen] == [2, 1, 1, 1, 1]


def test_threads_and_executors_give_the_same_answer(data):
    hierarchy = HierarchicalRegressor(sisso())
    alone = nested_cv(hierarchy, *data, cv=3, n_jobs=1)
    assert_same(alone, nested_cv(hierarchy, *data, cv=3, n_jobs=2))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same(alone, nested_cv(hierarchy, *data, cv=3, executor=pool))
    with ThreadPoolExecutor(1) as pool:
        sharing = HierarchicalRegressor(sisso(resources=Resources(executor=pool)))
        assert_same(alone, nested_cv(sharing, *data, cv=3, executor=pool))


def test_dask_runs_equal_fits_apart(data):
    distributed = pytest.importorskip("distributed")
    twice = [(np.arange(80), np.arange(80, 100))] * 2
    local = {"processes": False, "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(n_workers=1, host="127.0.0.1", **local) as client:
        spread = nested_cv(sisso(), *data, cv=twice, executor=client.get_executor())
    assert_same(spread, nested_cv(sisso(), *data, cv=twice))


@pytest.mark.parametrize("stop", [1, 7, 10])
@pytest.mark.parametrize("estimator", [HierarchicalRegressor(sisso()), RandomForestRegressor(3)])
def test_an_interrupted_validation_resumes(data, tmp_path, estimator, stop):
    def interrupt(done, total):
        if done == stop:
            raise KeyboardInterrupt

    folds = {"cv": 3, "inner_cv": 3}
    with pytest.raises(KeyboardInterrupt):
        nested_cv(estimator, *data, checkpoint=tmp_path, progress=interrupt, **folds)
    kept = {path: path.stat().st_ino for path in tmp_path.glob("*.checkpoint")}
    resumed = nested_cv(estimator, *data, checkpoint=tmp_path, n_jobs=2, **folds)
    assert len(kept) == stop
    assert kept == {path: path.stat().st_ino for path in kept}
    assert_same(resumed, nested_cv(estimator, *data, **folds))


def test_a_checkpoint_of_other_data_or_settings_is_refused(data, tmp_path):
    table, y = data
    given = {"estimator": sisso(), "X": table, "y": y, "cv": 2, "inner_cv": 2}
    nested_cv(**given, checkpoint=tmp_path)
    for change in ({"estimator": sisso(2)}, {"X": table * 2}, {"y": y + 1}, {"random_state": 1}):
        with pytest.raises(InputError, match="other data, other settings"):
            nested_cv(**given | change, checkpoint=tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": 1}, "cv: "),
        ({"inner_cv": 90}, "inner_cv: "),
        ({"cv": [([0, 1, 2], [2, 3])]}, "tests on some of its training rows"),
        ({"groups": [1, 2]}, "groups must hold"),
        ({"param_grid": {"rung": [1]}}, "Did you mean 'estimator__rung'"),
        ({"param_grid": {"n_stages": [1, 2]}, "inner_cv": None}, "needs inner_cv"),
        ({"executor": 4}, "executor must be"),
        ({"estimator": DummyClassifier()}, "holds fractions, and not classes"),
    ],
)
def test_bad_settings_are_named(data, settings, message):
    with pytest.raises(InputError, match=message):
        nested_cv(X=data[0], y=data[1], **{"estimator": HierarchicalRegressor()} | settings)


def test_results_display_names_as_text(data):
    table, y = data
    result = compare({"<b>x</b>": sisso()}, table.rename(columns={"c": "<i>"}), y, inner_cv=2)
    for shown in (result, result["<b>x</b>"]):
        assert "<b>x</b>" in repr(shown)
        assert "<b>" not in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
    assert result["<b>x</b>"].models[0].brief in repr(result["<b>x</b>"])


@pytest.mark.parametrize(
    ("part", "fraction", "expected"),
    [
        ("top", 0.2, [8, 9]),
        ("bottom", 0.3, [0, 1, 2]),
        ("middle", 0.2, [4, 5]),
        ("ends", 0.4, [0, 1, 8, 9]),
        ("top", 0.9, list(range(1, 10))),
    ],
)
def test_extrapolation_holds_out_a_block_of_the_sorted_target(part, fraction, expected):
    y = np.random.default_rng(0).permutation(10)
    ((train, test),) = ExtrapolationSplit(part, fraction).split(np.zeros((10, 1)), y)
    assert sorted(y[test]) == expected
    assert sorted([*train, *test]) == list(range(10))


def test_bad_extrapolation_splits():
    with pytest.raises(InputError, match="Did you mean 'ends'"):
        ExtrapolationSplit("end")
    with pytest.raises(InputError, match="fraction"):
        ExtrapolationSplit("top", 20)
    with pytest.raises(InputError, match="none to test"):
        list(ExtrapolationSplit("bottom").split(np.zeros((3, 1)), np.arange(3)))


def test_slacks_published_test_errors(data_dir):
    data = datasets.load_thermal_conductivity()
    result = compare(
        [FormulaRegressor("kappa_Slack")], data.extras, data.targets, cv=ExtrapolationSplit()
    )
    published = {"bottom": 4.727, "middle": 14.029, "top": 37.999, "ends": 36.101}
    found = result["FormulaRegressor"].folds["test_rmse"].to_dict()
    assert found == pytest.approx(published, abs=1e-3)


def test_the_genetic_search_is_chosen_on_its_front(data):
    result = nested_cv(
        GeneticRegressor(population_size=100, generations=10), *data, cv=2, inner_cv=2
    )
    for fold, tried in result.selection.groupby("fold"):
        assert len(tried) > 3
        (chosen,) = tried.query("chosen").itertuples()
        assert chosen.validation_rmse == tried["validation_rmse"].min()
        assert 0 < result.folds.loc[fold, "operators"] <= chosen.operators


def test_the_table_is_taken_in_once(data, monkeypatch):
    calls, problem = [], Intake.problem
    monkeypatch.setattr(Intake, "problem", lambda *a: calls.append(1) or problem(*a))
    nested_cv(HierarchicalRegressor(sisso()), *data)
    assert len(calls) == 1


def test_rows_of_weight_zero_are_predicted_but_not_fitted(data):
    table, y = data
    weights = np.arange(100) >= 10
    clean, spoilt = (
        nested_cv(sisso(), table, t, sample_weight=weights) for t in (y, y.where(weights, 99))
    )
    assert clean.models == spoilt.models
    assert len(spoilt.predictions) == 100
    assert spoilt.rmse == pytest.approx(clean.rmse)


SHIFT = 1


def test_a_checkpoint_knows_what_a_lambda_captured(data, tmp_path, monkeypatch):
    def validate(power):
        squeeze = FunctionTransformer(lambda X: (X + SHIFT) ** power)
        return nested_cv(make_pipeline(squeeze, Ridge()), *data, cv=2, checkpoint=tmp_path)

    assert_same(validate(2), validate(2))
    with pytest.raises(InputError, match="other settings"):
        validate(3)
    monkeypatch.setitem(globals(), "SHIFT", 2)
    with pytest.raises(InputError, match="other settings"):
        validate(2)
