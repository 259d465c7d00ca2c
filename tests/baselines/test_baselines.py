import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from hisisso import InputError, baselines, datasets
from hisisso.validation import compare


@pytest.fixture
def crystals():
    """Generated rows whose target depends on a number and on a category."""
    rng = np.random.default_rng(0)
    groups = rng.choice(["Fm-3m", "P1", "Pm-3m", "Pnma"], 200)
    table = pd.DataFrame({"B (GPa)": rng.uniform(100, 900, 200), "space group": groups})
    return table, (table["B (GPa)"] / 400 + 3 * (groups == "P1")).rename("kappa")


def test_verma_kumar_recovers_planted_constants():
    rng = np.random.default_rng(0)
    charge = rng.integers(1, 4, 60)
    table = pd.DataFrame({"n_A": charge, "n_B": 6 - charge, "a0 (AA)": rng.uniform(3.5, 4.6, 60)})
    modulus = -0.2 + 70 * (charge * (6 - charge)) ** 0.3 / table["a0 (AA)"].to_numpy() ** 3.5
    fitted = baselines.verma_kumar().fit(table, modulus)
    assert fitted.constants_ == pytest.approx({"C0": -0.2, "C1": 70, "C2": 0.3})


def test_slack_gives_the_authors_column(data_dir):
    data = datasets.load_thermal_conductivity()
    predicted = baselines.slack().fit(data.features, data.targets).predict(data.features)
    ratio = predicted / data.extras["kappa_Slack (W/(m K))"]
    assert np.isclose(ratio, 1, rtol=0.01).sum() == 330
    assert np.isclose(ratio, 3.33, rtol=0.01).sum() == 17


def test_debye_callaway_is_a_linear_fit_of_its_two_terms(data_dir):
    data = datasets.load_thermal_conductivity()
    t, kappa = data.features.rename(columns=lambda h: h.split()[0]), data.targets.iloc[:, 0]
    area = (t["V"] ** 3 / t["n"]) ** (2 / 3)
    acoustic = t["M"] / t["n"] * t["va"] ** 3 / (t["T"] * area * t["np"] ** (1 / 3))
    optical = t["va"] / area * (1 - t["np"] ** (-2 / 3))
    expected = np.linalg.lstsq(np.column_stack([acoustic, optical]), kappa, rcond=None)[0]
    fitted = baselines.debye_callaway().fit(data.features, kappa)
    assert list(fitted.constants_.values()) == pytest.approx(expected, rel=1e-5)


def test_the_forest_is_scikit_learns_on_ordinal_codes(crystals):
    table, y = crystals
    coded = np.column_stack(
        [table["B (GPa)"], pd.factorize(table["space group"], sort=True)[0] + 1]
    )
    plain = RandomForestRegressor(100, criterion="absolute_error", random_state=1).fit(coded, y)
    ours = baselines.RandomForest(random_state=1).fit(table, y)
    np.testing.assert_array_equal(ours.predict(table.iloc[:, ::-1]), plain.predict(coded))
    assert np.isfinite(ours.predict(table.assign(**{"space group": "unseen"}))).all()


def test_a_stray_word_does_not_turn_numbers_into_categories(crystals):
    table, y = crystals
    table = table.astype(str)
    table.loc[7, "B (GPa)"] = "n/a"
    with pytest.raises(InputError, match=r"7, column 'B \(GPa\)'"):
        baselines.RandomForest().fit(table, y)


def test_the_network_has_the_papers_shape_and_scales_by_training_rows(crystals):
    pytest.importorskip("torch")
    table, y = crystals
    fitted = baselines.MLP(epochs=1).fit(table[:40], y[:40])
    shapes = [tuple(weight.shape) for weight, _ in fitted.layers_]
    assert shapes == [(1 + 3, 1024), *[(1024, 1024)] * 4, (1024, 1)]
    assert fitted.scaler_.data_max_[0] == table["B (GPa)"][:40].max()


def test_the_network_learns_and_repeats_itself_side_by_side(crystals):
    pytest.importorskip("torch")
    network = {"MLP": baselines.MLP((64, 64), learning_rate=0.01)}
    alone, together = (compare(network, *crystals, cv=3, n_jobs=n)["MLP"] for n in (1, 2))
    assert alone.summary["test_r2"] > 0.9
    np.testing.assert_allclose(alone.predictions["error"], together.predictions["error"], atol=1e-3)


@parametrize_with_checks(
    [baselines.RandomForest(5), baselines.MLP((32,), epochs=20, learning_rate=0.02)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Rows are drawn at random."
    },
)
def test_scikit_learn_checks(estimator, check):
    if isinstance(estimator, baselines.MLP):
        pytest.importorskip("torch")
    check(estimator)
