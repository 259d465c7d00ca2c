"""The estimators under study. The paper's use the classic search; "refined" is our default."""

import hisisso as hs


def sisso(study, rung, search="classic", also=(), **settings):
    """A search on the atomic features, and on the calculated properties named in `also`."""
    n_select = study.size.n_select if search == "classic" else "auto"
    settings = {"dimension": study.size.dimension, "n_select": n_select, **settings}
    features = [*study.data.features, *also]
    return hs.SISSORegressor(rung=rung, search=search, features=features, **settings)


def auto(study):
    return hs.AutoRegressor(study.size.effort, features=list(study.data.features))


def two_stages(study, search="classic"):
    return hs.HierarchicalRegressor(sisso(study, 1, search), n_stages=2)


def transfer(study, search="classic"):
    """B0 at rung 2, offered the hierarchical models of a0 and, if there are energies, of E0."""
    transfers = [hs.Transfer("a0", two_stages(study, search), powers=[-3.5])]
    if study.energy:
        transfers.append(hs.Transfer("E0", two_stages(study, search)))
    return hs.HierarchicalRegressor(sisso(study, 2, search), n_stages=1, transfers=transfers)


def power_law(study, **settings):
    """B0 as a product of powers of sums and differences, offered the rung-2 models."""
    columns = ["a0", "E0"] if study.energy else ["a0"]
    transfers = [hs.Transfer(column, sisso(study, 2)) for column in columns]
    law = sisso(study, 1, operators="add sub", link="log", **settings)
    return hs.HierarchicalRegressor(law, n_stages=1, transfers=transfers)


def for_lattice_constant(study):
    return {
        "rung 1": sisso(study, 1),
        "rung 2": sisso(study, 2),
        "two stages": two_stages(study),
        "rung 2, refined": sisso(study, 2, "refined"),
        "two stages, refined": two_stages(study, "refined"),
        "auto": auto(study),
    }


def for_bulk_modulus(study):
    methods = {
        "Verma-Kumar": hs.baselines.verma_kumar(),
        "atomic": sisso(study, 2),
        "DFT a0": sisso(study, 2, also=["a0", "a0_power"]),
    }
    if study.energy and study.data.targets[study.energy].notna().all():
        methods["DFT a0, E0"] = sisso(study, 2, also=["a0", "a0_power", "E0"])
    return methods | {
        "transfer": transfer(study),
        "power law": power_law(study),
        "atomic, refined": sisso(study, 2, "refined"),
        "transfer, refined": transfer(study, "refined"),
        "atomic, auto": auto(study),
    }
