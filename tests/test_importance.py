import io

import numpy as np
import pandas as pd
import pytest

from hisisso import (
    EnsembleRegressor,
    HierarchicalRegressor,
    InputError,
    Model,
    SISSORegressor,
    Transfer,
    key_parameters,
    plots,
)
from hisisso.model.graph import apply, column
from hisisso.validation import nested_cv

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 3, (80, 5)), columns=["a", "b", "c", "d", "e"])
Y = (3 * X["a"] / X["b"] + RNG.normal(0, 0.05, 80)).rename("P (eV)")
SISSO = SISSORegressor(rung=1, dimension=2, n_select=5, search="classic")


def test_effects_through_a_hierarchy_equal_finite_differences():
    deep = HierarchicalRegressor(SISSO, transfers=[Transfer("size", SISSO, powers=[-3.5])])
    size = X["a"] + X["c"] * X["d"]
    deep.fit(X.assign(size=size), (size**-3.5 / X["b"]).rename("P (eV)"))
    found = key_parameters(deep, X)
    assert {"a", "b", "c", "d"} <= set(found.index) <= set(X)
    for name, row in found.iterrows():
        up, down = (deep.predict(X.assign(**{name: X[name] + h})) for h in (1e-6, -1e-6))
        expected = np.abs(up - down).mean() / 2e-6 * X[name].std(ddof=0)
        assert row["effect (eV)"] == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_shares_and_recurrence_of_known_models():
    table = pd.DataFrame({"a": [-1.0, 1.0], "b": [-10.0, 10.0]})
    both, one = Model([column("a"), column("b")], [3, -0.1]), Model([column("a")], [5])
    found = key_parameters([both, one], table)
    assert found["effect"].to_dict() == pytest.approx({"a": 4, "b": 1})
    assert found["share"].tolist() == pytest.approx([0.875, 0.125])
    assert found["rising"].tolist() == [1, 0]
    assert found["recurrence"].tolist() == [1, 0.5]


def test_undefined_rows_and_constant_models_are_passed_over():
    root = Model([apply("sqrt", column("a"))], [1.0])
    table = pd.DataFrame({"a": [-4.0, 0.0, 4.0]})
    found = key_parameters([root, Model([], [], 1.0)], table)
    assert found.loc["a", "effect"] == pytest.approx(0.25 * np.std([-4, 0, 4]))
    assert found.loc["a", "recurrence"] == 0.5


@pytest.mark.parametrize(
    "source",
    [lambda: nested_cv(SISSO, X, Y, inner_cv=None), lambda: EnsembleRegressor(SISSO, 12).fit(X, Y)],
)
def test_the_planted_features_recur_over_folds_and_resamples(source):
    found = key_parameters(source(), X)
    assert set(found.index[:2]) == {"a", "b"}
    assert found["recurrence"].iloc[:2].tolist() == [1, 1]
    assert found["share"].iloc[:2].sum() > 0.95


def test_what_has_no_formula_is_refused():
    with pytest.raises(InputError, match="fitted hisisso regressor"):
        key_parameters(SISSORegressor(), X)


def test_the_plot_shows_the_table_and_names_stay_text():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    odd = r"$\broken{$"
    model = Model([column(odd), column("b"), column("c")], [3, -2, 1])
    table = key_parameters(model, X.rename(columns={"a": odd}))
    figure = plots.key_parameters(table, top=2)
    figure.savefig(io.BytesIO(), format="png")
    widths = [bar.get_width() for bar in figure.axes[0].patches]
    assert widths == pytest.approx(100 * table["share"].iloc[:2].to_numpy())
    pyplot.close(figure)
