import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from hisisso import HierarchicalRegressor, InputError, Model, SISSORegressor, Unit, plots
from hisisso.model import Heads
from hisisso.model.graph import apply, column
from hisisso.validation import ExtrapolationSplit, compare, nested_cv

SISSO = SISSORegressor(rung=1, dimension=2, search="classic", n_select=10)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def data():
    """A generated law with noise."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 3, (60, 3)), columns=["r (AA)", "E (eV)", "Z"])
    r, energy, charge = table.to_numpy().T
    return table, pd.Series(energy / r + charge**2 + rng.normal(0, 0.1, 60), name="B (eV/AA^3)")


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png")
    return figure.axes


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_violins_span_the_test_errors(data):
    name = r"$\broken{$"
    result = compare({name: SISSO, "two stages": HierarchicalRegressor(SISSO)}, *data)
    histogram, violins = drawn(plots.error_violins(result))
    assert sum(bar.get_height() for bar in histogram.patches) == 60
    assert histogram.get_xlabel() == "B (eV/Å³)"
    heights = violins.collections[0].get_paths()[0].vertices[:, 1]
    assert heights.max() == pytest.approx(result[name].summary["test_max"])


def test_parity_tells_training_from_test_rows(data):
    result = compare([SISSO], *data, cv=ExtrapolationSplit())
    top, *others = drawn(plots.parity(result))
    training, test = (points.get_offsets() for points in top.collections)
    assert (len(others), len(training), len(test)) == (3, 48, 12)
    assert training[:, 0].max() < test[:, 0].min()
    rmse = result["SISSORegressor"].folds.loc["top", "test_rmse"]
    assert legend(top)[1].startswith(f"test: RMSE {rmse:.3g}, R² 0.9")


def test_parity_of_a_model_counts_what_it_cannot_show(data):
    table, y = data
    model = Model([column("Z")], [1.0], -2.0)
    (ax,) = drawn(plots.parity(model, table, y, log=True))
    assert legend(ax)[0].endswith(f"{(table['Z'] <= 2).sum()} not positive")


def test_error_by_dimension_has_a_line_per_stage(data):
    hierarchy = HierarchicalRegressor(SISSO)
    result = nested_cv(hierarchy, *data, cv=2, inner_cv=2)
    (ax,) = drawn(plots.error_by_dimension(result))
    means = result.selection.query("stage == 2").groupby("dimension")["validation_rmse"].mean()
    np.testing.assert_allclose(ax.lines[1].get_ydata(), means)
    assert legend(ax) == ["stage 1", "stage 2"]
    (ax,) = drawn(plots.error_by_dimension(hierarchy.fit(*data)))
    best = hierarchy.models_.query("stage == 1").groupby("dimension")["rmse"].min()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), best)


@pytest.mark.parametrize("link", ["identity", "log"])
def test_the_map_places_rows_by_descriptor(data, link):
    table, y = data
    model = Model([column("r", Unit.parse("AA")), column("Z")], [1, 2], 0.5, link=link)
    ax, _ = drawn(plots.descriptor_map(model, table, y, descriptors=(1, 0)))
    np.testing.assert_allclose(ax.collections[0].get_offsets(), table[["Z", "r (AA)"]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Z", "r (Å)")


def test_class_regions_agree_with_predict_and_flat_hulls_are_drawn(data):
    table, _ = data
    heads = Heads(classes=("_a", "b", "c"))
    model = Model([column("r"), column("Z")], [[1, 0], [0, 1], [0, 0]], [0, 0, 2], heads=heads)
    labels = model.predict(table)
    table.loc[labels == "c", "Z"] = 1.5
    (ax,) = drawn(plots.class_map(model, table, labels))
    for name, region in zip(heads.classes, ax.patches[-3:], strict=True):
        inside = region.get_path().contains_points(model.transform(table))
        np.testing.assert_array_equal(inside, labels == name)
    assert legend(ax) == ["_a", "b", "c"]


def test_unsuitable_arguments_are_refused(data):
    line = Model([column("r")], [1.0])
    with pytest.raises(InputError, match="two of the model's 1 descriptor"):
        plots.descriptor_map(line, *data)
    with pytest.raises(InputError, match="classifier's model"):
        plots.class_map(line, *data)
    with pytest.raises(InputError, match="nested_cv or compare"):
        plots.error_violins(line)


def test_compared_panels_share_their_axes(data):
    result = compare({"good": SISSO, "poor": SISSORegressor(1, 0)}, *data)
    good, poor = drawn(plots.parity(result))
    assert good.get_xlim() == good.get_ylim() == poor.get_xlim() == poor.get_ylim()


@pytest.mark.parametrize(
    ("name", "op"),
    list(
        zip(
            ["r_A", "B'", "Å°ρ", "a b%#{}^~", "温度", "$x&$", r"\frac", "a|b<c>"],
            ["cbrt", "log_abs", "cauchy", "tanh", "neg_exp", "square", "exp", "abs"],
            strict=True,
        )
    ),
)
@pytest.mark.filterwarnings("ignore:Glyph")
def test_any_descriptor_can_be_typeset(name, op):
    model = Model([apply(op, apply("div", column(name), column("z"))), column("z")], [1, 1])
    ax, _ = plots.descriptor_map(model, {name: [1.0, 2], "z": [2.0, 3]}).axes
    assert ax.xaxis.label.get_window_extent().width > 0
    assert ("dfrac" in ax.get_xlabel()) == (name not in ("$x&$", r"\frac"))
