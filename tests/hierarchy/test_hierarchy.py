import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

from hisisso import (
    HierarchicalRegressor,
    HisissoWarning,
    InputError,
    Model,
    Resources,
    SISSORegressor,
    Transfer,
    Unit,
    load,
)
from hisisso.model.graph import apply, column, walk


def stage(dimension=2, **settings):
    defaults = {"rung": 1, "search": "classic", "n_select": 20, "operators": "add sub mul div"}
    return SISSORegressor(dimension=dimension, **defaults | settings)


def intermediates(exprs):
    return {expr.name: expr for expr in walk(exprs) if expr.op == "named"}


def offered(fitted):
    return intermediates([expr for exprs in fitted.refed_ for expr in exprs])


@pytest.fixture
def table():
    """Generated features."""
    values = np.random.default_rng(0).uniform(1, 3, (120, 5))
    return pd.DataFrame(values, columns=["a (m)", "b (m)", "c (s)", "d (s)", "e"])


@pytest.fixture
def rough(table):
    """A target that no few stages fit exactly."""
    a, b, c, d, e = table.to_numpy().T
    return pd.Series(np.sin(a * b) + c * d * e + np.exp(a), name="v (m/s)")


@pytest.fixture
def properties(table):
    """Two properties with simple laws, and a target that is simple only in terms of them."""
    a, b, c, d, _ = table.to_numpy().T
    size, energy = 1 + 2 * a * b + 3 * c / d, 4 + a / c + b * d
    target = pd.Series(0.5 + 9e3 * energy * size**-3.5, name="B (Pa)")
    return table.assign(**{"size (m)": size, "energy (J)": energy}), target


def both_transfers():
    return [Transfer("size", stage(), powers=[-3.5]), Transfer("energy (J)", stage())]


