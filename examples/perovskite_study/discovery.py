"""Models of B0 from all 504 materials: a power law, the key parameters, and new soft materials."""

import pandas as pd

import hisisso as hs
from hisisso import candidates, plots

from . import methods
from .study import B0

# The paper's soft double perovskites A2BB'O6, and their bulk moduli by DFT in eV/AA^3.
SOFT = {
    ("Cs", "Zn", "Bi"): 0.45,
    ("Cs", "Cd", "Bi"): 0.45,
    ("Cs", "Cd", "Pb"): 0.46,
    ("Cs", "Zn", "Pb"): 0.45,
    ("Cs", "Zn", "Cd"): 0.46,
    ("Rb", "Zn", "Bi"): 0.60,
    ("Rb", "Cd", "Bi"): 0.41,
}


def power_law(study):
    """A power law for B0, with three factors like the paper's"""
    y = study.data.targets[B0]
    law = methods.power_law(study, dimension=3).fit(study.table, y)
    print(law.model_)
    study.save_model("B0_power_law", law.model_)
    study.save_figure("B0_power_law_map", plots.descriptor_map(law, study.table, y))


def screening(study):
    """Single and double perovskites, ranked from the softest"""
    X, y = study.table, study.data.targets[B0]
    sites = candidates.site_tables(study.data.features, study.data.extras)
    new = candidates.build(["ABO3", "A2BB'O6"], sites)

    ensemble = hs.EnsembleRegressor(methods.transfer(study), study.size.members)
    ensemble.fit(X, y, candidates=new)
    refined = methods.transfer(study, "refined").fit(X, y, candidates=new)
    rankings = {
        "formula": candidates.rank(ensemble.model_, new, training=X),
        "ensemble": candidates.rank(ensemble, new),
        "refined": candidates.rank(refined, new, training=X),
    }
    for name, ranking in rankings.items():
        study.save_table(f"candidates_{name}", ranking, show=False)
        print(f"{name}: {ranking['outside'].sum():,} of {len(new):,} are outside the domain")
    study.save_table("soft_perovskites", _beside_dft(rankings))
    study.save_model("B0_transfer", ensemble.model_)

    genes = hs.key_parameters(ensemble, X)
    study.save_table("B0_key_parameters", genes)
    study.save_figure("B0_key_parameters", plots.key_parameters(genes))


def _beside_dft(rankings):
    listed = rankings["formula"].index
    spellings = [(f"{a}2{b}{c}O6", f"{a}2{c}{b}O6") for a, b, c in SOFT]
    ours = [first if first in listed else second for first, second in spellings]
    table = pd.DataFrame({"DFT": SOFT.values()}, pd.Index(ours, name="material"))
    for name, ranking in rankings.items():
        shown = ranking.drop(columns=["why_outside", "undefined"])
        table = table.join(shown.rename(columns=lambda h: h.split()[0]).add_prefix(f"{name} "))
    return table
