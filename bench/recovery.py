"""How often AutoRegressor recovers a law from generated rows, at the defaults.

    python bench/recovery.py srsd      the 120 laws of SRSD, from 500 exact rows
    python bench/recovery.py noisy     ten laws of materials, from 120 rows with units and 2% noise

A law of SRSD is right if 99% of 1,000 fresh rows are within 1e-6 of it. It matches symbolically if,
with constants rounded to five digits, SymPy reduces its ratio to the law to 1 within ten seconds.
A noisy law is right if 90% of fresh rows, drawn up to a quarter beyond the data, are within 3% of
it, and no irrelevant column is used.
"""

import argparse
import json
import signal
import time
import warnings

import numpy as np
import pandas as pd
import sympy
from joblib import Parallel, delayed
from problems import data_folder, markdown

import hisisso as hs
from hisisso.growth.terms import reader_size

_FUNCTIONS = {
    name: getattr(np, name) for name in ["exp", "sqrt", "sin", "cos", "tanh", "log", "pi"]
}
_NORMAL_FLOAT32 = (2.0**-126, 2.0**128)


def srsd_table(law, rows, seed):
    """Sampled as Matsubara et al. (2024) prescribe."""
    random, drawn, columns = np.random.default_rng(seed), 30 * rows, {}
    for variable in law["variables"]:
        ends = np.array([variable["low"], variable["high"]])
        if variable["sampling"] == "integer":
            size = random.integers(*ends, drawn).astype(float)
        elif variable["sampling"] == "uniform":
            size = random.uniform(*ends, drawn)
        else:
            size = np.exp(random.uniform(*np.log(ends), drawn))
        signs = [1] * variable["positive"] + [-1] * variable["negative"]
        columns[variable["name"]] = size * random.choice(signs, drawn)
    y = eval(law["formula"], {"__builtins__": {}}, _FUNCTIONS | columns)
    kept = np.abs(y) == np.clip(np.abs(y), *_NORMAL_FLOAT32)
    return pd.DataFrame(columns)[kept][:rows], y[kept][:rows]


def matches_symbolically(model, law):
    symbols = {
        each["name"]: sympy.Symbol(
            each["name"], **{"real" if each["negative"] else "positive": True}
        )
        for each in law["variables"]
    }

    def canonical(expr):
        expr = sympy.expand(expr.subs({s: symbols[s.name] for s in expr.free_symbols}).evalf())
        return expr.xreplace(
            {x: sympy.Rational(f"{float(x):.5g}") for x in expr.atoms(sympy.Float)}
        )

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(10)
    try:
        ratio = sympy.simplify(canonical(model.sympy()) / canonical(sympy.sympify(law["formula"])))
        return bool(ratio.is_number and abs(ratio - 1) < 1e-4)
    except TimeoutError:
        return False
    finally:
        signal.alarm(0)


def srsd(law, seed):
    (X, y), (new, exact) = srsd_table(law, 500, seed), srsd_table(law, 1000, 1000 + seed)
    started = time.process_time()
    model = hs.AutoRegressor(n_jobs=1).fit(X, y).model_
    seconds = time.process_time() - started
    right = np.mean(np.abs(model.predict(new) / exact - 1) < 1e-6) >= 0.99
    symbolic = right and matches_symbolically(model, law)
    return {
        "law": law["name"],
        "right": right,
        "symbolic": symbolic,
        "size": reader_size(model),
        "seconds": seconds,
        "formula": model.formula,
    }


def birch_murnaghan(V):
    strain = (16.5 / V) ** (2 / 3)
    return 240 * (strain**3.5 - strain**2.5) * (1 + 0.375 * (strain - 1))


# Each law takes the first columns of its table; any further one is irrelevant.
NOISY_LAWS = {
    "arrhenius": lambda T: 1e6 * np.exp(-0.35 / (8.617333e-5 * T)),
    "diffusion_celsius_kjmol": lambda T, E, D: D * np.exp(-E / (8.314462e-3 * (T + 273.15))),
    "vogel_fulcher": lambda T: 1e-4 * np.exp(800 / (T - 170)),
    "hall_petch": lambda d: 70 + 600 / np.sqrt(d),
    "langmuir": lambda p: 4.2 * 0.15 * p / (1 + 0.15 * p),
    "birch_murnaghan": birch_murnaghan,
    "radii_nm_and_aa": lambda a, b: 10 / (10 * a + b),
    "energies_ev_and_kjmol": lambda a, b: (a - b / 96.48533) ** 2,
    "moduli_gpa_and_ev": lambda G, B: 9 * G / (3 + G / (160.2177 * B)),
    "gas_celsius": lambda T, p: 0.08314462 * (T + 273.15) / p,
}


def noisy(path, seed):
    """Seed 0 takes the table as it is, and any other draws its noise anew."""
    table, law = pd.read_csv(path), NOISY_LAWS[path.stem]
    X, used = table.iloc[:, :-1], law.__code__.co_argcount
    if seed:
        noise = np.random.default_rng(seed).normal(1, 0.02, len(X))
        table.iloc[:, -1] = law(*X.to_numpy().T[:used]) * noise
    model = hs.AutoRegressor(n_jobs=1).fit(X, table.iloc[:, -1]).model_
    # A quarter of the range, but no more than a quarter of the value, so that signs stay.
    low, high = X.min(), X.max()
    low, high = (
        low - np.minimum(high - low, low.abs()) / 4,
        high + np.minimum(high - low, high.abs()) / 4,
    )
    new = pd.DataFrame(
        np.random.default_rng(seed).uniform(low, high, (2000, len(low))), columns=X.columns
    )
    share = np.mean(np.abs(model.predict(new) / law(*new.to_numpy().T[:used]) - 1) < 0.03)
    irrelevant = {header.split(" (")[0] for header in X.columns[used:]} & set(model.columns)
    return {
        "law": path.stem,
        "right": share >= 0.9 and not irrelevant,
        "share": share,
        "formula": " ".join(model.text(4).split()),
    }


def quietly(attempt, *arguments):
    warnings.simplefilter("ignore")
    return attempt(*arguments)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("laws", choices=["srsd", "noisy"])
    parser.add_argument("--seed", type=int, default=0, help="tune on 10 and up")
    arguments = parser.parse_args()
    if arguments.laws == "srsd":
        attempt, laws = srsd, json.loads((data_folder() / "srsd/srsd_feynman.json").read_text())
    else:
        attempt, laws = noisy, sorted((data_folder().parent / "cases/laws").glob("*.csv"))
    rows = Parallel(-1)(delayed(quietly)(attempt, law, arguments.seed) for law in laws)
    print(markdown(rows))
    totals = pd.DataFrame(rows).filter(["right", "symbolic", "seconds"]).sum()
    print(f"\nOf {len(rows)}:", ", ".join(f"{name} {total:.0f}" for name, total in totals.items()))


if __name__ == "__main__":
    main()
