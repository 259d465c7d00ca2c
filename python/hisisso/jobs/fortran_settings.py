"""The keys of a SISSO.in, read as Fortran reads them, with the defaults of the file's version."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, abridged
from ..tables.text import read_lines
from .keywords import MAX_SETTINGS_BYTES, Keywords

# Each older key, and the one that 3.5 has for it.
_RENAMED = {
    "nprop": "ntask",
    "opset": "ops",
    "maxcomplexity": "fcomplexity",
    "dimclass": "funit",
    "maxfval_lb": "fmax_min",
    "maxfval_ub": "fmax_max",
    "subs_sis": "nf_sis",
    "method": "method_so",
    "nmodels": "nmodel",
    "nm_output": "nmodel",
    "width": "bwidth",
}
_LISTS = ("nsample", "isconvex", "funit", "ops", "nf_sis")
_LASSO = "max_iter tole nlambda dens minrmse warm_start elastic weighted"
_ALWAYS = "ptype ntask nsample task_weighting desc_dim restart nsf fit_intercept metric isconvex"
_UP_TO_3_1 = "opset dimclass maxfval_lb maxfval_ub subs_sis method nm_output width L1L0_size4L0"
_SINCE_3_2 = "ops funit fmax_min fmax_max nf_sis method_so bwidth fcomplexity scmt"
_UP_TO_3_3 = "nvf vfsize vf2sf " + " ".join(f"L1_{key}" for key in _LASSO.split())
_FROM_3_1_TO_3_3 = "ffdecorr decorr_theta decorr_delta decorr_alpha nreaction"


class Version(NamedTuple):
    """Its keys beyond those that all have, and its defaults where they are not those of 3.5."""

    name: str
    keys: str
    defaults: dict[str, str]


DEFAULTS = {
    "ptype": "1",
    "ntask": "1",
    "task_weighting": "1",
    "desc_dim": "2",
    "nsf": "5",
    "ops": "",
    "fcomplexity": "3",
    "fmax_min": "1e-3",
    "fmax_max": "1e5",
    "nf_sis": "50000",
    "nmodel": "100",
    "bwidth": "0.001",
}
_SMALL = {"desc_dim": "1", "nsf": "1", "nf_sis": "20"}
# The newest first, which wins where a file fits several.
_VERSIONS = (
    Version(
        "3.5",
        f"{_SINCE_3_2} fstore nmodel " + " ".join(f"L1para.{key}" for key in _LASSO.split()),
        {},
    ),
    Version("3.2 or 3.3", f"{_SINCE_3_2} {_UP_TO_3_3} {_FROM_3_1_TO_3_3} nmodels nl1l0", _SMALL),
    Version(
        "3.1",
        f"{_UP_TO_3_1} {_UP_TO_3_3} {_FROM_3_1_TO_3_3} fcomplexity scmt",
        _SMALL | {"ops": "(+)(-)(*)(/)", "funit": "(1:1)"},
    ),
    Version(
        "3.0",
        f"{_UP_TO_3_1} {_UP_TO_3_3} rung maxcomplexity npf_must nprop",
        _SMALL
        | {"nf_sis": "1", "rung": "1", "fcomplexity": "10", "fmax_min": "1e-8", "bwidth": "1e-6"},
    ),
)
KEYS = {*_ALWAYS.split(), *(key for version in _VERSIONS for key in version.keys.split())}


def read_settings(path: Path, overrides: Mapping[str, object]) -> Keywords:
    """The file's values under the keys of 3.5, and a warning for whatever is ignored."""
    lines = (line.partition("!")[0] for line in read_lines(path, limit=MAX_SETTINGS_BYTES))
    pairs = [(key.strip(), text) for key, sign, text in (s.partition("=") for s in lines) if sign]
    if not pairs:
        raise InputError(f"{path} has no line of the form key=value, so it is no SISSO.in.")
    written = {key for key, _ in pairs}
    version = max(_VERSIONS, key=lambda each: len(written & set(each.keys.split())))
    spellings = {_RENAMED[key]: key for key in version.keys.split() if key in _RENAMED}
    values, rests = {}, {}
    for spelling, text in [*pairs, *((key, str(value)) for key, value in overrides.items())]:
        key = _RENAMED.get(spelling, spelling)
        spellings[key], (values[key], rests[key]) = spelling, _split_value(key, text)
    settings = Keywords(path, values, spellings, DEFAULTS | version.defaults)
    settings.warn_of_unknown(KEYS)
    for key in (key for key, rest in rests.items() if rest and key in KEYS):
        settings.warn(
            f"{settings.quoted(key)} is followed by {rests[key][:80]!r}, which is ignored."
        )
    _warn_of_defaults(settings, version)
    return settings


def _split_value(key: str, text: str) -> tuple[str, str]:
    """A value, and the text after it. Fortran reads as many items as it needs, and no further."""
    text = text.strip()
    end = re.search(r"#|;|$" if key in _LISTS else r"[\s,;#]|$", text)
    assert end
    return text[: end.start()].rstrip(" \t,"), text[end.start() :].strip(" \t,;")


def _warn_of_defaults(settings: Keywords, version: Version) -> None:
    unused = "bwidth" if settings.text("ptype") in ("1", "quanti") else ""
    taken = [
        f"{settings.name(key)}={value}"
        for key, value in version.defaults.items()
        if key not in settings and key != unused
    ]
    if taken:
        settings.warn(
            f"its keys are those of version {version.name}, so it gets that one's defaults: "
            f"{abridged(taken)}."
        )
