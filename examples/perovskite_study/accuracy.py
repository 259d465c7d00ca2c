"""Test errors: on random folds, on unseen elements, and against the number of residuals."""

from itertools import product

import pandas as pd
from matplotlib import pyplot

from hisisso import baselines, plots
from hisisso.validation import ExtrapolationSplit, compare

from . import methods
from .study import A0, B0

SCORES = ["test_rmse", "test_mae", "test_median", "test_p95", "test_max", "undefined"]


def lattice_constant(study):
    """The lattice constant a0 (AA), by nested validation"""
    results = _nested(study, "a0", methods.for_lattice_constant(study), study.data.features, A0)
    study.save_figure("a0_dimension", plots.error_by_dimension(results["two stages"]))


def bulk_modulus(study):
    """The bulk modulus B0 (eV/AA^3), by nested validation"""
    results = _nested(study, "B0", methods.for_bulk_modulus(study), study.table, B0)
    study.save_figure("B0_dimension", plots.error_by_dimension(results["power law"]))


def _nested(study, name, estimators, X, target):
    folds = study.size.folds
    results = compare(estimators, X, study.data.targets[target], cv=folds, inner_cv=folds)
    errors = pd.DataFrame({method: each.predictions["error"] for method, each in results.items()})
    study.save_table(f"{name}_scores", results.summary[SCORES].rename_axis("method"))
    study.save_table(f"{name}_folds", results.folds.drop(columns="model"), show=False)
    study.save_table(f"{name}_errors", errors, show=False)
    study.save_figure(f"{name}_violins", plots.error_violins(results))
    study.save_figure(f"{name}_parity", plots.parity(results))
    return results


def unseen_elements(study):
    """Folds that leave out whole elements, at the largest dimension"""
    problems = {
        A0: (methods.for_lattice_constant(study), study.data.features),
        B0: (methods.for_bulk_modulus(study), study.table),
    }
    scores = {}
    for (target, (estimators, X)), site in product(problems.items(), "AB"):
        y, elements = study.data.targets[target], study.data.extras[site]
        results = compare(estimators, X, y, cv=study.size.folds, groups=elements)
        scores[target, site] = results.summary[SCORES]
        study.save_figure(f"{target.split()[0]}_unseen_{site}", plots.error_violins(results))
    study.save_table("unseen_elements", pd.concat(scores, names=["target", "unseen", "method"]))


def extrapolation(study):
    """A fifth of the rows, sorted by the target, held out"""
    estimators = {
        "forest": baselines.RandomForest(),
        "two stages, refined": methods.two_stages(study, "refined"),
        "auto": methods.auto(study),
    }
    scores = {}
    for target, part in product((A0, B0), ("bottom", "middle", "top", "ends")):
        results = compare(
            estimators, study.data.features, study.data.targets[target], cv=ExtrapolationSplit(part)
        )
        scores[target, part] = results.summary["test_rmse"]
    study.save_table("extrapolation", pd.DataFrame(scores).T.rename_axis(["target", "tested on"]))


def residuals(study):
    """The number of residuals against the size of the subspace, for a0 (AA) at rung 2"""
    grid = pd.MultiIndex.from_product(
        [study.size.residuals, study.size.subspaces], names=["n_residuals", "n_select"]
    )
    searches = [methods.sisso(study, 2, n_residuals=r, n_select=n) for r, n in grid]
    results = compare(searches, study.data.features, study.data.targets[A0], cv=study.size.folds)
    scores = results.summary[["train_rmse", "test_rmse"]].set_axis(grid)
    study.save_table("residuals", scores)
    study.save_figure("residuals", _residuals_figure(scores))


def _residuals_figure(scores):
    figure, axes = pyplot.subplots(1, 2, figsize=(8.4, 3.8), sharey=True, layout="constrained")
    for ax, score, title in zip(axes, scores, ["training", "test"], strict=True):
        lines = scores[score].unstack("n_residuals")
        lines.plot(ax=ax, marker="o", title=title, xticks=lines.index, ylabel="RMSE of a0 (Å)")
        ax.set_xlabel("expressions selected per dimension")
        ax.legend(title="residuals")
    return figure
