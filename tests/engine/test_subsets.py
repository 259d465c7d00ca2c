import numpy as np
import pytest

import oracles
from hisisso._engine import OPERATORS, core
from spaces import Case, as_recipes, assert_splits_agree, finish, generated, make_rows

COLUMN = OPERATORS["column"].code
FITTINGS = ["origin", "weights", "tasks", "log", "origin tasks weights"]
# As many columns as brute force can afford.
SIZES = {1: 300, 2: 70, 3: 29, 4: 18, 5: 15, 6: 14}


def search(case, y, dimension, keep, searched=0):
    wanted = core.SubsetOptions(dimension, keep, searched)
    return core.regression_subsets(case.space, as_recipes(len(case.features)), y, wanted, 1)


def check(columns, y, dimension, rows=None, keep=15, tolerance=1e-9):
    """The finalists are the best by brute force, but for ties. Returns their members."""
    case = Case(columns, oracles.Grammar(), rows)
    state = finish(search(case, y, dimension, keep))
    losses = oracles.subset_losses(case.rows.standardised(case.features), y, dimension, case.rows)
    members = list(map(tuple, state[:, 2 : 2 + dimension].tolist()))
    reported = state[:, 0] * core.LOSS_GRID
    assert len(set(members)) == len(members)
    np.testing.assert_allclose(reported, [losses[m] for m in members], rtol=0, atol=tolerance)
    np.testing.assert_allclose(reported, sorted(losses.values())[:keep], rtol=0, atol=tolerance)
    return members


def noisy(columns, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    scaled = columns / columns.std(axis=1, keepdims=True)
    return rng.normal(size=4) @ scaled[:4] + noise * rng.normal(size=columns.shape[1])


def test_the_oracle_shares_the_pivot_floor():
    assert oracles.PIVOT_FLOOR == core.PIVOT_FLOOR


@pytest.mark.parametrize("dimension", SIZES)
@pytest.mark.parametrize("kind", ["signed", "scaled", "heavy", "flat", "parallel", "whole"])
def test_each_kind_of_column(kind, dimension):
    columns = generated(kind, SIZES[dimension], 23)
    check(columns, noisy(columns), dimension)


@pytest.mark.parametrize("dimension", SIZES)
@pytest.mark.parametrize("fitting", FITTINGS)
def test_each_way_of_fitting(fitting, dimension):
    columns = generated("positive", SIZES[dimension], 40)
    check(columns, noisy(columns), dimension, make_rows(40, fitting))


@pytest.mark.parametrize("dimension", [2, 3, 4, 5, 12])
@pytest.mark.parametrize("spare", [-1, 0, 1, 2])
def test_few_columns_give_every_subset(dimension, spare):
    columns = generated("signed", dimension + spare, 20)
    members = check(columns, generated("signed", 1, 20, seed=1)[0], dimension, keep=1000)
    assert bool(members) == (spare >= 0)


@pytest.mark.parametrize("fitting", ["plain", "tasks"])
@pytest.mark.parametrize("size", [384, 385, 403])
def test_pairs_across_gram_tiles(size, fitting):
    columns = generated("signed", size, 16)
    y = columns[-1] + columns[7] + 0.01 * noisy(columns)
    assert check(columns, y, 2, make_rows(16, fitting), keep=200)[0] == (size - 1, 7)


@pytest.mark.parametrize(
    "planted",
    [(2, 1, 0), (399, 398, 397), (390, 384, 383), (399, 200, 0), (259, 258, 3, 0), (3, 2, 1, 0)],
)
def test_a_planted_subset_among_many(planted):
    columns = generated("signed", 400 if len(planted) == 3 else 260, 30)
    case = Case(columns, oracles.Grammar())
    y = columns[list(planted)].sum(axis=0) + 1e-3 * noisy(columns)
    state = finish(search(case, y, len(planted), 1), threads=2)
    assert tuple(state[0, 2 : 2 + len(planted)]) == planted


def test_items_that_fix_several_members():
    columns, planted = generated("signed", 130, 30), (129, 77, 76, 40, 5, 0)
    job = search(Case(columns, oracles.Grammar()), columns[list(planted)].sum(axis=0), 6, 1)
    assert job.items > len(columns)
    job.run(job.items - 60, job.items - 45, 2)
    assert tuple(job.state()[0, 2:8]) == planted


@pytest.mark.parametrize("dimension", [2, 3, 4])
@pytest.mark.parametrize("gap", [1e-3, 3e-5, 3e-6, 1e-8])
def test_a_target_along_the_gap_between_nearly_equal_columns(dimension, gap):
    columns = generated("signed", 14, 25)
    y = generated("signed", 1, 25, seed=1)[0]
    columns[9] = columns[4] + gap * y
    members = check(columns, y + 0.01 * noisy(columns), dimension, tolerance=1e-8)
    assert ({4, 9} <= set(members[0])) == (gap > 1e-5)


@pytest.mark.parametrize("dimension", [2, 3, 4, 5])
@pytest.mark.parametrize("fitting", ["plain", "tasks"])
def test_exactly_dependent_columns_never_share_a_model(dimension, fitting):
    columns = generated("signed", 12, 35)
    columns[5], columns[8], columns[10] = columns[0] + 2 * columns[1], 7 - columns[2], 3.0
    members = check(columns, noisy(columns[:10]), dimension, make_rows(35, fitting), keep=1000)
    assert not any({0, 1, 5} <= set(m) or {2, 8} <= set(m) or 10 in m for m in members)


@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5])
def test_columns_that_are_constant_or_dependent_in_one_task(dimension):
    rows, columns = make_rows(42, "tasks"), generated("signed", 14, 42)
    columns[::3, rows.tasks == 0] = 1.7
    columns[2, rows.tasks == 1] = 2 * columns[1, rows.tasks == 1]
    check(columns, noisy(columns), dimension, rows)


