import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hisisso import InputError, Unit
from hisisso.units import split_header, split_headers
from hisisso.units.scales import coherent, conversion

CONDUCTIVITY = {"W": 1, "m": -1, "K": -1}
SPELLINGS = {
    **dict.fromkeys(
        ["W/mK", "W / m / K", "W/(m K)", "W/m·K", "W m-1 K-1", "W m⁻¹K⁻¹", "W*m**-1*K^{−1}"],
        CONDUCTIVITY,
    ),
    **dict.fromkeys(["AA", "Å", "\u212b", "Ang", "angstrom"], {"AA": 1}),  # noqa: RUF024
    **dict.fromkeys(["", "-", "1", "Unitless", "m/m"], {}),  # noqa: RUF024
    "AA^-2 * eV": {"AA": -2, "eV": 1},
    "eV/AA^3": {"AA": -3, "eV": 1},
    "eV/AA*K": {"AA": -1, "eV": 1, "K": 1},
    "J/mol K": {"J": 1, "mol": -1, "K": -1},
    "KJ / mol": {"kJ": 1, "mol": -1},
    "g/cm³": {"g": 1, "cm": -3},
    "g/cm3": {"g": 1, "cm": -3},
    "u2 u3": {"u2": 1, "u3": 1},
    "1/s": {"s": -1},
    "m^(1/2)": {"m": Fraction(1, 2)},
    "m^0.5": {"m": Fraction(1, 2)},
    "m^2/s": {"m": 2, "s": -1},
    "%": {"%": 1},
    "wt%": {"wt%": 1},
    "A": {"A": 1},
    "mK": {"mK": 1},
    "eV_IP/atom": {"eV_IP": 1, "atom": -1},
    "1e-6/K": {"10": -6, "K": -1},
    "10^-6 / °C": {"10": -6, "°C": -1},
}

symbols = st.sampled_from(["m", "mK", "K", "W", "J", "molK", "AA", "%", "10", "μm", "u2", "e"])
exponents = st.fractions(-4, 4, max_denominator=6) | st.sampled_from([1, -1])
units = st.lists(st.tuples(symbols, exponents), max_size=4).map(lambda pairs: Unit(tuple(pairs)))


@pytest.mark.parametrize("text", SPELLINGS)
def test_spellings(text):
    assert dict(Unit.parse(text).exponents) == SPELLINGS[text]


@pytest.mark.parametrize(
    "text",
    ["eV/", "/s", "m^", "m^x", "(m", "m)", "m^(1/0)", "m+s", "300 K", "m//s", "()", "(" * 50 + "m"],
)
def test_malformed_units_are_named(text):
    with pytest.raises(InputError, match="malformed") as error:
        Unit.parse(text)
    assert repr(text) in str(error.value)


def test_overlong_unit_is_refused():
    with pytest.raises(InputError, match="1000 characters"):
        Unit.parse("m " * 1000)


@given(units)
def test_text_and_pickle_round_trip(unit):
    assert Unit.parse(str(unit)) == unit == pickle.loads(pickle.dumps(unit))


def test_watts_per_millikelvin_survive_printing():
    unit = Unit.parse("W") / Unit.parse("mK")
    assert Unit.parse(str(unit)) == unit != Unit.parse("W/mK")


@given(units, units, exponents)
def test_units_form_a_group_with_exact_powers(a, b, p):
    assert a * b == b * a
    assert hash(a * b / b) == hash(a)
    assert (a / a).dimensionless
    assert (a * b) ** p == a**p * b**p == (a * b) ** float(p)


@given(st.text("mKW/*^()-120. e³⁻%", max_size=12) | st.text(max_size=6))
def test_any_text_parses_or_is_refused(text):
    try:
        unit = Unit.parse(text)
    except InputError:
        return
    assert Unit.parse(str(unit)) == unit


