"""The study's data, the size of its searches, and the estimators under study."""

import math
from dataclasses import dataclass
from importlib.util import find_spec

from studies import Output

import hisisso as hs
from hisisso.datasets import Dataset

SLACK = "kappa_Slack (W/(m K))"


@dataclass(frozen=True)
class Size:
    """The folds and seeds, and what each kind of estimator changes from its defaults."""

    folds: int
    seeds: int
    auto: dict
    genetic: dict
    sisso: dict
    forest: dict
    mlp: dict


FULL = Size(10, 5, auto={}, genetic={}, sisso={}, forest={}, mlp={})
QUICK = Size(
    2,
    1,
    auto={"effort": 0.02},
    genetic={"population_size": 200, "generations": 20},
    sisso={"rung": 1},
    forest={"n_estimators": 10},
    mlp={"epochs": 1},
)


@dataclass(frozen=True)
class Study(Output):
    data: Dataset
    size: Size

    @property
    def table(self):
        """The features, the space group and Slack's prediction. Each method names what it uses."""
        return self.data.features.join(self.data.extras[[SLACK, "space group"]])

    @property
    def kappa(self):
        return self.data.targets.iloc[:, 0]

    def save_summary(self, name, table):
        """A table that is also written as Markdown, for the manual."""
        self.save_table(name, table)
        shown = table.reset_index()
        rows = [shown.columns, ["---"] * shown.shape[1], *shown.map(cell).to_numpy()]
        text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        (self.folder / f"{name}.md").write_text(text, encoding="utf-8")

    def methods(self):
        size = self.size
        varying = list(self.data.features.columns.drop("T (K)"))
        genetic = {"features": varying, **size.genetic}
        tabular = [*varying, "space group"]
        network = {"MLP": hs.baselines.MLP(features=tabular, **size.mlp)}
        return {
            "GP1": hs.GeneticRegressor.preset("gp1", **genetic),
            "GP2": hs.GeneticRegressor.preset("gp2", **genetic),
            "GP default": hs.GeneticRegressor(**genetic),
            **(network if find_spec("torch") else {}),
            "forest": hs.baselines.RandomForest(features=tabular, **size.forest),
            "Slack": hs.FormulaRegressor("kappa_Slack"),
            "Debye-Callaway": hs.baselines.debye_callaway(),
            "SISSO": hs.SISSORegressor(features=varying, **size.sisso),
            "SISSO power law": hs.SISSORegressor(rung=0, link="log", features=varying),
            "Auto": hs.AutoRegressor(features=varying, **size.auto),
            "Auto from Slack": hs.AutoRegressor(
                start=hs.baselines.slack(), features=list(self.data.features), **size.auto
            ),
        }


def cell(value):
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    return f"{value:.3f}" if abs(value) < 1e5 else f"{value:.1e}"
