import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from hisisso import EnsembleRegressor, HisissoWarning, InputError, Model, Unit, read_table
from hisisso.estimation.base import SymbolicEstimator, SymbolicRegressor, models_table
from hisisso.estimation.intake import Intake, Support
from hisisso.model.graph import apply
from hisisso.validation import nested_cv


def least_squares(problem, y, samples):
    design = np.column_stack([np.ones(len(y)), problem.values.T])[samples]
    root = np.sqrt(np.ones(len(y)) if problem.weights is None else problem.weights)[samples]
    return np.linalg.lstsq(design * root[:, None], y[samples] * root, rcond=None)[0]


class Linear(SymbolicRegressor):
    """Least squares on the primaries, which keeps the Problem that it was given."""

    def __init__(self, features=None, units="headers", target_unit=None, task=None):
        self.features = features
        self.units = units
        self.target_unit = target_unit
        self.task = task

    def supports(self):
        return Support(several_targets=True)

    def intake(self):
        return Intake(self.features, self.units, self.target_unit, self.task)

    def solve(self, problem, context):
        codes = np.zeros(len(problem.y)) if problem.task_codes is None else problem.task_codes
        rows = np.array([least_squares(problem, problem.y, codes == c) for c in np.unique(codes)])
        rows = rows if problem.heads() else rows[0]
        self.problem_ = problem
        self.model_ = Model(
            problem.primaries,
            rows[..., 1:],
            rows[..., 0],
            target=problem.target,
            unit=problem.unit,
            heads=problem.heads(),
        )


class OneAgainstRest(ClassifierMixin, SymbolicEstimator):
    def supports(self):
        return Support(classes=True)

    def solve(self, problem, context):
        members = [1.0 * (problem.y == code) for code in range(len(problem.classes))]
        rows = np.array([least_squares(problem, y, slice(None)) for y in members])
        self.model_ = Model(problem.primaries, rows[:, 1:], rows[:, 0], heads=problem.heads())