@pytest.mark.parametrize("rows", [40, 513, 1300])
@pytest.mark.parametrize("noise", [1, 1e-3, 1e-6])
def test_pairs_of_columns_that_all_resemble_the_target(rows, noise):
    y, own = generated("signed", 1, rows, seed=1)[0], generated("signed", 50, rows)
    check(y + noise * (own + 3 * own[0]), y, 2, keep=5)


@pytest.mark.parametrize(("dimension", "size"), [(1, 300), (2, 800), (3, 150), (4, 40), (5, 24)])
@pytest.mark.parametrize("fitting", ["plain", "tasks"])
@pytest.mark.parametrize("added", [0, 1, 11])
def test_a_search_goes_on_from_that_of_its_first_columns(dimension, size, fitting, added):
    columns, rows = generated("signed", size, 30), make_rows(30, fitting)
    y, searched = noisy(columns[::-1]), size - added
    first, whole = (Case(columns[:end], oracles.Grammar(), rows) for end in (searched, size))
    job = search(whole, y, dimension, 20, searched)
    job.absorb(finish(search(first, y, dimension, 20)))
    np.testing.assert_array_equal(finish(job), finish(search(whole, y, dimension, 20)))


@pytest.mark.parametrize("dimension", [2, 3, 4])
@pytest.mark.parametrize("spread", [1e-2, 1e-3, 1e-4])
def test_columns_that_float32_cannot_tell_apart(dimension, spread):
    own = generated("signed", 70 if dimension <= 3 else 24, 40)
    columns = generated("signed", 1, 40, seed=1) + spread * own
    check(columns, noisy(own, 1), dimension, keep=3, tolerance=1e-7)


@pytest.mark.parametrize("noise", [0, 1e-8, 1e-6])
def test_nearly_exact_fits_are_ranked_beyond_the_gram_matrix(noise):
    columns = generated("signed", 16, 30)
    y = columns[3] - columns[11] + noise * noisy(columns, 1)
    assert {3, 11} <= set(check(columns, y, 4, tolerance=1e-10)[0])


def test_ties_go_to_the_simpler_subset():
    case = Case(generated("positive", 3, 20), oracles.Grammar(["add sub"]))
    recipes = case.everything()[:, 2:5]
    y = 2 * case.features[0] + 5 * case.features[2]
    job = core.regression_subsets(case.space, recipes, y, core.SubsetOptions(2, 1), 1)
    assert {case.text(recipes[k]) for k in finish(job)[0, 2:4]} == {"x0", "x2"}


@pytest.mark.parametrize(("dimension", "size"), [(1, 900), (2, 800), (3, 160), (4, 70), (6, 32)])
@pytest.mark.parametrize("fitting", ["plain", "tasks"])
def test_any_split_of_a_search_gives_the_same_state(dimension, size, fitting):
    columns = generated("whole", size, 30)
    columns[size // 2 :] = columns[: size // 2] + columns[0]
    case = Case(columns, oracles.Grammar(), make_rows(30, fitting))
    assert_splits_agree(lambda: search(case, noisy(columns), dimension, 20))


@pytest.mark.parametrize("fitting", ["plain", *FITTINGS])
def test_a_fit_equals_numpy(fitting):
    rows, columns = make_rows(33, fitting), generated("scaled", 4, 33)
    y = noisy(columns)
    space = Case(columns, oracles.Grammar(), rows).space
    slopes, intercepts, residuals, leverages = space.fit(as_recipes(4), y)
    np.testing.assert_allclose(residuals, oracles.least_squares(columns, y, rows), atol=1e-9)
    task = np.zeros(33, int) if rows.tasks is None else rows.tasks
    linked = np.log(columns) if rows.log_link else columns
    np.testing.assert_allclose(intercepts[task] + (slopes[task] * linked.T).sum(1), y - residuals)
    pulls = [1 - oracles.least_squares(columns, np.eye(33)[i], rows)[i] for i in range(33)]
    np.testing.assert_allclose(leverages, pulls, atol=1e-9)


def test_the_best_subset_does_not_depend_on_the_bar():
    """In one task (23, 22, 21) passes each pivot, but its Gram matrix is singular to rounding."""
    rows, columns = make_rows(60, "tasks"), generated("signed", 24, 60, seed=5)
    a, b, c = generated("signed", 3, 60, seed=1)
    first = rows.tasks == 0
    columns[21:, first] = np.array([b + 1e-3 * c, a + 3e-5 * b, a])[:, first]
    case, y = Case(columns, oracles.Grammar(), rows), np.where(first, c, columns[21])
    one, every = (finish(search(case, y, 3, keep)) for keep in (1, 3000))
    np.testing.assert_array_equal(one[0], every[0])
