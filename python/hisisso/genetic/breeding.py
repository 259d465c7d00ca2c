"""The rarely used settings of genetic programming, and those of the published runs."""

from dataclasses import dataclass
from typing import Any, Literal

from .._parameters import flag, one_of, real, whole


@dataclass(frozen=True)
class Breeding:
    """How formulas are varied, judged and culled.

    Parameters
    ----------
    survival : "fronts" or "age_fitness"
        Keep the best Pareto fronts of error and size; or delete the dominated member of random
        pairs, by error, age, size and order of non-linearity, as Loftis et al. did.
    tournament : int
        With "fronts", a parent is the best of this many drawn.
    crossover : float
        The share of children made by subtree crossover. The others are mutants.
    small_edits : float
        The share of mutations that change, insert or delete a node rather than regrow a subtree.
    newcomers : int
        Random formulas added in each generation.
    first_depth : int
        Random formulas are ramped half-and-half from depth 1 to this.
    constant_spread : float
        New constants are Gaussian, with mean 0 and this standard deviation.
    linear_scaling : bool
        Fit an outer scale and offset to every formula.
    tuned : float
        The share of children whose constants are tuned. If it is not zero, those of the front of
        error against size are tuned too.
    guarded : bool
        Charge a formula for a spike on single rows, and for lacking a proof that it is bounded.
    patience : int or None
        Start from a new population after this many generations without progress. The best
        formulas found so far are remembered.
    max_rows : int or None
        Breed on a random sample of this many rows. The results are tuned and scored on all.
    """

    survival: Literal["fronts", "age_fitness"] = "fronts"
    tournament: int = 2
    crossover: float = 0.3
    small_edits: float = 0.85
    newcomers: int = 10
    first_depth: int = 3
    constant_spread: float = 1.0
    linear_scaling: bool = True
    tuned: float = 0.5
    guarded: bool = True
    patience: int | None = 40
    max_rows: int | None = 1024

    def __post_init__(self) -> None:
        one_of("survival", self.survival, ("fronts", "age_fitness"))
        whole("tournament", self.tournament, 1, 1000)
        whole("newcomers", self.newcomers, 0, 1_000_000)
        whole("first_depth", self.first_depth, 1, 12)
        real("constant_spread", self.constant_spread, 0, 1e30)
        for name in ("crossover", "small_edits", "tuned"):
            real(name, getattr(self, name), 0, 1)
        for name in ("linear_scaling", "guarded"):
            flag(name, getattr(self, name))
        for name in ("patience", "max_rows"):
            if getattr(self, name) is not None:
                whole(name, getattr(self, name), 2)


_AS_PUBLISHED = Breeding(
    survival="age_fitness",
    tournament=1,
    crossover=0.7,
    small_edits=0.0,
    newcomers=5,
    first_depth=6,
    constant_spread=10.0,
    linear_scaling=False,
    tuned=0.0,
    guarded=False,
    patience=None,
    max_rows=None,
)


def _published(operators: str, size: int, generations: int, height: int) -> dict[str, Any]:
    return {
        "operators": operators,
        "population_size": size,
        "generations": generations,
        "max_depth": height,
        "max_size": None,
        "breeding": _AS_PUBLISHED,
        "units": None,
    }


# Table 2 and section 2.4 of Loftis et al., J. Phys. Chem. A 125, 435 (2021).
PRESETS = {
    "gp1": _published("mul div inv", 2000, 500, 7),
    "gp2": _published("mul div inv log_abs exp square cube sqrt cbrt sin cos tan", 2000, 500, 10),
    "slack": _published("mul div inv log_abs exp square cube sqrt cbrt", 1500, 1000, 7),
}
