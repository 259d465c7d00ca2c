import numpy as np
import pandas as pd
import pytest

from hisisso import Domain, InputError, Model, Unit, candidates
from hisisso.model.graph import apply, column

A, B = column("a", Unit.parse("eV")), column("b", Unit.parse("eV"))
SUM = Model([A, B], [1.0, 1.0])


def table(rows):
    return pd.DataFrame(rows, columns=["a (eV)", "b (eV)"])


GRID = table([(a, b) for a in range(11) for b in range(11) if abs(a - b) > 3]).astype(float)


def test_training_rows_are_inside_and_unused_columns_do_not_count():
    assert not Domain(SUM, GRID.assign(c=0)).check(GRID.assign(c=99))["outside"].any()


def test_the_feature_farthest_out_is_named():
    reasons = Domain(SUM, GRID).check(table([(11, 0), (11, -5)]))["why_outside"]
    assert reasons.tolist() == [
        "feature a is 11, outside its training range 0 to 10",
        "feature b is -5, outside its training range 0 to 10 (and 1 more)",
    ]


def test_a_pole_between_the_training_rows_is_outside():
    pole = Model([apply("inv", apply("sub", A, B))], [1.0])
    reasons = Domain(pole, GRID).check(table([(5, 4.5), (5, 5)]))["why_outside"]
    assert reasons[0].endswith("is 2, outside its training range -0.25 to 0.25")
    assert reasons[1].startswith("descriptor")
    assert reasons[1].endswith("is undefined")


@pytest.mark.parametrize("scale", [1e-10, 1, 1e10])
def test_gaps_agree_with_brute_force_in_any_unit(scale):
    new = table(np.random.default_rng(0).uniform(0, 10, (200, 2)))
    nearest = np.linalg.norm(new.to_numpy()[:, None] - GRID.to_numpy(), axis=2).min(axis=1)
    checked = Domain(SUM, pd.concat([GRID, GRID]) * [scale, 1]).check(new * [scale, 1])
    assert checked["outside"].tolist() == (nearest > 1).tolist()
    assert checked.loc[checked["outside"], "why_outside"].str.contains("nearest training").all()


def test_a_constant_model_has_no_outside():
    assert not Domain(Model([], [], 1.0), GRID).check(GRID + 99)["outside"].any()


def test_rank_takes_the_training_table_of_a_plain_model():
    ranked = candidates.rank(SUM, table([(20, 0), (9, 1)]), training=GRID)
    assert ranked["outside"].to_dict() == {1: False, 0: True}


def test_another_unit_is_converted_or_refused():
    in_mev = GRID.rename(columns={"a (eV)": "a (meV)"})
    in_mev["a (meV)"] *= 1000
    assert not Domain(SUM, GRID).check(in_mev)["outside"].any()
    with pytest.raises(InputError, match="does not convert"):
        Domain(SUM, GRID).check(GRID.rename(columns={"a (eV)": "a (K)"}))


def test_of_many_training_rows_a_sample_stands_for_all(monkeypatch):
    monkeypatch.setattr("hisisso.candidates.domain._MOST_ROWS", 300)
    angles = np.random.default_rng(0).uniform(0, 7, 6000)
    ring = pd.DataFrame({"a": np.cos(angles), "b": np.sin(angles)})
    domain = Domain(Model([column("a"), column("b")], [1, 1]), ring[:5000])
    assert not domain.check(ring[:5000])["outside"].any()
    assert domain.check(ring[5000:])["outside"].mean() < 0.04
    assert domain.check(ring[:9] / 2)["outside"].all()
