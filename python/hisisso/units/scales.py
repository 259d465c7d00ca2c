"""The symbols whose size is known, and conversions between units made of them.

Words that this field uses for several things are left out, and so stay units of their own: A, C,
F, G, H, M, T, a, at, d, e, t and ppm among them.
"""

from collections.abc import Iterable
from functools import cache, lru_cache

from . import grammar
from .unit import Unit

_PREFIXES = {
    "f": "femto",
    "p": "pico",
    "n": "nano",
    "μ": "micro",
    "u": "micro",
    "m": "milli",
    "c": "centi",
    "d": "deci",
    "h": "hecto",
    "k": "kilo",
    "M": "mega",
    "G": "giga",
    "T": "tera",
}
_ENERGY, _PRESSURE = "kg m^2/s^2", "kg/(m s^2)"
# SI units, and in them: spellings, their size by its name in scipy.constants, and their prefixes.
# A particle is a pure number, so that kJ/mol, eV/atom and eV all convert.
_KINDS: dict[str, list[tuple[str, str | int, str]]] = {
    "1": [
        ("atom atoms molecule particle rad", 1, ""),
        ("mol", "Avogadro", "nμumk"),
        ("mole", "Avogadro", ""),
        ("% percent", "centi", ""),
        ("10", "deka", ""),
        ("° deg degree degrees", "degree", ""),
    ],
    "m": [
        ("m", 1, "fpnμmcdk"),
        ("AA", "angstrom", ""),
        ("bohr", "Bohr radius", ""),
        ("micron", "micron", ""),
        ("inch", "inch", ""),
        ("ft", "foot", ""),
    ],
    "m^3": [("L", "liter", "nμumd"), ("l", "liter", "μum")],
    "kg": [
        ("g", "gram", "nμumk"),
        ("u amu", "atomic_mass", ""),
        ("Da", "atomic_mass", "k"),
        ("lb", "pound", ""),
    ],
    "s": [
        ("s", 1, "fpnμum"),
        ("sec second seconds", 1, ""),
        ("min minute minutes", "minute", ""),
        ("h hr hour hours", "hour", ""),
        ("day days", "day", ""),
    ],
    "1/s": [("Hz", 1, "kMGT")],
    "K": [("K", 1, "m"), ("kelvin Kelvin °C", 1, ""), ("°F °R", "degree_Fahrenheit", "")],
    _ENERGY: [
        ("J", 1, "pnμumkMG"),
        ("eV", "eV", "μumkMG"),
        ("cal", "calorie", "k"),
        ("erg", "erg", ""),
        ("Ha", "Hartree energy", "m"),
        ("Ry", "Rydberg constant times hc in J", "m"),
    ],
    _PRESSURE: [
        ("Pa", 1, "mhkMGT"),
        ("bar", "bar", "mkM"),
        ("atm", "atm", ""),
        ("Torr torr", "torr", "m"),
        ("mmHg", "mmHg", ""),
        ("psi", "psi", "k"),
    ],
    "kg m/s^2": [("N", 1, "nμumkM"), ("dyn", "dyne", "")],
    "kg m^2/s^3": [("W", 1, "nμumkM")],
    "ampere": [("ampere", 1, ""), ("mA", "milli", ""), ("μA uA", "micro", ""), ("nA", "nano", "")],
    "kg m^2/(s^3 ampere)": [("V", 1, "μumkM")],
    "kg m^2/(s^3 ampere^2)": [("Ω ohm Ohm", 1, "μumkM")],
    "s^3 ampere^2/(kg m^2)": [("S", 1, "μumkM")],
}
_SYMBOLS = {
    prefix + word: (_PREFIXES.get(prefix, 1), size, bases)
    for bases, rows in _KINDS.items()
    for words, size, prefixes in rows
    for word in words.split()
    for prefix in ("", *prefixes)
}
_UNCONVERTED = {"wt%", "at%", "mol%", "vol%", "ppm", "ppb", "a.u.", "f.u.", "HV", "rpm", "μB"}
# Which units convert does not depend on their sizes, which take a slow import.
_UNSIZED = {symbol: (1.0, bases, 0.0) for symbol, (_, _, bases) in _SYMBOLS.items()}
_ABSOLUTE = {Unit.parse("°C"): Unit.parse("K"), Unit.parse("°F"): Unit.parse("°R")}


@cache
def scales() -> grammar.Scales:
    """Every known symbol, in the form that `grammar` takes."""
    from scipy import constants

    def value(name: str | int) -> float:
        if isinstance(name, int):
            return name
        return float(constants.value(name) if " " in name else getattr(constants, name))

    zeros = {
        "°C": constants.zero_Celsius,
        "°F": round(float(constants.convert_temperature(0, "F", "R")), 10),
    }
    return {
        symbol: (value(prefix) * value(size), bases, zeros.get(symbol, 0.0))
        for symbol, (prefix, size, bases) in _SYMBOLS.items()
    }


def is_known(unit: Unit) -> bool:
    """Whether all of a unit's symbols are commonly units, and nothing else."""
    return all(symbol in _SYMBOLS or symbol in _UNCONVERTED for symbol, _ in unit.exponents)


@lru_cache(maxsize=4096)
def dimension(unit: Unit) -> Unit:
    """What all units that convert into this one share."""
    return Unit(grammar.in_si(unit.exponents, _UNSIZED)[1])


def conversion(given: Unit, wanted: Unit, name: str = "") -> tuple[float, float] | None:
    """(a, b) such that a*x + b is the column `name` in the `wanted` unit; None if there is none."""
    if given == wanted:
        return 1.0, 0.0
    return grammar.step(given.exponents, wanted.exponents, name, scales())


def absolute(unit: Unit) -> Unit:
    """The unit of a difference: K for °C, and most units themselves."""
    return _ABSOLUTE.get(unit, unit)


def coherent(units: Iterable[Unit]) -> dict[Unit, Unit]:
    """For each unit, the one to convert it to, so that products which convert become equal.

    A unit that can be made from earlier ones becomes that product: after AA and eV, nm becomes AA
    and GPa becomes eV/AA^3. Any other stays.
    """
    pivots: list[tuple[Unit, Unit]] = []
    chosen = {}
    for unit in dict.fromkeys(units):
        # Gaussian elimination of the dimension, with the same steps applied to the unit.
        rest, left = dimension(unit), unit
        for pivot, its_unit in pivots:
            symbol, exponent = pivot.exponents[0]
            times = dict(rest.exponents).get(symbol, 0) / exponent
            rest, left = rest / pivot**times, left / its_unit**times
        chosen[unit] = unit / left if rest.dimensionless else unit
        if not rest.dimensionless:
            pivots.append((rest, left))
    return chosen
