import itertools
import pickle
import signal
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from sklearn.utils.estimator_checks import parametrize_with_checks

from formulas import BINARY, UNARY, oracle
from hisisso import Breeding, GeneticRegressor, InputError, baselines, datasets, load
from hisisso._engine import OPERATORS, core
from hisisso.genetic.evolution import Evolution
from hisisso.typed.parser import parse
from oracles import EVERY, POWERS, SUMS
from searches import answer, started
from spaces import NAMES, generated

PLAIN = "add sub mul div square sqrt exp log"
HEADERS = ["r (m)", "s (m)", "t (s)", "M (kg)", "n"]
# The exponents of metre, second and kilogram.
UNITS = {"r": (1, 0, 0), "s": (1, 0, 0), "t": (0, 1, 0), "M": (0, 0, 1), "n": (0, 0, 0)}
ANY = "a constant's unit, which is not yet fixed"


def breeder(operators=PLAIN, units=((),) * 5, **settings):
    defaults = {"max_depth": 6, "max_size": 20, "first_depth": 3, "constant_spread": 1.0}
    defaults |= {"crossover": 0.5, "small_edits": 0.5, "tournament": 1}
    codes = [OPERATORS[name].code for name in operators.split()]
    return core.Breeder(codes, [[*unit, 1] for unit in units], **defaults | settings)


def bred(breeder, count=300, generations=3):
    population = breeder.newcomers(count, 1, 1)
    for seed in range(generations):
        population = breeder.children(population, count, 2 + seed, 1)
    return population


def trees(population):
    return [tuple(population.tree(i)[0]) for i in range(len(population))]


def fold(genes, leaf, inner):
    """Reduce a postfix tree by leaf(op, column, value) and inner(op, factor, *operands)."""
    stack = []
    for code, column, value in genes:
        op = NAMES[code]
        if op in ("column", "constant"):
            stack.append(leaf(op, column, value))
        else:
            arity = 1 + (op in BINARY)
            stack[-arity:] = [inner(op, value, *stack[-arity:])]
    (root,) = stack
    return root


def values_of(genes, columns, noise=0.0):
    """By NumPy. With `noise`, each step is off by that share, to show what rounding can do."""
    rng = np.random.default_rng(0)

    def inner(op, factor, *args):
        out = (UNARY | BINARY)[op](*args[:-1], factor * args[-1])
        out = out * (1 + noise * rng.normal(size=len(out))) if noise else out
        return np.where(np.isfinite(out), out, np.nan)

    def leaf(op, column, value):
        return columns[column] if op == "column" else np.full(columns.shape[1], value)

    with np.errstate(all="ignore"):
        return fold(genes, leaf, inner)


def depth_of(genes):
    return fold(genes, lambda *_: 0, lambda _op, _factor, *depths: 1 + max(depths))


def unit_after(op, _factor, a, b=None):
    """The exponents of op(a, b), which must make physical sense."""
    if op in SUMS:
        assert a == b or ANY in (a, b), f"{op} of unequal units"
        return b if a is ANY else a
    if ANY in (a, b):
        return ANY if op in (*POWERS, "neg", "mul", "div") else (0, 0, 0)
    if op in ("mul", "div"):
        return tuple(x + y if op == "mul" else x - y for x, y in zip(a, b, strict=True))
    assert op in (*POWERS, "neg") or not any(a), f"{op} of a unit"
    return tuple(x * POWERS.get(op, 1) for x in a)


def unit_of(expr):
    if not expr.args:
        return tuple(dict(expr.unit.exponents).get(symbol, 0) for symbol in ("m", "s", "kg"))
    if expr.op == "pow":
        return tuple(x * Fraction(expr.args[1].value) for x in unit_of(expr.args[0]))
    return unit_after(expr.op, 1, *map(unit_of, expr.args))


def sample(rows, weighted=False):
    rng, columns = np.random.default_rng(rows), generated("positive", 4, rows)
    y = columns[0] * np.exp(0.7 * columns[1]) + rng.normal(size=rows)
    return columns, y, rng.lognormal(size=rows) if weighted else np.ones(rows)


