"""Timing, peak memory and result tables for the speed drivers."""

import argparse
import multiprocessing
import platform
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from problems import markdown

import hisisso as hs
from hisisso._engine import LEVEL, resolve_threads

THREADS = resolve_threads(None)


def arguments(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="tiny jobs, whose times mean nothing")
    return parser


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def fastest(work, runs=5):
    """The shortest of several runs, in seconds."""
    return min(timed(work) for _ in range(runs))


def resident(field="VmHWM"):
    """This process's peak memory in MB, or with "VmRSS" its present memory. It needs Linux."""
    # getrusage would not do: a child's peak starts from its parent's.
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6


def in_fresh_process(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def at_least(work, measured, target=None):
    """A row of a table. Its ratio says how many times better than the target a figure is."""
    return _row(work, measured, target and _verdict(f">= {target:.3g}", measured / target))


def at_most(work, measured, target=None):
    return _row(work, measured, target and _verdict(f"<= {target:.3g}", target / measured))


def _verdict(target, ratio):
    return {"target": target, "ratio": ratio, "met": "yes" if ratio >= 1 else "NO"}


def _row(work, measured, verdict):
    return {"work": work, "measured": measured, **(verdict or {})}


def best_scores(estimator, score="rmse"):
    """The score of each dimension's best model."""
    return estimator.models_.query("rank == 1")[score].tolist()


def generated(rows, features=10):
    """A generated table of lengths and energies, and a positive, noisy law of four of them."""
    random = np.random.default_rng(0)
    values = random.uniform(1, 3, (features, rows))
    X = pd.DataFrame({f"x{i} ({('AA', 'eV')[i % 2]})": row for i, row in enumerate(values)})
    law = values[1] / (values[0] + values[2]) + np.sqrt(values[3] * values[0])
    return X, pd.Series(law + random.normal(0, 0.05, rows), name="y (eV)")


def show_machine():
    print(f"hisisso {hs.__version__} on {platform.machine()}, {LEVEL}, {THREADS} thread(s)")


def show(title, rows):
    if rows:
        print(f"\n## {title}\n\n{markdown(rows)}", flush=True)