@parametrize_with_checks([Linear(), OneAgainstRest()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture
def table():
    values = np.random.default_rng(0).uniform(1, 2, (12, 3))
    return pd.DataFrame(values, [f"m{i}" for i in range(12)], ["r (AA)", "E (eV)", "Z"])


@pytest.fixture
def y(table):
    return (2 * table["r (AA)"] - table["Z"]).rename("a0 (AA)")


def names(estimator):
    return [expr.name for expr in estimator.problem_.primaries]


def test_names_and_units_come_from_headers(table, y):
    problem = Linear().fit(table, y).problem_
    assert problem.units == (Unit.parse("AA"), Unit.parse("eV"), Unit())
    assert (problem.target, problem.unit) == ("a0", Unit.parse("AA"))
    assert problem.values.flags.c_contiguous
    np.testing.assert_array_equal(problem.values, table.to_numpy().T)


def test_units_can_be_given_or_ignored(table, y):
    given = Linear(units={"Z": "e", "E (eV)": "V"}, target_unit="s").fit(table, y).problem_
    assert [str(unit) for unit in (*given.units, given.unit)] == ["AA", "V", "e", "s"]
    ignored = Linear(units=None).fit(table.rename(columns={"Z": "Z (m^)"}), y).problem_
    assert {expr.unit for expr in ignored.primaries} == {ignored.unit} == {None}


def test_only_columns_in_use_are_read(table, y):
    table["note (see p. 3/)"] = "text"
    assert names(Linear(features=["Z", "r (AA)"]).fit(table, y)) == ["Z", "r"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": ["r", "e"]}, "features: there is no column 'e'. Did you mean 'E'"),
        ({"features": 3}, "features must be a list"),
        ({"task": "z"}, "task: there is no column 'z'. Did you mean 'Z'"),
        ({"units": {"rr": "m"}}, "units: there is no column 'rr'. Did you mean 'r'"),
        ({"units": {"Z": "m^"}}, "Column 'Z': The unit 'm\\^' is malformed"),
        ({"units": "header"}, "units must be"),
        ({"target_unit": "(m"}, "target_unit: The unit"),
    ],
)
def test_bad_settings_are_named(table, y, settings, message):
    with pytest.raises(InputError, match=message):
        Linear(**settings).fit(table, y)


@pytest.mark.parametrize("cell", [np.nan, None, pd.NA, np.inf, "n/a"])
def test_a_bad_cell_is_named_by_row_and_column(table, y, cell):
    spoilt = table.astype(object)
    spoilt.loc["m7", "E (eV)"] = cell
    with pytest.raises(InputError, match=r"'m7', column 'E \(eV\)'"):
        Linear().fit(spoilt, y)
    with pytest.raises(InputError, match=r"'m7', column 'E \(eV\)'"):
        Linear().fit(table[["Z"]], spoilt["E (eV)"])


def test_other_bad_data(table, y):
    with pytest.raises(InputError, match="'a0' is constant"):
        Linear().fit(table, y * 0 + 3)
    with pytest.raises(InputError, match="12 rows, but y has 11"):
        Linear().fit(table, y[1:])
    with pytest.raises(InputError, match="share the name 'r'"):
        Linear().fit(table.rename(columns={"Z": "r (nm)"}), y)
    with pytest.raises(InputError, match="negative in row 'm0'"):
        Linear().fit(table, y, sample_weight=np.arange(12) - 1)


def test_notices(table, y):
    with pytest.warns(HisissoWarning, match="Constant.*'T'"):
        assert names(Linear().fit(table.assign(T=300), y)) == ["r", "E", "Z"]
    with pytest.warns(HisissoWarning, match="'PBE\\+U' is no unit"):
        assert "Z (PBE+U)" in names(Linear().fit(table.rename(columns={"Z": "Z (PBE+U)"}), y))


def test_a_target_left_in_the_table_is_no_feature(table, y):
    with pytest.warns(HisissoWarning, match="'a0' is the target"):
        assert names(Linear().fit(table.join(y), y)) == ["r", "E", "Z"]
    with pytest.warns(HisissoWarning, match="'copy' equals the target"):
        Linear().fit(table.assign(copy=y), y)


def test_a_header_inherited_through_arithmetic_is_not_the_targets(table):
    with pytest.warns(HisissoWarning, match="name of the column 'r'"):
        fitted = Linear().fit(table, table["r (AA)"] ** 2)
    assert names(fitted) == ["r", "E", "Z"]
    assert (fitted.model_.target, fitted.model_.unit) == ("y", None)


def test_predict_goes_by_name_or_by_position(table, y):
    fitted = pickle.loads(pickle.dumps(Linear(features=["r", "Z"]).fit(table, y)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_allclose(fitted.predict(table[["Z", "r (AA)"]]), y)
        np.testing.assert_allclose(fitted.predict(table.to_numpy()), y)
        np.testing.assert_allclose(Linear().fit(table.to_numpy(), y).predict(table), y)
    assert list(fitted.feature_names_in_) == list(table.columns)


def test_rows_of_weight_zero_are_left_out(table, y):
    problem = Linear().fit(table, y, sample_weight=np.arange(12) % 3).problem_
    assert problem.weights.tolist() == [1, 2] * 4
    assert problem.row_name(2) == "'m4'"
    np.testing.assert_array_equal(problem.y, y[np.arange(12) % 3 > 0])


def test_a_task_column_picks_the_coefficients(table, y):
    table["kind"] = ["oxide", "halide"] * 6
    y = y * np.tile([1, 5], 6)
    fitted = Linear(task="kind").fit(table, y)
    assert names(fitted) == ["r", "E", "Z"]
    assert fitted.problem_.task_labels == ("halide", "oxide")
    np.testing.assert_allclose(fitted.predict(table), y)


def test_several_targets_with_gaps_are_stacked(table, y):
    full = pd.DataFrame({"a0 (AA)": y, "gap (eV)": 3 * table["E (eV)"]})
    fitted = Linear().fit(table, full.mask(np.eye(12, 2, dtype=bool)))
    assert len(fitted.problem_.y) == 22
    assert fitted.model_.heads.units == (Unit.parse("AA"), Unit.parse("eV"))
    np.testing.assert_allclose(fitted.predict(table), full)


def test_derived_primaries_must_be_defined_on_the_candidates(table, y):
    problem = Linear().fit(table, y, candidates=table.assign(Z=-1.0)[:4]).problem_
    r, _, charge = problem.primaries
    offered = [apply("sqrt", charge), apply("sqrt", r), apply("div", r, r)]
    extended = problem.take(np.array([5, 2])).extended(offered)
    assert extended.primaries[3:] == (offered[1],)
    np.testing.assert_allclose(extended.values[3] ** 2, table["r (AA)"].iloc[[5, 2]])
    np.testing.assert_allclose(extended.candidates[3] ** 2, table["r (AA)"][:4])
    with pytest.raises(InputError, match=r"In the candidates.*'Z'"):
        Linear().fit(table, y, candidates=table.drop(columns="Z"))


def test_models_are_ranked_within_their_dimension(table, y):
    r, energy, _ = Linear().fit(table, y).problem_.primaries
    models = [Model([r], [1.0]), Model([energy], [1.0]), Model([r, energy], [1.0, 2.0])]
    listed = models_table((model, 0.1, 0.2) for model in models)
    assert listed[["dimension", "rank"]].to_numpy().tolist() == [[1, 1], [1, 2], [2, 1]]
    assert listed["model"].tolist() == models


@pytest.mark.parametrize("estimator", [Linear(), make_pipeline(Linear())])
def test_a_notice_points_at_the_callers_line(table, y, estimator):
    with pytest.warns(HisissoWarning, match="Constant") as caught:
        estimator.fit(table.assign(T=300), y)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("target", ["a", "b"])
def test_a_bad_cell_names_its_file(tmp_path, target):
    (tmp_path / "t.csv").write_text("id,a,b\np,1.5,2\nq,oops,3\nr,2.5,7\ns,4,1\n")
    X = read_table(tmp_path / "t.csv")
    y = X.pop(target)
    with pytest.raises(InputError, match=r"Row 'q', column 'a' holds 'oops'.*t\.csv"):
        Linear().fit(X, y)


def test_names_in_place_of_data_are_explained(table, y):
    with pytest.raises(InputError, match=r"X\.pop\('E \(eV\)'\)"):
        Linear().fit(table, "E")
    with pytest.raises(InputError, match="read_table"):
        Linear().fit("t.csv", y)


def test_a_name_like_no_other_lists_the_columns(table, y):
    with pytest.raises(InputError, match="The columns are: r, E, Z"):
        Linear(features=["volume"]).fit(table, y)


def test_one_row_can_be_predicted_from_a_dict(table, y):
    fitted = Linear().fit(table, y)
    assert fitted.predict(table.iloc[0].to_dict()) == fitted.predict(table)[:1]


@pytest.mark.parametrize("labels", [range(12), list("abcdefghijkl")])
@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
def test_the_same_labels_in_another_order_are_refused(table, y, labels, name):
    table, y = table.set_axis(labels), y.set_axis(labels)
    shuffled = table.sample(frac=1, random_state=0)
    given = {"y": y.loc[shuffled.index], name: y if name == "y" else y**2}
    with pytest.raises(InputError, match=rf"{name}\.loc\[X\.index\].*{name}\.set_axis"):
        Linear().fit(shuffled, **given)
    given[name] = given[name].loc[shuffled.index]
    np.testing.assert_allclose(Linear().fit(shuffled, **given).predict(table), y)
    Linear().fit(shuffled, y.set_axis(shuffled.index))


def test_any_learner_can_be_validated_and_bagged(table, y):
    assert nested_cv(Linear(), table, y, cv=3, inner_cv=2).rmse < 1e-9
    np.testing.assert_allclose(EnsembleRegressor(Linear(), 3).fit(table, y).predict(table), y)
