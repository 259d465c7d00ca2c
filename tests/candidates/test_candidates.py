import itertools

import numpy as np
import pandas as pd
import pytest

from hisisso import HisissoWarning, InputError, Model, Unit, candidates, datasets
from hisisso.model.graph import apply, column

ELEMENTS = pd.DataFrame(
    {"r (AA)": [1.5, 1.9, 0.6, 0.7, 0.9], "Z": [11, 19, 22, 23, 40]}, ["Na", "K", "Ti", "V", "Zr"]
)
SITES = {
    "A": candidates.for_site(ELEMENTS, "A", ["Na", "K"]),
    "B": candidates.for_site(ELEMENTS, "B", ["Ti", "V", "Zr"]),
}


def test_double_perovskites_agree_with_plain_loops():
    expected = {
        f"{a}2{b}{c}O6": [*ELEMENTS.loc[a], *(ELEMENTS.loc[b] + ELEMENTS.loc[c]) / 2]
        for a in ["Na", "K"]
        for b, c in itertools.combinations(["Ti", "V", "Zr"], 2)
    }
    table = candidates.build("A2BB'O6", SITES)
    assert list(table) == ["r_A (AA)", "Z_A", "r_B (AA)", "Z_B"]
    assert list(table.index) == list(expected)
    np.testing.assert_allclose(table, list(expected.values()))


def test_unequal_amounts_give_both_orders_and_weighted_means():
    table = candidates.build("A0.75A'0.25BBr3", SITES)
    assert len(table) == 6
    assert table.loc[["Na0.75K0.25VBr3", "K0.75Na0.25VBr3"], "Z_A"].tolist() == [13, 17]


@pytest.mark.parametrize("pattern", ["ABB'B''", "AB2B'B''", "AB2B'3B''", "A3A'B2B'2"])
def test_each_composition_appears_once(pattern):
    counts = {"ABB'B''": 2, "AB2B'B''": 6, "AB2B'3B''": 12, "A3A'B2B'2": 6}
    table = candidates.build(pattern, SITES)
    assert len(table) == len(table.drop_duplicates()) == counts[pattern]


@pytest.mark.parametrize(
    ("mix", "expected"),
    [
        ("geometric", (22 * 40) ** 0.5),
        ("harmonic", 2 / (1 / 22 + 1 / 40)),
        ({"Z_B": "max"}, 40),
        ({"r_B": "min"}, 31),
        (lambda values, shares: np.ptp(values, axis=0), 18),
    ],
)
def test_the_rule_for_a_shared_site_is_the_users(mix, expected):
    table = candidates.build("A2BB'O6", SITES, mix)
    assert table.loc["K2TiZrO6", ["Z_A", "Z_B"]].tolist() == pytest.approx([19, expected])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("AO", SITES), "does not contain the site 'B'"),
        (("ABXX'", SITES), "X' has a prime"),
        (("A2BBO6", SITES), "repeated"),
        (("AA'A''B", SITES), "needs 3 elements, but has 2"),
        (("AB", SITES, "maen"), "Did you mean 'mean'"),
        (("AB", {"A": ELEMENTS, "B": ELEMENTS}), "both have a column 'r'"),
        (("AA'A''A'''", {"A": pd.DataFrame({"x": range(500)})}), "limit is 20,000,000"),
    ],
)
def test_bad_patterns_and_sites(arguments, message):
    with pytest.raises(InputError, match=message):
        candidates.build(*arguments)


def test_site_tables_leave_out_what_no_site_decides():
    features = candidates.build("AB", SITES).assign(ratio=lambda t: t["Z_A"] / t["Z_B"])
    elements = features.index.to_series().str.extract("(?P<A>Na|K)(?P<B>.+)")
    with pytest.warns(HisissoWarning, match="ratio"):
        found = candidates.site_tables(features, elements)
    assert {s: t.to_dict() for s, t in found.items()} == {s: t.to_dict() for s, t in SITES.items()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ascending", [True, False])
def test_rank_puts_undefined_candidates_last_with_the_reason(ascending):
    model = Model([apply("sqrt", column("x", Unit()))], [2.0], target="E", unit=Unit.parse("eV"))
    table = pd.DataFrame({"x": [9.0, -1.0, 1.0, 4.0]}, ["a", "twin", "twin", "d"])
    ranked = candidates.rank(model, table, ascending=ascending)
    assert ranked["E (eV)"].tolist()[:3] == sorted([2, 4, 6], reverse=not ascending)
    assert ranked["rank"].tolist() == [1, 2, 3, pd.NA]
    assert ranked["undefined"].tolist() == ["", "", "", "x is negative in sqrt(x)"]


def test_rank_refuses_a_unit_that_does_not_convert():
    model = Model([column("r_A", Unit.parse("eV"))], [1.0])
    with pytest.raises(InputError, match="does not convert"):
        candidates.rank(model, candidates.build("AB", SITES))


@pytest.mark.usefixtures("data_dir")
def test_the_7308_perovskites_of_foppa_et_al():
    data = datasets.load_perovskites()
    table = candidates.build(
        ["ABO3", "A2BB'O6"], candidates.site_tables(data.features, data.extras)
    )
    assert len(table) == table.index.nunique() == 7308
    assert {"Cs2ZnBiO6", "Cs2CdPbO6", "Rb2CdBiO6"} <= set(table.index)
    np.testing.assert_array_equal(
        table.loc[data.features.index, list(data.features)], data.features
    )


@pytest.mark.parametrize("form", ["primed", "repeated", "joined", "slashed"])
@pytest.mark.filterwarnings("error")
def test_site_tables_from_a_table_that_holds_double_perovskites(form):
    # Zr only ever shares its site.
    features = candidates.build(["ABO3", "A2BB'O6"], SITES).drop(["NaZrO3", "KZrO3"])
    found = features.index.to_series().str.extract("(Na|K)2?(Ti|V)(V|Zr)?")
    a, b, other = (found[k] for k in range(3))
    elements = {
        "primed": {"B": b, "B'": other},
        "repeated": {"B": b, "B′": other.fillna(b)},
        "joined": {"B": b + other.fillna("")},
        "slashed": {"B": b + ("/" + other).fillna("")},
    }[form]
    sites = candidates.site_tables(features, pd.DataFrame({"A": a, **elements}))
    for site, table in SITES.items():
        pd.testing.assert_frame_equal(sites[site], table, check_dtype=False, check_names=False)
