"""Operon and gplearn, set up like our own runs. They need: pip install pyoperon gplearn."""

import time
from dataclasses import dataclass

import numpy as np

_OPERON_NAMES = {"log_abs": "logabs", "inv": "div"}


@dataclass(frozen=True)
class OperonRun:
    estimator: object
    seconds: float

    @property
    def front(self):
        """Its formulas, the most accurate on the training rows first."""
        return sorted(self.estimator.pareto_front_, key=lambda entry: entry["mean_squared_error"])

    def predict(self, X, entry=None):
        """By one of `front`, or by the formula that Operon itself chose."""
        tree = self.estimator.model_ if entry is None else entry["tree"]
        return self.estimator.evaluate_model(tree, np.asfortranarray(X, np.float32)).astype(float)

    @property
    def mean_size(self):
        return float(np.mean([each.Genotype.Length for each in self.estimator.individuals_]))


def operon(X, y, operators, **settings):
    """NSGA-II on error and length. Operon has no cube, which products supply."""
    from pyoperon.sklearn import SymbolicRegressor

    symbols = {_OPERON_NAMES.get(name, name) for name in operators.split()} - {"cube"}
    estimator = SymbolicRegressor(
        allowed_symbols=",".join([*sorted(symbols), "constant", "variable"]),
        objectives=["r2", "length"],
        **{"generations": 10**6, "max_evaluations": 10**9} | settings,
    )
    X, y = np.asfortranarray(X, np.float32), np.asarray(y, np.float32)
    started = time.perf_counter()
    estimator.fit(X, y)
    return OperonRun(estimator, time.perf_counter() - started)


def gplearn_generation(X, y, threads, generations):
    """Seconds per generation with GP1's settings, and the last generation's mean size."""
    from gplearn.genetic import SymbolicRegressor

    estimator = SymbolicRegressor(
        population_size=2000,
        generations=generations,
        function_set=("mul", "div", "inv"),
        init_depth=(1, 6),
        p_crossover=0.7,
        p_subtree_mutation=0.27,
        metric="mse",
        n_jobs=threads,
        random_state=0,
    ).fit(X.to_numpy(), y.to_numpy())
    details = estimator.run_details_
    return float(np.median(details["generation_time"])), float(details["average_length"][-1])