@parametrize_with_checks([HierarchicalRegressor(stage(n_select=5))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_stages_equal_refeeding_by_hand(table, rough):
    first = stage().fit(table, rough).model_
    terms = first.transform(table) * first.coefficients
    refed = {"P (m/s)": first.predict(table), "t1 (m/s)": terms[:, 0], "t2 (m/s)": terms[:, 1]}
    by_hand = stage().fit(table.assign(**refed), rough).predict(table.assign(**refed))
    fitted = HierarchicalRegressor(stage()).fit(table, rough)
    np.testing.assert_allclose(fitted.predict(table), by_hand, rtol=1e-9)
    assert fitted.stages_[0].model_ == first
    assert set(fitted.model_.columns) <= set("abcde")
    assert fitted.models_["stage"].unique().tolist() == [1, 2]


def test_two_stages_find_what_one_cannot_and_then_stop(table):
    a, b, c, _, _ = table.to_numpy().T
    y = a * b * (c + 20)
    law = stage(1, fit_intercept=False)
    fitted = HierarchicalRegressor(law, n_stages=6).fit(table.assign(**{"c (s)": c + 20}), y)
    assert fitted.n_stages_ == 2
    errors = fitted.models_.query("rank == 1")["rmse"].tolist()
    assert errors[0] > 0.1
    assert errors[1] < 1e-10


@pytest.mark.parametrize(
    ("units", "header", "keep_units", "expected"),
    [
        ("headers", "v (m/s)", True, Unit.parse("m/s")),
        ("headers", "v", True, Unit.of_its_own("v")),
        ("headers", "v", False, Unit()),
        (None, "v (m/s)", True, None),
    ],
)
def test_the_unit_of_what_is_refed(table, rough, units, header, keep_units, expected):
    table = table if keep_units else table.set_axis(list("abcde"), axis=1)
    fitted = HierarchicalRegressor(stage(units=units)).fit(table, rough.rename(header))
    assert {expr.unit for expr in offered(fitted).values()} == {expected}


def test_names_avoid_the_tables_columns(table, rough):
    fitted = HierarchicalRegressor(stage()).fit(table.rename(columns={"e": "v_1"}), rough)
    assert set(offered(fitted)) == {"v_1_", "v_1a", "v_1b", "v_2", "v_2a", "v_2b"}


def test_stages_may_differ_and_a_power_law_is_refed_whole(table, rough):
    fitted = HierarchicalRegressor([stage(link="log"), stage(3)], n_stages=3).fit(table, rough)
    assert [each.model_.link for each in fitted.stages_] == ["log", "identity", "identity"]
    assert [len(exprs) for exprs in fitted.refed_] == [1, 4, 4]


def test_a_deep_hierarchy_stays_short_and_survives_saving(table, rough, tmp_path):
    fitted = HierarchicalRegressor(stage(3), n_stages=15).fit(table, rough)
    assert len(str(fitted.model_)) < 8000
    fitted.model_.save(tmp_path / "deep.json")
    np.testing.assert_array_equal(
        load(tmp_path / "deep.json").predict(table), fitted.predict(table)
    )
    assert pickle.loads(pickle.dumps(fitted)).model_ == fitted.model_
    rmse = np.sqrt(np.mean((fitted.predict(table) - rough) ** 2))
    assert fitted.models_.query("stage == 15")["rmse"].min() == pytest.approx(rmse)


def test_auto_goes_deep_only_where_it_helps(table, rough):
    noise = np.random.default_rng(1).normal(0, 0.3, len(table))
    auto = HierarchicalRegressor(stage(), n_stages="auto")
    assert auto.fit(table, (table["a (m)"] * table["e"] + noise).to_numpy()).n_stages_ == 1
    assert auto.fit(table, rough).n_stages_ > 1
    errors = auto.stats_.validation_rmse
    assert errors[auto.n_stages_ - 1] < 0.8 * errors[0]


def test_weights_reach_every_stage_and_source(properties, rough):
    table, _ = properties
    table["size (m)"] += np.sin(7 * table["e"])
    weights = np.arange(len(table)) % 3
    hierarchy = HierarchicalRegressor(stage(), transfers=both_transfers())
    weighted = hierarchy.fit(table, rough, sample_weight=weights).predict(table)
    rows = table.index.repeat(weights)
    repeated = hierarchy.fit(table.loc[rows], rough.loc[rows]).predict(table)
    np.testing.assert_allclose(weighted, repeated, rtol=1e-7)


def test_the_result_is_defined_on_the_candidates(table):
    y = (table["a (m)"] * table["c (s)"] / table["e"]).to_numpy()
    candidates, hierarchy = table[:5].assign(e=0.0), HierarchicalRegressor(stage())
    assert len(hierarchy.fit(table, y).model_.why_undefined(candidates)) == 5
    assert np.isfinite(hierarchy.fit(table, y, candidates=candidates).predict(candidates)).all()


def test_transfer_from_two_properties_with_gaps(properties, table):
    full, y = properties
    full.loc[::2, "size (m)"] = full.loc[::3, "energy (J)"] = np.nan
    fitted = HierarchicalRegressor(stage(1), 1, both_transfers()).fit(full, y)
    np.testing.assert_allclose(fitted.predict(table), y, rtol=1e-8)
    assert fitted.model_.descriptors[0].unit == Unit.parse("J/m^(7/2)")
    assert set(intermediates(fitted.model_.descriptors)) == {"size_1", "energy_1"}
    assert HierarchicalRegressor(stage(1)).fit(table, y).score(table, y) < 0.99


def test_a_source_takes_the_hierarchys_features_and_units(properties):
    settings = {"features": ["a", "c", "e"], "units": {"a": "kg"}}
    fitted = HierarchicalRegressor(stage(**settings), 1, both_transfers()).fit(*properties)
    source = fitted.transfers_["size"].model_
    assert set(source.columns) <= {"a", "c", "e"}
    assert source.column_units["a"] == Unit.parse("kg")


def test_every_stage_of_a_source_hierarchy_is_offered(table, rough):
    source = HierarchicalRegressor(stage(), n_stages=3)
    middle = source.fit(table, rough).stages_[1].predict(table)
    hierarchy = HierarchicalRegressor(stage(1), 1, [Transfer("v", source, powers=[2])])
    fitted = hierarchy.fit(table.join(rough), middle**2 / table["e"].to_numpy())
    np.testing.assert_allclose(fitted.predict(table), middle**2 / table["e"], rtol=1e-8)


def test_a_source_may_have_transfers_of_its_own(properties, table):
    full, modulus = properties
    source = HierarchicalRegressor(stage(1), 1, both_transfers())
    y = modulus.to_numpy() * table["e"].to_numpy()
    fitted = HierarchicalRegressor(stage(1), 1, [Transfer("B", source)]).fit(full.join(modulus), y)
    np.testing.assert_allclose(fitted.predict(table), y, rtol=1e-8)


def test_a_saved_model_needs_no_column(properties, table):
    full, y = properties
    saved = [stage().fit(table, full[header]).model_ for header in ("size (m)", "energy (J)")]
    transfers = [Transfer("size", saved[0], [-3.5]), Transfer("energy", saved[1])]
    hierarchy = HierarchicalRegressor(stage(1), 1, transfers)
    for given in (table, full):
        np.testing.assert_allclose(hierarchy.fit(given, y).predict(table), y, rtol=1e-8)
    with pytest.raises(InputError, match=r"Transfer 'size'.*'a \(kg\)' is in kg"):
        hierarchy.fit(table.rename(columns={"a (m)": "a (kg)"}), y)


def test_an_undefined_power_is_left_out_with_a_notice(table, rough):
    signed = Model([apply("sub", column("a"), column("b"))], [1.0])
    with pytest.warns(HisissoWarning, match="Transfer 'gap': left out"):
        HierarchicalRegressor(stage(), 1, [Transfer("gap", signed, [0.5])]).fit(table, rough)


@pytest.mark.parametrize("n_stages", [2, "auto"])
def test_held_out_rows_reach_no_stage(properties, rough, n_stages):
    table, _ = properties
    table["size (m)"] += np.sin(7 * table["e"])
    source = Transfer("size", HierarchicalRegressor(stage()), powers=[-3.5])
    hierarchy = HierarchicalRegressor(stage(), n_stages, [source, Transfer("energy", stage())])
    split = [(np.arange(90), np.arange(90, 120))]

    def fitted(factor):
        scale = np.where(np.arange(120) < 90, 1, factor)
        X, y = table.mul(scale, axis=0), rough * scale
        (found,) = cross_validate(hierarchy, X, y, cv=split, return_estimator=True)["estimator"]
        return found.model_, found.transfers_["size"].model_

    assert fitted(1) == fitted(np.linspace(2, 50, 120))


def test_grid_search_reaches_the_stages(table, rough):
    grid = {"n_stages": [1, 2], "estimator__dimension": [1, 3]}
    search = GridSearchCV(HierarchicalRegressor(stage()), grid, cv=3).fit(table, rough)
    assert search.best_params_ == {"n_stages": 2, "estimator__dimension": 3}


def test_each_stage_has_its_own_checkpoint(table, rough, tmp_path):
    hierarchy = HierarchicalRegressor(stage(resources=Resources(checkpoint=tmp_path)))
    first = hierarchy.fit(table, rough).model_
    folders = sorted(path.parent for path in tmp_path.rglob("checkpoint.json"))
    assert folders == [tmp_path / "stage-1", tmp_path / "stage-2"]
    assert hierarchy.fit(table, rough).model_ == first


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_stages": 0}, "n_stages must be"),
        ({"n_stages": "automatic"}, "n_stages must be"),
        ({"estimator": Ridge()}, "hisisso regressor"),
        ({"estimator": [stage()] * 3}, "lists 3 stages, but n_stages is 2"),
        ({"estimator": [stage(), stage(features=["a"])]}, "features on the first stage"),
        ({"estimator": stage(task="e")}, "coefficients per task"),
        ({"transfers": ["size"]}, "list of Transfer"),
        ({"transfers": [Transfer("Size", stage())]}, "no column 'Size'. Did you mean 'size'"),
        ({"transfers": [Transfer("size", stage())] * 2}, "more than once"),
        ({"transfers": [Transfer("size", stage(), [np.pi])]}, "no simple fraction"),
    ],
)
def test_bad_settings_are_named(properties, settings, message):
    with pytest.raises(InputError, match=message):
        HierarchicalRegressor(**{"estimator": stage()} | settings).fit(*properties)


def test_a_grid_search_reaches_the_default_stage(table, rough):
    search = GridSearchCV(HierarchicalRegressor(), {"estimator__dimension": [1, 2]}, cv=2)
    best = search.fit(table, rough).best_estimator_
    assert (best.estimator.rung, best.model_.dimension) == (1, 2)
