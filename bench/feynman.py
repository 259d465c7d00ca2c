"""How many of the 100 Feynman laws each method recovers from 200 generated rows with units.

A law is matched if the RMSE on 1,000 fresh noiseless rows, over their standard deviation, is below
1e-5; or below 2e-3 when the training rows have 1% noise. Each fit has one thread.
"""

import argparse
import time
import warnings

import numpy as np
import peers
from joblib import Parallel, delayed
from laws import read_laws
from problems import markdown

import hisisso as hs

OPERATORS = "add sub mul div square sqrt exp log sin cos"
SPACE = {"rung": 3, "max_complexity": 4, "operators": OPERATORS, "n_jobs": 1}
TOLERANCES = {0.0: 1e-5, 0.01: 2e-3}


def sisso(X, y, seconds):
    fitted = hs.SISSORegressor(3, ranking=hs.Ranking(stop="noise"), **SPACE).fit(X, y)
    return [fitted.predict]


def genetic(X, y, seconds):
    settings = {"generations": 1000, "max_time": 0.8 * seconds, "random_state": 0, "n_jobs": 1}
    return [hs.GeneticRegressor(OPERATORS, **settings).fit(X, y).predict]


def operon(X, y, seconds):
    """Operon is credited with a match by any formula of its front, and ours by the chosen one."""
    run = peers.operon(X, y, OPERATORS, optimizer_iterations=5, max_time=seconds, random_state=0)
    return [lambda X, entry=entry: run.predict(X, entry) for entry in run.front]


def attempt(method, law, seed, noise, seconds):
    """Whether the law was matched, and the time taken."""
    warnings.simplefilter("ignore")
    started = time.perf_counter()
    predictors = method(*law.table(200, seed, noise), seconds)
    spent = time.perf_counter() - started
    X, y = law.table(1000, 1000 + seed)
    errors = [np.sqrt(np.mean((predict(X) - y.to_numpy()) ** 2)) for predict in predictors]
    return any(error < TOLERANCES[noise] * y.std() for error in errors), spent


def one_term(law, seed):
    """Whether the space holds the law, by plain exhaustive screening; and whether the default
    search, allowed three terms, then returns it as one."""
    X, y = law.table(200, seed)

    def is_one_exact_term(estimator):
        model = estimator.fit(X, y).model_
        return model.dimension == 1 and np.abs(model.predict(X) - y).max() < 1e-8 * y.std()

    held = is_one_exact_term(hs.SISSORegressor(1, search="classic", n_select=1, **SPACE))
    return held, held and is_one_exact_term(hs.SISSORegressor(3, **SPACE))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, help="the limit for each law")
    parser.add_argument("--laws", type=int, default=100, help="only the first so many")
    methods = {each.__name__: each for each in (sisso, genetic, operon)}
    parser.add_argument("--only", nargs="+", choices=methods, default=list(methods))
    arguments = parser.parse_args()
    laws, run = list(enumerate(read_laws()[: arguments.laws], 500)), Parallel(-1)
    rows = []
    for noise in TOLERANCES:
        for method in map(methods.get, arguments.only):
            tasks = (
                delayed(attempt)(method, law, seed, noise, arguments.seconds) for seed, law in laws
            )
            matched, seconds = np.transpose(run(tasks))
            row = {
                "noise": f"{noise:.0%}",
                "method": method.__name__,
                "matched": int(matched.sum()),
            }
            rows.append(row | {"mean seconds": seconds.mean(), "most seconds": seconds.max()})
    print(markdown(rows))
    held, found = np.sum(run(delayed(one_term)(law, seed) for seed, law in laws), axis=0)
    print(f"\nOne-term laws in SISSO's space: {held}. Returned as one exact term: {found}.")


if __name__ == "__main__":
    main()
