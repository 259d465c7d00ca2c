"""Fortran SISSO's SISSO.in, versions 3.0 to 3.5, as an estimator."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from .. import sisso
from ..errors import InputError
from ..tables.text import read_lines
from .fortran_data import PLACEHOLDER, read_data, read_units
from .job import ImportedJob
from .keywords import MAX_SETTINGS_BYTES, Keywords

_OLDER_KEYS = {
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
_LASSO_KEYS = (
    "max_iter",
    "tole",
    "nlambda",
    "dens",
    "minrmse",
    "warm_start",
    "elastic",
    "weighted",
)
KEYS = {
    *_OLDER_KEYS.values(),
    *("ptype", "nsample", "task_weighting", "scmt", "desc_dim", "restart", "fstore", "nsf"),
    *("rung", "fit_intercept", "metric", "isconvex", "nl1l0", "L1L0_size4L0"),
    *(f"{prefix}{key}" for prefix in ("L1para.", "L1_") for key in _LASSO_KEYS),
}
OPERATORS = {
    "(+)": "add",
    "(-)": "sub",
    "(*)": "mul",
    "(/)": "div",
    "(|-|)": "abs_diff",
    "(exp)": "exp",
    "(exp-)": "neg_exp",
    "(^-1)": "inv",
    "(^2)": "square",
    "(^3)": "cube",
    "(^6)": "sixth",
    "(sqrt)": "sqrt",
    "(cbrt)": "cbrt",
    "(log)": "log",
    "(sin)": "sin",
    "(cos)": "cos",
    "(scd)": "cauchy",
}
_CLASSIFIES = {"1": False, "2": True, "quanti": False, "quali": True}
_WEIGHTINGS: dict[str, Literal["equal", "rows"]] = {"1": "equal", "2": "rows"}
_METRICS: dict[str, Literal["rmse", "max_error"]] = {
    "RMSE": "rmse",
    "MaxAE": "max_error",
    "LS_RMSE": "rmse",
    "LS_MaxAE": "max_error",
}


def read_fortran_job(path: Path, overrides: Mapping[str, object]) -> ImportedJob:
    """Read SISSO.in, with the train.dat, predict.dat and feature_units beside it."""
    settings = _read_settings(path, overrides)
    settings.warn_of_unknown(KEYS)
    classify = settings.choice("ptype", _CLASSIFIES, "1")
    _check_offered(settings, classify)
    parameters = _search_parameters(settings, classify)
    data = read_data(settings, classify)
    units, unit_files = read_units(settings, data.features)
    kind = sisso.SISSOClassifier if classify else sisso.SISSORegressor
    estimator = kind(**parameters, features=data.features, units=units, task=data.task)
    return ImportedJob(estimator, *data.train, *data.test, inputs=(path, *data.files, *unit_files))


def _read_settings(path: Path, overrides: Mapping[str, object]) -> Keywords:
    lines = (line.partition("!")[0] for line in read_lines(path, limit=MAX_SETTINGS_BYTES))
    pairs = [line.split("=", 1) for line in lines if "=" in line]
    if not pairs:
        raise InputError(f"{path} has no line of the form key=value, so it is no SISSO.in.")
    pairs += [[key, str(value)] for key, value in overrides.items()]
    values, spellings = {}, {}
    for written, value in pairs:
        key = _OLDER_KEYS.get(written.strip(), written.strip())
        values[key], spellings[key] = value.strip().rstrip(",;"), written.strip()
    return Keywords(path, values, spellings)


def _check_offered(settings: Keywords, classify: bool) -> None:
    for key in ("nsample", "isconvex") if classify else ("nsample",):
        if PLACEHOLDER.search(settings.text(key, "")):
            raise settings.error(key, "is an unfilled template. Put in your own numbers.")
    if settings.choice("method_so", {"L0": False, "L1L0": True}, "L0"):
        raise settings.unsupported(
            "method_so", "LASSO screening", "Use 'L0', the exhaustive search."
        )
    if classify and "0" in re.findall(r"\d+", settings.text("isconvex", "")):
        raise settings.unsupported("isconvex", "a class without a hull", "Set each entry to 1.")
    if not classify and settings.flag("scmt", False) and settings.whole("ntask", 1) > 1:
        raise settings.unsupported("scmt", "signs shared by the tasks", "Set it to .false.")
    if settings.flag("restart", False):
        settings.warn("restart is ignored, and the search starts from the beginning.")


def _search_parameters(settings: Keywords, classify: bool) -> dict[str, Any]:
    dimension = settings.whole("desc_dim", 2)
    rung, max_complexity = _depth(settings)
    operators = _operators(settings, rung)
    own = (
        {"margin": settings.real("bwidth", 0.001)}
        if classify
        else {"fit_intercept": settings.flag("fit_intercept", True)}
    )
    return own | {
        "dimension": dimension,
        "rung": rung if operators else 0,
        "max_complexity": max_complexity,
        "operators": operators or None,
        "n_select": _subspace_sizes(settings, dimension),
        "n_residuals": 1,
        "search": "classic",
        "ranking": _ranking(settings, classify),
        "rules": sisso.Rules(
            functions_take_units=True,
            ban_nesting=True,
            positive_roots=True,
            min_magnitude=settings.real("fmax_min", 1e-3),
            max_magnitude=settings.real("fmax_max", 1e5),
            build_on_out_of_bounds=True,
        ),
    }


def _ranking(settings: Keywords, classify: bool) -> sisso.Ranking:
    count = settings.whole("nmodel", 100)
    if classify:
        return sisso.Ranking(count)
    weighting = settings.choice("task_weighting", _WEIGHTINGS, "1")
    return sisso.Ranking(count, settings.choice("metric", _METRICS, "RMSE"), weighting)


def _depth(settings: Keywords) -> tuple[int, int | None]:
    """The rung, and the cap on operators if it is below what that rung allows anyway."""
    if "rung" in settings and settings.spellings.get("fcomplexity") != "fcomplexity":
        rung = settings.whole("rung", minimum=0)
        cap = settings.whole("fcomplexity", minimum=0) if "fcomplexity" in settings else None
    else:
        cap = settings.whole("fcomplexity", 3, minimum=0)
        rung = cap.bit_length()
        if "rung" in settings:
            settings.warn(f"rung is ignored, as Fortran does beside fcomplexity; it is {rung}.")
    return rung, cap if cap is not None and (cap + 1).bit_length() <= rung else None


def _operators(settings: Keywords, rung: int) -> list[str] | list[list[str]]:
    """One set of operators, or one for each rung."""
    sets = [
        settings.operators("ops", re.findall(r"\([^()]*\)|[^\s()'\"]+", part), OPERATORS)
        for part in settings.text("ops", "").split(",")
    ]
    if len(sets) == 1:
        if rung and not sets[0]:
            settings.warn("ops names no operator, so only the features themselves are searched.")
        return sets[0]
    if len(sets) < rung:
        raise settings.error(
            "ops", f"has {len(sets)} sets of operators, but there are {rung} rungs."
        )
    return sets[:rung]


def _subspace_sizes(settings: Keywords, dimension: int) -> int | list[int]:
    sizes = [
        settings.to_whole("nf_sis", size) for size in settings.text("nf_sis", "50000").split(",")
    ]
    if 1 < len(sizes) < dimension:
        raise settings.error("nf_sis", f"has {len(sizes)} sizes, but desc_dim is {dimension}.")
    return sizes[0] if len(sizes) == 1 else sizes[:dimension]