def scaled_fit(f, y, weights):
    """The misses of the best offset + scale * f, and each row's leverage through the scale."""
    share = weights / weights.sum()
    f, y = f - share @ f, y - share @ y
    return y - f * (share @ (f * y)) / (share @ f**2), share * f**2 / (share @ f**2)


def error_of(f, y, weights, scaling):
    with np.errstate(all="ignore"):
        return np.average((scaled_fit(f, y, weights)[0] if scaling else f - y) ** 2, 0, weights)


def judged(population, rows=30, scaling=True):
    core.PreciseJudge(*sample(rows), scaling, [], 1, False).assess(population, 0.0, 0, 0, 1)
    return population


def aged_population(count):
    population = core.Population()
    for seed in range(6):
        population.grow_older()
        population.take(breeder().newcomers(count // 6, seed, 1))
    return judged(population)


def objectives(population):
    table = np.transpose([population.errors, population.sizes, population.ages, population.orders])
    return table[np.isfinite(table[:, 0])]


def undominated(points):
    no_worse = (points[:, None] <= points).all(axis=2)
    return ~(no_worse & ~no_worse.T).any(axis=0)


def as_set(points):
    return set(map(tuple, points.tolist()))


@pytest.fixture
def table():
    return pd.DataFrame(generated("positive", 5, 120).T, columns=HEADERS)


@pytest.fixture
def y(table):
    r, s, t, mass, n = table.to_numpy().T
    noise = np.random.default_rng(1).normal(0, 0.1, len(table))
    return pd.Series(mass * (r + 2 * s) / t * np.sin(n) + r + noise, name="p (kg m/s)")


def small(preset=None, **settings):
    settings = {"population_size": 200, "generations": 25, "random_state": 0} | settings
    return GeneticRegressor.preset(preset, **settings) if preset else GeneticRegressor(**settings)


@pytest.mark.parametrize("scaling", [False, True])
@pytest.mark.parametrize(("rows", "weighted"), [(7, False), (33, True), (512, False), (1100, True)])
@pytest.mark.parametrize(("judge", "eps"), [(core.PreciseJudge, 1e-15), (core.Judge, 2e-7)])
def test_errors_equal_numpys(judge, eps, rows, weighted, scaling):
    columns, y, weights = sample(rows, weighted)
    population, compared = bred(breeder(EVERY)), 0
    judge(columns, y, weights, scaling, [], 1, False).assess(population, 0.0, 0, 0, 1)
    for index, (genes, error) in enumerate(zip(trees(population), population.errors, strict=True)):
        f, shaken = values_of(genes, columns), values_of(genes, columns, 30 * eps)
        if np.isnan(f).any() and np.isnan(shaken).any() and eps < 1e-10:
            assert error == np.inf
        expected, other = (error_of(each, y, weights, scaling) for each in (f, shaken))
        tame = 1e-6 < np.abs(f).max() < 1e4 and f.std() > 1e-2 * np.abs(f).max()
        if tame and abs(other / expected - 1) < 1e3 * eps:
            assert error == pytest.approx(expected, rel=1e4 * eps)
            _, offset, scale = population.tree(index)
            scaled = error_of(offset + scale * f, y, weights, False)
            assert scaled == pytest.approx(expected, rel=1e4 * eps)
            compared += 1
    assert compared > 80


def test_the_guard_charges_for_leverage_and_poles():
    columns, y, weights = sample(600, weighted=True)
    box = np.transpose([columns.min(axis=1), columns.max(axis=1)])
    claim = core.Claim(box, -np.inf, np.inf)
    population, poles = bred(breeder("sub mul div")), []
    core.PreciseJudge(columns, y, weights, True, [claim], 4, True).assess(population, 0.0, 0, 0, 1)
    for genes, error in zip(trees(population), population.errors, strict=True):
        if not (f := values_of(genes, columns)).std() > 1e-6:
            continue
        ends = [i for i, gene in enumerate(genes) if NAMES[gene[0]] == "div"]
        denominators = [values_of(last_subtree(genes[:end]), columns) for end in ends]
        poles.append(any(each.min() < 0 < each.max() for each in denominators))
        misses, leverage = scaled_fit(f, y, weights)
        expected = np.average((misses / np.maximum(1 - leverage, 1e-3)) ** 2, 0, weights)
        # The box also has corners where no row lies, and so poles that the rows do not show.
        factors = [4] if poles[-1] else [1, 4] if denominators else [1]
        assert any(error == pytest.approx(expected * factor, rel=1e-6) for factor in factors)
    assert 5 < sum(poles) < len(poles) - 5


def last_subtree(genes):
    owed = np.cumsum([OPERATORS[NAMES[gene[0]]].arity - 1 for gene in genes[::-1]])
    return genes[-1 - np.argmax(owed == -1) :]


@pytest.mark.parametrize("scaling", [False, True])
@pytest.mark.parametrize(("rows", "weighted"), [(40, False), (1100, True)])
def test_tuning_ends_where_scipy_finds_nothing_better(rows, weighted, scaling):
    columns, y, weights = sample(rows, weighted)
    population = bred(breeder("add sub mul div exp square", max_size=9), 80)
    judge, gains = core.PreciseJudge(columns, y, weights, scaling, [], 1, False), []
    judge.assess(population, 0.0, 0, 0, 1)
    before = population.errors
    judge.assess(population, 1.0, 200, 0, 1)
    assert (population.errors <= before).all()
    for index in np.flatnonzero(population.errors < 0.99 * before):
        genes, offset, scale = population.tree(index)
        free = [
            i for i, gene in enumerate(genes) if NAMES[gene[0]] in ("constant", "exp", *SUMS[:2])
        ]

        def misses(numbers, genes=genes, free=free):
            changed = dict(zip(free, numbers, strict=False))
            f = values_of([(*g[:2], changed.get(i, g[2])) for i, g in enumerate(genes)], columns)
            fitted = numbers[-2] + numbers[-1] * f if scaling else f
            return np.nan_to_num(fitted - y, nan=1e9) * np.sqrt(weights / weights.sum())

        start = [*(genes[i][2] for i in free), offset, scale]
        assert np.sum(misses(start) ** 2) == pytest.approx(population.errors[index], rel=1e-6)
        with np.errstate(all="ignore"):
            best = 2 * least_squares(misses, start, max_nfev=15).cost
        gains.append(1 - best / population.errors[index])
    # A few trees creep towards a limit at infinity, or sit beside a pole.
    assert len(gains) > 15
    assert np.quantile(gains, 0.8) < 1e-4


@pytest.mark.parametrize("operators", [PLAIN, EVERY, "add sub exp", "add mul log", "div sub cbrt"])
@pytest.mark.parametrize(("depth", "size"), [(1, 30), (3, 100), (20, 1), (20, 8), (7, 40)])
def test_bred_trees_keep_to_units_and_limits(operators, depth, size):
    units = [*UNITS.values(), (2, -2, 1)]
    population = bred(breeder(operators, units, max_depth=depth, max_size=size, first_depth=6), 150)
    for genes, listed in zip(trees(population), population.sizes, strict=True):
        fold(genes, lambda op, column, _: units[column] if op == "column" else ANY, unit_after)
        assert len(genes) == listed <= size
        assert depth_of(genes) <= depth
        assert {NAMES[gene[0]] for gene in genes} <= {"column", "constant", *operators.split()}
    assert population.sizes.max() == size or max(map(depth_of, trees(population))) >= min(depth, 3)


def test_the_order_of_non_linearity_is_the_papers():
    def order(op, _factor, a, b=None):
        if b is not None:
            return max(a, b) if op in ("add", "sub") else a + b
        return a * {"log_abs": 3, "exp": 4}.get(op, 1.5)

    population = bred(breeder("add sub mul div inv log_abs exp cube sqrt sin"))
    expected = [
        fold(genes, lambda op, *_: int(op == "column"), order) for genes in trees(population)
    ]
    assert population.orders == pytest.approx(expected)
    assert len(set(expected)) > 20


@pytest.mark.parametrize(("crossover", "older"), [(0.0, 1 / 2), (1.0, 3 / 4)])
def test_children_take_the_older_parents_age(crossover, older):
    breed = breeder(crossover=crossover)
    parents = breed.newcomers(200, 0, 1)
    parents.grow_older()
    parents.take(breed.newcomers(200, 1, 1))
    assert parents.ages.tolist() == [1] * 200 + [0] * 200
    assert breed.children(parents, 4000, 2, 1).ages.mean() == pytest.approx(older, abs=0.03)


def test_new_constants_are_gaussian():
    genes = itertools.chain(*trees(breeder(constant_spread=10.0).newcomers(5000, 0, 1)))
    constants = np.array([value for code, _, value in genes if NAMES[code] == "constant"])
    assert constants.mean() == pytest.approx(0, abs=0.7)
    assert np.mean(np.abs(constants) < 10) == pytest.approx(0.683, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_culling_by_pairs_deletes_only_the_dominated(seed):
    population = aged_population(600)
    before = objectives(population)
    population.cull_by_pairs(250, seed)
    assert len(population) == len(objectives(population)) == 250
    assert as_set(before[undominated(before)]) <= as_set(objectives(population)) <= as_set(before)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_culling_ends_when_the_front_outgrows_the_population(count):
    population = aged_population(600)
    before = objectives(population)
    assert len(as_set(before[undominated(before)])) > count
    population.cull_by_pairs(count, 0)
    assert len(population) == count
    assert population.errors.min() == before[:, 0].min()


@pytest.mark.parametrize("count", [3, 40, 10_000])
def test_culling_by_fronts_equals_peeling(count):
    population = aged_population(600)
    groups = []
    for error, size in sorted(objectives(population)[:, :2].tolist()):
        if not groups or error > groups[-1][0][1] * (1 + 1e-4):
            groups.append([])
        groups[-1].append((size, error))
    left, expected = np.array([min(group)[::-1] for group in groups]), []
    while len(left):
        expected += left[undominated(left)].tolist()
        left = left[~undominated(left)]
    population.cull_by_fronts(count)
    assert objectives(population)[:, :2].tolist() == expected[:count]


def test_the_front_is_the_undominated_trees():
    population = aged_population(3000)
    points = np.unique(objectives(population)[:, :2], axis=0)
    points[:, 0] = points[:, 0].round(6)
    expected = sorted(as_set(points[undominated(points)][:, ::-1]))
    np.testing.assert_allclose(objectives(population.front())[:, 1::-1], expected, atol=1e-6)


def test_each_generation_has_its_own_newcomers():
    batches, breed = [], breeder()

    class Watched:
        children = breed.children

        def newcomers(self, *arguments):
            batches.append(tuple(trees(made := breed.newcomers(*arguments))))
            return made

    judge = core.Judge(*sample(30), False, [], 1, False)
    breeding = GeneticRegressor.preset("gp1").breeding
    list(itertools.islice(Evolution(Watched(), [judge], breeding, 50, 0, 1), 20))
    assert [len(batch) for batch in batches] == [50] + [5] * 20
    assert len(set(batches)) == 21


@pytest.mark.parametrize(
    ("name", "operators", "sizes"),
    [
        ("gp1", "", (2000, 500, 7)),
        ("gp2", "log_abs exp square cube sqrt cbrt sin cos tan", (2000, 500, 10)),
        ("slack", "log_abs exp cbrt cube sqrt square", (1500, 1000, 7)),
    ],
)
def test_presets_are_the_papers(name, operators, sizes):
    preset = GeneticRegressor.preset(name)
    assert set(preset.operators.split()) == {"mul", "div", "inv", *operators.split()}
    assert (preset.population_size, preset.generations, preset.max_depth) == sizes
    assert (preset.units, preset.max_size) == (None, None)
    published = {"survival": "age_fitness", "crossover": 0.7, "newcomers": 5, "first_depth": 6}
    published |= {"constant_spread": 10, "linear_scaling": False, "tuned": 0, "guarded": False}
    assert vars(preset.breeding).items() >= published.items()
    assert GeneticRegressor.preset(name, generations=3).generations == 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("operators", [None, EVERY])
def test_formulas_are_consistent_in_units(table, y, operators, seed):
    models = small(operators=operators, random_state=seed).fit(table, y).models_["model"]
    assert len(models) > 4
    for model in models[1:]:
        exponents = dict((model.unit / model.coefficient_units[0]).exponents)
        assert unit_of(*model.descriptors) == tuple(exponents.get(s, 0) for s in ("m", "s", "kg"))


@pytest.mark.parametrize("preset", [None, "gp1", "gp2"])
@pytest.mark.parametrize("weighted", [False, True])
def test_listed_errors_are_those_of_the_printed_formulas(table, y, preset, weighted):
    weights = np.random.default_rng(0).lognormal(size=len(y)) if weighted else None
    fitted = small(preset).fit(table, y, weights)
    columns = dict(zip(UNITS, table.to_numpy().T, strict=True))
    for row in fitted.models_.itertuples():
        for predicted in (oracle(parse(row.formula), columns), row.model.predict(table)):
            assert np.sqrt(np.average((predicted - y) ** 2, 0, weights)) == pytest.approx(row.rmse)
            assert np.abs(predicted - y).max() == pytest.approx(row.max_error)
    assert (np.diff(fitted.models_["rmse"]) < 0).all()
    assert fitted.models_["complexity"].is_monotonic_increasing
    assert fitted.model_.formula in fitted.models_["formula"].tolist()
    np.testing.assert_array_equal(fitted.predict(table), fitted.model_.predict(table))


def test_results_are_fitted_and_defined_on_rows_that_breeding_did_not_see():
    X = generated("positive", 2, 3000).T
    y = np.log(X[:, 0]) * X[:, 1]
    X[1234, 0] = -1
    fitted = small(breeding=Breeding(max_rows=50)).fit(X, y)
    assert fitted.score(X, y) > 0.95
    for row in fitted.models_.itertuples():
        misses = row.model.predict(X) - y
        assert np.sqrt(np.mean(misses**2)) == pytest.approx(row.rmse)
        assert misses.mean() == pytest.approx(0, abs=1e-6)


def test_the_size_limit_holds_for_the_result(table, y):
    fitted = small("gp1", max_size=5).fit(table, y)
    assert 0 < fitted.models_["complexity"].max() <= 2
    assert 1 < fitted.stats_.mean_size <= 5


LAWS = {
    "product": lambda r, s, t, mass, n: 0.5 * mass * r**2 / t**2,
    "sum": lambda r, s, t, mass, n: 3 + 2 * mass * (r + s) / t,
    "inner constant": lambda r, s, t, mass, n: r * np.exp(-1.37 * n),
    "weighted sum": lambda r, s, t, mass, n: mass / (r + 2.7 * s),
}


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("sizes", np.array([[1] * 5, [1e-10, 1e-10, 1e-15, 1e-27, 1]]))
def test_planted_laws_are_found_and_hold_far_from_the_data(table, law, sizes):
    X, far = table * sizes, (3 * table[::-1] - 1) * sizes
    y, expected = (LAWS[law](*(each / sizes).to_numpy().T) * sizes[3] for each in (X, far))
    fitted = GeneticRegressor(random_state=0).fit(X, y)
    np.testing.assert_allclose(fitted.predict(far), expected, atol=1e-7 * np.ptp(y), rtol=1e-6)
    assert fitted.model_.complexity <= 5
    assert fitted.stats_.generations < fitted.generations


@pytest.mark.parametrize("size", [1e-30, 1, 1e200])
def test_an_exact_law_is_printed_without_rounding_errors(size):
    X = generated("positive", 3, 80).T * [size, 1, 1]
    assert small().fit(X, X[:, 0] / X[:, 1]).model_.formula == "x0/x1"


def test_a_law_on_a_large_offset_is_found(table):
    y = 1e7 + table["r (m)"] * table["t (s)"]
    np.testing.assert_allclose(small().fit(table, y.to_numpy()).predict(table), y, rtol=1e-13)


def test_noise_gives_no_long_formula(table):
    noise = np.random.default_rng(3).normal(size=len(table))
    assert small().fit(table, noise).model_.complexity <= 2


def test_a_constant_carries_the_unit_that_a_function_needs():
    X = pd.DataFrame({"T (K)": np.linspace(300, 900, 80)})
    fitted = GeneticRegressor(random_state=0).fit(X, np.exp(-2000 / X["T (K)"].to_numpy()))
    assert "exp(-2000 [K]/T)" in fitted.model_.text(4)


def test_slacks_column_is_rediscovered(data_dir):
    data = datasets.load_thermal_conductivity()
    column = data.extras["kappa_Slack (W/(m K))"]
    recomputed = baselines.slack().fit(data.features, column).predict(data.features)
    rows = np.isclose(column, recomputed, rtol=0.01, atol=0)
    search = GeneticRegressor(features=["V", "M", "Θe", "γe", "n", "np", "A"], random_state=0)
    X, y = data.features[rows], column[rows]
    assert len(y) == 330
    assert search.fit(X, y).score(X, y) >= 0.99


@pytest.mark.parametrize("count", [1, 2000])
def test_formulas_are_defined_on_the_candidates(count):
    X = generated("positive", 2, 60).T
    y = np.log(X[:, 0]) * X[:, 1]
    candidates = generated("positive", 2, count, seed=1).T
    candidates[-1, 0] = -1
    assert small().fit(X, y).score(X, y) == pytest.approx(1)
    fitted = small().fit(X, y, candidates=candidates)
    assert all(np.isfinite(model.predict(candidates)).all() for model in fitted.models_["model"])
    assert fitted.score(X, y) > 0.99


@pytest.mark.parametrize("preset", [None, "gp2"])
def test_a_seed_gives_one_result_with_any_threads(table, y, preset):
    def run(seed, threads):
        settings = {"population_size": 1000, "generations": 6}
        return answer(small(preset, random_state=seed, n_jobs=threads, **settings).fit(table, y))

    assert run(0, 1) == run(0, 2) == run(0, 3) != run(1, 1)


def test_the_order_of_rows_does_not_matter_and_a_repeat_is_a_weight(table, y):
    counts = np.arange(len(y)) % 3
    repeated = np.repeat(np.arange(len(y)), counts)[::-1]
    weighted = answer(small().fit(table, y, counts))
    assert answer(small().fit(table.iloc[repeated], y.iloc[repeated])) == weighted


def test_max_time_ends_an_endless_run(table, y):
    assert small(generations=10**9, max_time=0).fit(table, y).stats_.generations == 1
    fitted = small(generations=10**9, max_time=0.2).fit(table, y)
    assert fitted.stats_.seconds >= 0.2
    assert fitted.score(table, y) > 0


def test_stats_count_every_formula(table, y):
    stats = small("gp1").fit(table, y).stats_
    assert (stats.generations, stats.evaluations) == (25, 200 + 25 * 205)


def test_saving_and_pickling(table, y, tmp_path):
    fitted = small().fit(table, y)
    fitted.model_.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(copy.predict(table), fitted.predict(table))


INTERRUPTED = """
import searches
from hisisso import GeneticRegressor
from hisisso.running.progress import Progress

def show(self, share, label):
    if label == "generation 5":
        print("breeding", flush=True)

Progress.show = show
X, y = searches.generated()
estimator = GeneticRegressor(generations=10**9, random_state=0)
try:
    estimator.fit(X, y)
except KeyboardInterrupt:
    print(estimator.score(X, y) > 0.5, estimator.stats_.generations >= 5)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_keeps_the_best_so_far():
    with started([sys.executable, "-c", INTERRUPTED]) as process:
        assert process.stdout.readline() == "breeding\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[0] == "True True\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"operators": "add sqr"}, "no operator 'sqr'"),
        ({"operators": []}, "at least one operator"),
        ({"population_size": 1}, "population_size"),
        ({"population_size": 10**9}, "population_size"),
        ({"generations": 0}, "generations"),
        ({"generations": 2.5}, "generations"),
        ({"max_depth": 0}, "max_depth"),
        ({"max_size": 10**6}, "max_size"),
        ({"max_time": -1}, "max_time"),
        ({"max_time": float("nan")}, "max_time"),
        ({"breeding": {"tuned": 1}}, "hisisso.Breeding"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_parameters_are_named(table, y, settings, message):
    with pytest.raises(InputError, match=message):
        small(**settings).fit(table, y)


@pytest.mark.parametrize("name", vars(Breeding()))
def test_bad_breeding_settings_are_named(name):
    with pytest.raises(InputError, match=name):
        Breeding(**{name: "no"})


def test_a_mistyped_preset_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'slack'"):
        GeneticRegressor.preset("slak")


@parametrize_with_checks([small(population_size=60, generations=8)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
