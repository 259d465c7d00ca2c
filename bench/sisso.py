"""The reference job, screening, l0 and peak memory, beside the machine's own limits.

Without --fortran, the targets rest on Fortran SISSO 3.5 as timed on two Zen 5 cores.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import fortran
import measure
from measure import LEVEL, THREADS, at_least, at_most
from problems import PROBLEMS, perovskites

import hisisso as hs

OPERATORS = "add sub mul div abs_diff inv square cube sqrt cbrt"
RECORDED = fortran.Run(22.5, 653_378, 7e5, 2.3e5, 0.0751567)
# Terms, and columns per dimension, for a little over one billion subsets and for about five.
SUBSETS = [(3, 620), (3, 1000), (4, 100), (4, 150), (5, 34), (5, 46)]
PRODUCT = """
import sys, timeit, numpy
side = int(sys.argv[1])
a, b, c = numpy.ones((3, side, side), numpy.float32)
print(2e-9 * side**3 / min(timeit.repeat(lambda: numpy.matmul(a, b, c), number=1, repeat=9)))
"""


def classic(dimension, n_select=100, n_residuals=1, **settings):
    return hs.SISSORegressor(
        dimension, n_select=n_select, n_residuals=n_residuals, search="classic", **settings
    )


def machine_rates(executables, quick):
    """Float32 GFLOP/s, by what was multiplied."""
    # These two can hold OpenBLAS to slower kernels than the processor's own.
    hidden = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment["OPENBLAS_NUM_THREADS"] = str(THREADS)
    command = [sys.executable, "-c", PRODUCT, "256" if quick else "2048"]
    rates = {"NumPy matrix product": float(subprocess.check_output(command, env=environment))}
    if executables:
        output = subprocess.check_output([executables / f"peak_{LEVEL}", str(THREADS)], text=True)
        for name, rate, _ in (line.rsplit(maxsplit=2) for line in output.splitlines()):
            rates[f"C++ {name}"] = float(rate)
    return rates


def fortran_reference(binary, X, y, n_select):
    with TemporaryDirectory() as folder:
        ops = "'(+)(-)(*)(/)(|-|)(^-1)(^2)(^3)(sqrt)(cbrt)'"
        keys = {"nsample": len(y), "desc_dim": 3, "fcomplexity": 3, "nf_sis": n_select}
        fortran.write_job(Path(folder), X, y, ops=ops, **keys)
        return fortran.run(binary, Path(folder))


def wide_perovskites(features):
    """The first so many features of both perovskite files, and the lattice constant."""
    X, y = perovskites("a0", "B0")
    return X.join(perovskites("a0", "a0")[0]).iloc[:, :features], y


def screening(theirs, product_rate, quick):
    X, y = wide_perovskites(8 if quick else 35)

    def passes(dimension, n_residuals, operators=None):
        search = classic(dimension, n_residuals=n_residuals, operators=operators, units=None)
        runs = [search.fit(X, y).stats_ for _ in range(3)]
        return min(run.seconds["screening"] for run in runs), runs[0].expressions

    one, expressions = passes(1, 1)
    # The second pass screens against the residuals of the 50 best one-term models.
    fifty = passes(2, 50)[0] - one
    # Sums and differences share their products, so only these take the full six flops a row.
    multiplying, products = passes(1, 1, [OPERATORS.split(), ["mul", "div"]])
    rate, work = expressions / one, f"Screening {expressions:.2g} expressions"
    bound = product_rate * 1e9 / (6 * len(y))
    return [
        at_least(f"{work}, per second", rate, 100 * theirs.screening_rate),
        at_least(f"{work}, times Fortran's rate", rate / theirs.screening_rate, 100),
        at_least(f"{work}, share of the product bound", rate / bound, 0.5),
        at_least("The same for products and quotients alone", products / multiplying / bound, 0.5),
        at_most("50 residuals, times the time of one", fifty / one, 10),
    ]


def subsets(theirs, quick):
    """The times include forming the Gram matrix, which is all that depends on the rows."""
    for X, y in (PROBLEMS["a0"](), PROBLEMS["exfoliation"]()):
        for terms, n_select in [(3, 20)] if quick else SUBSETS:
            search = classic(terms, n_select, rung=1 if quick else 2, operators="add sub mul div")
            runs = [search.fit(X, y).stats_ for _ in range(2)]
            rate = runs[0].subsets / min(run.seconds["subsets"] for run in runs)
            work = f"l0, {terms} terms, {runs[0].subsets:.2g} subsets, {len(y)} rows, per second"
            yield at_least(work, rate, 20_000 * theirs.subset_rate)


def peak_memory(quick):
    hs.SISSORegressor(rung=1 if quick else 2).fit(*wide_perovskites(23))
    return measure.resident()


def main():
    parser = measure.arguments(__doc__)
    fortran.add_option(parser)
    parser.add_argument("--cpp", type=Path, metavar="FOLDER", help="the built bench/cpp programs")
    options = parser.parse_args()
    quick = options.quick
    measure.show_machine()
    rates = machine_rates(options.cpp, quick)
    measure.show("The machine", [{"float32": name, "GFLOP/s": r} for name, r in rates.items()])

    X, y = PROBLEMS["a0"]()
    X, n_select = (X.iloc[:, :6], 10) if quick else (X, 100)
    theirs = fortran_reference(options.fortran, X, y, n_select) if options.fortran else RECORDED
    origin = "timed in this run" if options.fortran else "as recorded"
    figures = {name: value for name, value in vars(theirs).items() if name != "score"}
    measure.show(f"Fortran SISSO 3.5, {origin}", [figures])

    reference = classic(3, n_select, operators=OPERATORS)
    seconds = measure.fastest(lambda: reference.fit(X, y), runs=10)
    ours = measure.best_scores(reference)[-1]
    measure.show("Answers", [fortran.answer("The reference job, rmse", ours, theirs)])

    product_rate = max(rate for name, rate in rates.items() if "product" in name)
    memory = measure.in_fresh_process(peak_memory, quick)
    rows = [
        at_most("The reference job, ms", 1e3 * seconds, 1e3 * theirs.seconds / 300),
        at_least("The reference job, times faster than Fortran", theirs.seconds / seconds, 300),
        *screening(theirs, product_rate, quick),
        *subsets(theirs, quick),
        at_most("Peak memory, rung 2, 23 features, MB", memory, 300),
    ]
    measure.show("Speed", rows)


if __name__ == "__main__":
    main()
