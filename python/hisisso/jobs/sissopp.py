"""SISSO++'s sisso.json and its table, as an estimator."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import sisso
from ..errors import InputError
from ..tables import Columns, Reading, open_table
from ..tables.text import read_lines
from .job import ImportedJob
from .keywords import MAX_SETTINGS_BYTES, Keywords

KEYS = {
    *("data_file", "data_file_relative_to_json", "property_key", "task_key", "calc_type"),
    *("opset", "param_opset", "desc_dim", "n_sis_select", "max_rung", "max_leaves", "n_residual"),
    *("n_models_store", "n_rung_store", "n_rung_generate", "min_abs_feat_val", "max_abs_feat_val"),
    *("leave_out_inds", "leave_out_frac", "fix_intercept", "max_feat_cross_correlation"),
    *("nlopt_seed", "global_param_opt", "reparam_residual", "max_param_depth"),
    *("project_type", "loss_type"),
}
_SAME_NAMES = ("add", "sub", "abs_diff", "div", "inv", "abs", "exp", "neg_exp", "log", "sin", "cos")
OPERATORS = {name: name for name in (*_SAME_NAMES, "sqrt", "cbrt")} | {
    "mult": "mul",
    "sq": "square",
    "cb": "cube",
    "six_pow": "sixth",
}
_OWN_KEYS = {
    "rung or max_complexity": "max_rung",
    "n_select": "n_sis_select",
    "dimension": "desc_dim",
    "max_correlation": "max_feat_cross_correlation",
}
_KINDS = {kind: kind for kind in ("regression", "log_regression", "classification")}
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def read_sissopp_job(path: Path, overrides: Mapping[str, object]) -> ImportedJob:
    """Read sisso.json and the table that it names."""
    settings = Keywords(path, _read_json(path) | dict(overrides))
    settings.warn_of_unknown(KEYS)
    kind = settings.choice("calc_type", _KINDS, "regression")
    _check_offered(settings, kind)
    parameters = _search_parameters(settings, kind)
    data_file = path.parent / settings.text("data_file", "data.csv")
    if not data_file.is_file():
        raise settings.error("data_file", f"leads to {data_file}, which is not a file.")
    table = open_table(data_file, Reading(keep_rows=True), label=True)
    target, task = _roles(settings, table, kind == "classification")
    X, y = table.frame.drop(columns=target), table.frame[target]
    out = _left_out(settings, len(X))
    X_test, y_test = (X[out], y[out]) if out.any() else (None, None)
    make = sisso.SISSOClassifier if kind == "classification" else sisso.SISSORegressor
    estimator = make(**parameters, features=[header for header in X if header != task], task=task)
    return ImportedJob(estimator, X[~out], y[~out], X_test, y_test, (path, data_file), _OWN_KEYS)


def _read_json(path: Path) -> dict[str, Any]:
    text = "\n".join(read_lines(path, limit=MAX_SETTINGS_BYTES))
    # A comment leaves its line breaks behind, so that an error's line number stays true.
    plain = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        values = json.loads(plain)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold one JSON object of settings.")
    return values


def _items(settings: Keywords, key: str) -> list[Any]:
    """A JSON list, or the words of a text such as an override typed on the command line."""
    value = settings.get(key, [])
    if isinstance(value, str):
        return re.findall(r"[^\s,\[\]\"']+", value)
    if not isinstance(value, list | tuple):
        raise settings.error(key, "must be a list.")
    return list(value)


def _check_offered(settings: Keywords, kind: str) -> None:
    if _items(settings, "param_opset") and kind == "classification":
        what = "parametric operators in a classification"
        raise settings.unsupported("param_opset", what, "Leave it empty.")
    for key in ("project_type", "loss_type"):
        if settings.text(key, "") not in ("", kind):
            raise settings.unsupported(key, f"another score than that of {kind}", "Remove it.")


def _search_parameters(settings: Keywords, kind: str) -> dict[str, Any]:
    residuals = settings.whole("n_residual", 1)
    tuned = settings.operators("param_opset", _items(settings, "param_opset"), OPERATORS)
    plain = settings.operators("opset", _items(settings, "opset") or OPERATORS, OPERATORS)
    regression = {
        "tuned_operators": tuned or None,
        "link": "log" if kind == "log_regression" else "identity",
        "fit_intercept": not settings.flag("fix_intercept", False),
    }
    classify = kind == "classification"
    ranking = sisso.Ranking(
        n_models=settings.whole("n_models_store", residuals),
        max_correlation=min(settings.real("max_feat_cross_correlation", 1), 1),
    )
    return ({} if classify else regression) | {
        "dimension": settings.whole("desc_dim"),
        "rung": settings.whole("max_rung", minimum=0),
        "operators": list(dict.fromkeys(plain + tuned)),
        "n_select": settings.whole("n_sis_select"),
        "n_residuals": residuals,
        "search": "classic",
        "ranking": ranking if classify else replace(ranking, task_score="mean"),
        "rules": sisso.Rules(
            min_magnitude=settings.real("min_abs_feat_val", 1e-50),
            max_magnitude=settings.real("max_abs_feat_val", 1e50),
            build_on_out_of_bounds=False,
            convert_units=False,
            ban_self_products=True,
            max_leaves=settings.whole("max_leaves", 0, minimum=0) or None,
        ),
    }


def _roles(settings: Keywords, table: Columns, classify: bool) -> tuple[str, str | None]:
    """The headers of the target and the task. Every other column is a feature, so is checked."""
    target = table.header(settings.text("property_key", "prop"))
    name = settings.text("task_key", "task")
    task = table.header(name) if name in table else None
    if task is None and name and "task_key" in settings:
        settings.warn(f"{table.source} has no column {name!r} (task_key), so there is one task.")
    labels = [header for header in (task, target if classify else None) if header]
    for header in labels:
        table.codes(header)
    table.numbers(table.frame.columns.drop(labels))
    return target, task


def _left_out(settings: Keywords, rows: int) -> np.ndarray:
    key = "leave_out_inds"
    chosen = [settings.to_whole(key, item, minimum=0) for item in _items(settings, key)]
    if chosen and max(chosen) >= rows:
        raise settings.error(key, f"has {max(chosen)}, but the {rows} rows count from 0.")
    if not chosen and (fraction := settings.real("leave_out_frac", 0.0)):
        if fraction >= 1:
            raise settings.error("leave_out_frac", "must be less than 1.")
        chosen = np.random.default_rng(0).permutation(rows)[: round(fraction * rows)].tolist()
        settings.warn(f"leave_out_frac leaves out {len(chosen)} rows, the same ones in every run.")
    return np.isin(np.arange(rows), chosen)
