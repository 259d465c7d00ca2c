"""Reading one chemical formula. Exported Python modules hold a copy of this code."""

import re
import unicodedata

_HYDRATE = re.compile(r"[·•∙⋅*]")
# In CuSO4.5H2O the point is a hydrate's, and in K0.5H2O a decimal one.
_TYPED_HYDRATE = re.compile(r"(?<![^\d]0)\.(?=(\d+(\.\d+)?)?H2O$)")
_MULTIPLE = re.compile(r"(\d+\.?\d*)?(.*)", re.DOTALL)
_FRACTION = re.compile(r"(?<![\d.])(\d+)[/⁄]([1-9]\d*)")
_PLAIN = re.compile(r"[A-Z][A-Za-z\d. ()]*")


def shares_of(text: str) -> dict[str, float]:
    """Each element's share of the atoms. Raises ValueError for what is no formula."""
    from pymatgen.core import Composition

    plain = _PLAIN.fullmatch(text) and not text.endswith("H2O")
    amounts = Composition(text if plain else _spelled_out(text), strict=True).get_el_amt_dict()
    if not 0 < (total := sum(amounts.values())) < float("inf"):
        raise ValueError("it has no atoms")
    return {symbol: amounts[symbol] / total for symbol in sorted(amounts)}


def _spelled_out(text: str) -> str:
    """Subscripts, fractions, decimal commas and hydrates, as pymatgen takes them."""
    text = re.sub(r"\s", "", unicodedata.normalize("NFKC", text))
    text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    text = _FRACTION.sub(lambda found: f"{int(found[1]) / int(found[2]):.15f}", text)
    parts = _HYDRATE.split(text if _HYDRATE.search(text) else _TYPED_HYDRATE.sub("·", text, 1))
    pairs = [found.groups("") for found in map(_MULTIPLE.fullmatch, parts) if found]
    if not all(body for _, body in pairs):
        raise ValueError("a part has no element")
    return "".join(f"({body}){multiple}" for multiple, body in pairs)
