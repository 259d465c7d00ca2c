import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupKFold, KFold

import hisisso as hs
from hisisso.estimation.folds import folds
from hisisso.hierarchy import stopping
from hisisso.validation import nested_cv
from searches import generated, write_table


def quick(**settings):
    return hs.SISSORegressor(**{"dimension": 2, "rung": 1, "n_select": 5} | settings)


def held_out(splits):
    return [test.tolist() for _, test in splits]


def noise(rows, times, seed=0):
    values = np.random.default_rng(seed).uniform(1, 2, (rows, 7)).repeat(times, axis=0)
    return pd.DataFrame(values[:, 1:]).add_prefix("x"), values[:, 0]


def test_without_repeats_the_folds_are_scikit_learns():
    X, y = generated(53)
    groups = np.random.default_rng(0).choice(list("qwertyu"), 53)
    for given, kind in ((None, KFold), (groups, GroupKFold)):
        expected = kind(4, shuffle=True, random_state=7).split(X, y, given)
        assert held_out(folds(quick().problem(X, y, groups=given), 4, 7, "cv")) == held_out(
            expected
        )


def test_rows_are_equal_if_the_features_in_use_are():
    X, y = noise(20, 3)
    X["x1"] = np.where(X.index < 3, [0.0, -0.0, 0.0] * 20, X["x1"])
    problem = quick(features=["x0", "x1"]).problem(X.assign(id=X.index), y + X.index)
    for _, test in folds(problem, 5, 0, "cv"):
        assert set(np.bincount(test // 3)) == {0, 3}


def test_few_levels_give_few_folds_and_one_gives_a_message():
    X, y = noise(3, 10)
    assert len(folds(quick().problem(X, y), 5, 0, "cv")) == 3
    with pytest.raises(hs.InputError, match="one group"):
        folds(quick().problem(X, y, groups=np.zeros(30)), 2, 0, "cv", at_most=True)


def test_every_fold_has_its_share_of_each_class():
    X, _ = generated(60)
    classes = np.repeat(["a", "b", "c"], [45, 10, 5])
    for _, test in folds(hs.SISSOClassifier().problem(X, classes), 5, 1, "cv"):
        assert np.unique(classes[test], return_counts=True)[1].tolist() == [9, 2, 1]


@pytest.mark.parametrize("estimator", [quick(dimension=5, rung=2), RandomForestRegressor(10)])
def test_repeated_noise_is_not_predicted(estimator):
    X, y = noise(25, 3)
    assert nested_cv(estimator, X, y, inner_cv=2).rmse > 0.9 * y.std()


def test_intervals_cover_when_rows_come_twice():
    ensemble = hs.EnsembleRegressor(quick(dimension=5), 24).fit(*noise(40, 2))
    X, y = noise(2000, 1, seed=1)
    intervals = ensemble.predict_interval(X)
    assert ((intervals["lower"] <= y) & (y <= intervals["upper"])).mean() > 0.85


@pytest.fixture
def stage_folds(monkeypatch):
    """The table's rows in each fold that n_stages="auto" holds out."""
    seen = []

    def spy(problem, *arguments, **options):
        found = folds(problem, *arguments, **options)
        seen.append([problem.rows[test] for _, test in found])
        return found

    monkeypatch.setattr(stopping, "folds", spy)
    return seen


def test_automatic_stages_see_the_groups(stage_folds):
    X, y = generated(48)
    auto, groups = hs.HierarchicalRegressor(quick(dimension=1), "auto"), np.arange(48) % 8
    auto.fit(X, y, groups=groups)
    nested_cv(auto, X, y, cv=2, inner_cv=None, groups=groups)
    hs.EnsembleRegressor(auto, 2, n_folds=2).fit(X, y, groups=groups)
    assert len(stage_folds) == 6
    assert {n for each in stage_folds for rows in each for n in np.bincount(groups[rows])} == {0, 6}


def test_the_seed_reaches_all_inner_folds(command, tmp_path, stage_folds):
    table = pd.read_csv(write_table(tmp_path))
    table.assign(kind=[f"k{i % 6}" for i in range(60)]).to_csv("t.csv", index=False)
    options = "t.csv -t y --rung 1 --dimension 2 --n-select 5"

    def validation_errors(seed):
        out = command(f"validate {options} --group kind --inner-folds 2 --seed {seed}").out
        return sorted(
            line.split()[3]
            for line in out.splitlines()
            if line[:2] in ("1 ", "2 ", "3 ", "4 ", "5 ", "6 ")
        )

    assert len(validation_errors(0)) == 6
    assert validation_errors(0) == validation_errors(0) != validation_errors(1)
    for seed in (0, 1):
        command(f"fit {options} --stages auto --seed {seed}")
    assert stage_folds[0][0].tolist() != stage_folds[1][0].tolist()