@given(st.text(max_size=8))
def test_any_name_can_have_a_unit_of_its_own(name):
    unit = Unit.of_its_own(name)
    assert Unit.parse(str(unit)) == unit != Unit()


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        (" Z_A (nuc_charge) ", ("Z_A", "nuc_charge")),
        ("E_RS - E_ZB (eV)", ("E_RS - E_ZB", "eV")),
        ("k (W/(m K))", ("k", "W/(m K)")),
        ("IP(A) (eV)", ("IP(A)", "eV")),
        ("IP(A)", ("IP(A)", None)),
        ("log(x (eV))", ("log(x (eV))", None)),
        ("(eV)", ("(eV)", None)),
        ("a b)", ("a b)", None)),
    ],
)
def test_split_header(header, parts):
    assert split_header(header) == parts


@pytest.mark.parametrize(
    ("headers", "units"),
    [
        ("r [AA]; T [K]; IP [eV_IP]", "AA K eV_IP"),
        ("T(K); r(Å); D(cm2/s); k(W/(m·K)); x(wt%)", "K Å cm2/s W/(m·K) wt%"),
        ("T/K; rho / g/cm3; c/a; 1000/T", "K g/cm3 - -"),
        ("T, °C; p in bar", "°C bar"),
        ("T(K); t(s)", "K s"),
        ("IP(A); IP(B); r(AA)", "- - AA"),
        ("r(s); r(p); log(K)", "- - -"),
        ("Z(min); Z(max)", "- -"),
        ("E/V; V (AA^3); E/atom", "- AA^3 -"),
        ("x [Fe]; x [Ni]; [Fe]", "- - -"),
        ("E (PBE+U); T (K)", "- K"),
    ],
)
def test_other_ways_to_give_units_in_headers(headers, units):
    found = [unit or "-" for _, unit in split_headers(headers.split("; "))]
    assert found == units.split()


@pytest.mark.parametrize(
    ("given", "wanted", "factor", "offset"),
    [
        ("nm", "Å", 10, 0),
        ("eV", "kJ/mol", 96.48533, 0),
        ("eV/atom", "kcal/mol", 23.06055, 0),
        ("eV/AA^3", "GPa", 160.21766, 0),
        ("Ha/bohr", "eV/Å", 51.42207, 0),
        ("Ry", "meV", 13605.693, 0),
        ("g/mol", "u", 1, 0),
        ("W/mK", "mW/(cm K)", 10, 0),
        ("S/cm", "1/(Ω m)", 100, 0),
        ("1e-6/°C", "1/K", 1e-6, 0),
        ("°C/min", "K/s", 1 / 60, 0),
        ("deg C", "K", 1, 273.15),
        ("°F", "℃", 5 / 9, -160 / 9),
        ("mK", "K", 1e-3, 0),
        ("eV_IP nm", "eV_IP AA", 10, 0),
    ],
)
def test_conversions(given, wanted, factor, offset):
    step = conversion(Unit.parse(given), Unit.parse(wanted))
    assert step == pytest.approx((factor, offset), rel=1e-6)


@pytest.mark.parametrize(
    "pair",
    [
        "A AA",
        "A mA",
        "at atm",
        "C K",
        "wt% %",
        "eV_IP eV",
        "eV K",
        "W/(mK) W/K",
        "ms-1 Hz",
        "m^99 nm",
    ],
)
def test_what_is_ambiguous_or_unrelated_does_not_convert(pair):
    assert conversion(*map(Unit.parse, pair.split())) is None


def test_a_difference_of_temperatures_has_no_offset():
    assert conversion(Unit.parse("°C"), Unit.parse("K"), "ΔT") == (1, 0)
    assert conversion(Unit.parse("°C"), Unit.parse("K"), "T_diffusion") == (1, 273.15)


def test_a_coherent_system_keeps_the_first_units():
    texts = ["AA", "eV", "nm^2", "GPa", "K", "kJ/(mol K)", "%", "eV_IP"]
    chosen = coherent(map(Unit.parse, texts)).values()
    assert list(map(str, chosen)) == ["AA", "eV", "AA^2", "eV/AA^3", "K", "eV/K", "1", "eV_IP"]


def test_latex():
    assert Unit.parse("wt%/s^(1/2)").latex() == r"\mathrm{wt\%}\,\mathrm{s}^{-1/2}"
