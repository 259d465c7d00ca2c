"""Errors on random folds and on held-out ranges of the target; those of the printed formulas."""

import re

import pandas as pd

import hisisso as hs
from hisisso import plots
from hisisso.validation import ExtrapolationSplit, compare

from . import paper
from .study import cell

HEADINGS = {
    "train_rmse": "training RMSE",
    "test_rmse": "test RMSE",
    "test_mae": "test MAE",
    "train_r2": "training R²",
    "test_r2": "test R²",
}


def random_folds(study):
    """Shuffled folds, with the scores pooled (the paper's Table 3)"""
    results = _compare(study, "folds", study.size.folds)
    medians = results.folds["test_rmse"].groupby("estimator").median()
    table = _beside_paper("folds", results).assign(**{"median RMSE of a fold": medians})
    study.save_summary("folds", table.drop(columns=HEADINGS["train_r2"]))


def extrapolation(study):
    """A fifth of the rows, sorted by conductivity, held out (Tables 4 to 7)"""
    for part in ("bottom", "middle", "top", "ends"):
        print(f"\nTested on the {part}:")
        results = _compare(study, part, ExtrapolationSplit(part))
        study.save_summary(part, _beside_paper(part, results))


def _compare(study, name, cv):
    results = compare(study.methods(), study.table, study.kappa, cv=cv)
    study.save_table(f"{name}_fits", results.folds.drop(columns="model"), show=False)
    study.save_figure(f"{name}_parity", plots.parity(results, log=True))
    return results


def _beside_paper(name, results):
    ours, printed = results.summary.rename_axis("method"), paper.SCORES[name]
    table = ours[[]].copy()
    for score, heading in HEADINGS.items():
        table[heading] = ours[score]
        if score in printed:
            table[f"printed {heading}"] = printed[score]
    if ours["undefined"].any():
        table["undefined"] = ours["undefined"]
        table["RMSE of the rest"] = ours["test_rmse_defined"]
    return table


def printed_formulas(study):
    """The paper's formulas on its data, as printed and with some columns renamed"""
    tables, appendix = {}, {}
    for (part, method), formula in paper.FORMULAS.items():
        printed = paper.SCORES[part].loc[method]
        scores = ["test_rmse"] if part == "folds" else ["train_rmse", "test_rmse"]
        cv = 2 if part == "folds" else ExtrapolationSplit(part)
        tables[f"{method}, {part}"] = _scored(study, formula, cv, printed[scores])
    for name, (formula, mae, r2) in paper.APPENDIX.items():
        appendix[name] = _scored(study, formula, 2, pd.Series({"test_mae": mae, "test_r2": r2}))
    for name, rows in {"printed_formulas": tables, "printed_appendix": appendix}.items():
        study.save_summary(name, pd.DataFrame(rows).T.rename_axis("source"))


def _scored(study, formula, cv, printed):
    """Nothing is fitted, so scores pooled over folds are those of all rows."""
    renamed = re.sub(r"\w+", lambda name: formula.renamed.get(name[0], name[0]), formula.text)
    readings = [hs.FormulaRegressor(text) for text in (formula.text, renamed)]
    measured = compare(readings, study.table, study.kappa, cv=cv).summary[printed.index]
    plain, shifted = (_joined(scores) for scores in measured.to_numpy())
    return {
        "formula": f"`{formula.text}`",
        "printed": _joined(printed),
        "measured": plain,
        "renaming": ", ".join(map(" → ".join, formula.renamed.items())),
        "renamed": shifted if formula.renamed else "",
    }


def _joined(scores):
    return " / ".join(map(cell, scores))
