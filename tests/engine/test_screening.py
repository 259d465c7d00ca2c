from functools import cache, partial

import numpy as np
import pytest

import oracles
from hisisso._engine import core
from oracles import DEFAULT, Grammar
from spaces import (
    COLUMNS,
    Case,
    assert_best,
    assert_splits_agree,
    finish,
    generated,
    make_rows,
    options,
)

FORMS = ["mul", "div", "add", "sub", "abs_diff", "square cbrt inv"]
FITTINGS = ["origin", "weights", "tasks", "log", "tasks weights", "origin tasks weights log"]
PAIRS = "add sub mul div abs_diff"


def residuals_of(case, count, seed=0):
    """Nearly parallel residuals, like those of the best models, that some expressions explain."""
    rng, rows = np.random.default_rng(seed), case.rows
    planted = case.descriptors[rng.integers(len(case.terms), size=3)].sum(axis=0)
    shared = planted + rng.normal(size=rows.count) / np.sqrt(rows.count)
    ways = rng.normal(size=(count, rows.count)) * 0.6 ** np.arange(1, count + 1)[:, None]
    mixed = shared + rng.normal(size=(count, count)) @ ways / np.sqrt(rows.count)
    return 3 + mixed / np.sqrt(1 if rows.weights is None else rows.weights) * 100


def check_correlation(case, residuals=1, count=12, seed=0):
    residuals = residuals_of(case, residuals, seed)
    job = core.screen_by_correlation(case.space, residuals, options(count))
    loss_of = partial(oracles.correlation_losses, residuals=residuals, rows=case.rows)
    assert_best(case, finish(job), count, loss_of)
    return job


def check_error_drop(case, terms, count=8, y=None):
    y = residuals_of(case, 1)[0] if y is None else y
    recipes = np.empty((0, 3), dtype=np.int64)
    for size in range(terms + 1):
        job = core.screen_by_error_drop(case.space, recipes, y, options(count))
        state = finish(job)
        if size < terms:
            recipes = np.vstack([recipes, state[0, 2:5]])
    model = case.standardised(recipes)
    assert set(state[:, 5]) == set(range(terms + 1))
    for index in range(terms + 1):
        kept = np.delete(model, index - 1, axis=0) if index else model
        loss_of = partial(oracles.addition_losses, terms=kept, y=y, rows=case.rows)
        assert_best(case, state[state[:, 5] == index], count, loss_of, tolerance=1e-5)
    return job


@cache
def pairs_case(kind="positive", fitting="plain", rows=41, operators=PAIRS):
    return Case(generated(kind, 27, rows), Grammar([operators]), make_rows(rows, fitting))


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("operators", FORMS)
def test_each_form_on_each_kind_of_column(kind, operators):
    case = pairs_case(kind, operators=operators)
    check_correlation(case)
    check_correlation(case, residuals=10)
    check_error_drop(case, 2)


@pytest.mark.parametrize("kind", ["positive", "heavy", "flat"])
@pytest.mark.parametrize("fitting", FITTINGS)
def test_each_way_of_fitting(kind, fitting):
    case = pairs_case(kind, fitting)
    check_correlation(case)
    check_correlation(case, residuals=10)
    check_error_drop(case, 3)


@pytest.mark.parametrize("rows", [5, 7, 8, 9, 15, 16, 17, 255, 256, 257, 513])
def test_row_counts_around_the_padding(rows):
    case = pairs_case(rows=rows)
    check_correlation(case, residuals=10)
    check_error_drop(case, 2)


def check_stages(case, seed=0):
    """Targets that few rows decide, as they do where stages rule most expressions out."""
    rng, rows = np.random.default_rng(seed), case.rows
    planted = case.descriptors[rng.integers(len(case.terms), size=2)]
    noise = rng.standard_t(2, (3, rows.count)) / np.sqrt(rows.count) / 20
    roots = np.sqrt(1 if rows.weights is None else rows.weights)
    residuals = (planted[0] + 0.3 * planted[1] + noise) / roots
    for some in (residuals[:1], residuals):
        job = core.screen_by_correlation(case.space, some, options(5))
        loss_of = partial(oracles.correlation_losses, residuals=some, rows=rows)
        assert_best(case, finish(job), 5, loss_of)
    check_error_drop(case, 2, count=3, y=residuals[0])


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("fitting", ["plain", *FITTINGS])
def test_ruling_out_on_part_of_the_rows_misses_nothing(kind, fitting):
    grammar = Grammar(["mul div abs_diff sub cbrt"])
    check_stages(Case(generated(kind, 17, 290), grammar, make_rows(290, fitting)))


@pytest.mark.parametrize("faint", [0, 1e-25])
def test_sparse_columns_whose_products_vanish_on_the_first_rows(faint):
    rng, features = np.random.default_rng(0), generated("positive", 30, 200)
    features *= np.where(rng.random(features.shape) < 0.15, 1, faint)
    check_stages(Case(features, Grammar(["mul"])))


def test_a_product_far_below_its_operands_peaks_is_not_taken_for_zero():
    features = generated("positive", 20, 200) * 1e-30
    features[3, :2], features[11, :2] = (1, 0), (0, 1)
    case, y = Case(features, Grammar(["mul"])), features[3] * features[11] * 1e60
    state = finish(core.screen_by_correlation(case.space, [y], options(1)))
    assert case.text(state[0, 2:5]) == "mul(x3, x11)"


@pytest.mark.parametrize("additions", [0, 2, 20])
def test_the_list_of_additions_has_its_own_length(additions):
    case = pairs_case(rows=257)
    terms, y = case.everything()[:2, 2:5], residuals_of(case, 1)[0]
    whole = finish(core.screen_by_error_drop(case.space, terms, y, options(20)))
    (wanted := options(6)).keep_first(additions)
    lists = [whole[whole[:, 5] == k][:count] for k, count in enumerate((additions, 6, 6))]
    found = finish(core.screen_by_error_drop(case.space, terms, y, wanted))
    np.testing.assert_array_equal(found, np.vstack(lists))


@pytest.mark.parametrize("terms", [0, 1, 5, 11])
def test_additions_and_replacements(terms):
    check_error_drop(pairs_case("signed"), terms)


@pytest.fixture(scope="module")
def rung_two():
    return Case(generated("positive", 4, 70), Grammar([DEFAULT] * 2))


@pytest.mark.parametrize("residuals", [1, 10, 50])
def test_the_sieve_rules_out_most_of_a_space_and_misses_nothing(rung_two, residuals):
    job = check_correlation(rung_two, residuals, count=25)
    assert job.rescored < 0.15 * job.expressions


def test_the_sieve_serves_replacements_too(rung_two):
    job = check_error_drop(rung_two, 3)
    assert job.rescored < 0.25 * job.expressions


@pytest.mark.parametrize("op", ["mul", "div"])
def test_a_block_of_many_tiles(op):
    features = generated("positive", 530, 2100)
    case = Case(features, Grammar([op]))
    partners = features if op == "mul" else 1 / features
    corners = [(0, 529), (1, 2), (528, 529), (175, 176), (287, 288), (288, 352), (264, 351)]
    y = sum(features[i] * partners[j] for i, j in corners)
    y -= np.linalg.lstsq(features.T, y, rcond=None)[0] @ features
    y -= y.mean()
    variances = features**2 @ (partners**2).T - (features @ partners.T) ** 2 / len(y)
    scores = ((features * y) @ partners.T) ** 2 / np.maximum(variances, 1e-6) / (y @ y)
    np.fill_diagonal(scores, 0)
    scores = np.triu(scores) if op == "mul" else scores

    job = core.screen_by_correlation(case.space, [y], options(3000))
    state = finish(job, threads=2)
    assert job.items > 6
    best = np.argsort(-scores, axis=None)[:3000]
    assert set(best) == set(state[:, 3] * 530 + state[:, 4])


def test_a_feature_that_is_constant_in_one_task():
    rows, features = make_rows(45, "tasks"), generated("positive", 20, 45)
    features[::2, rows.tasks == 1] = 2.5
    case = Case(features, Grammar([PAIRS]), rows)
    check_correlation(case, residuals=3)
    check_error_drop(case, 2)


def test_a_law_hidden_in_the_last_digits_of_its_operands():
    features = generated("parallel", 40, 60)
    for op in ("sub", "abs_diff", "div"):
        y = oracles.FUNCTIONS[op](features[30], features[37])
        case = Case(features, Grammar([op]))
        state = finish(core.screen_by_correlation(case.space, [y], options(1)))
        assert case.text(state[0, 2:5]) == f"{op}(x30, x37)"


def test_excluded_descriptors_do_not_return_in_another_form(rung_two):
    residuals = residuals_of(rung_two, 3)
    screen = partial(core.screen_by_correlation, rung_two.space, residuals)
    both = finish(screen(options(60)))
    rest = finish(screen(options(30, excluded=both[:30, -1])))
    np.testing.assert_array_equal(rest, both[30:])


def test_copies_collapse_to_the_simplest(rung_two):
    a, b = rung_two.features[:2]
    for y, text in [(2 - 3 * a, "x0"), (a / b, "div(x0, x1)"), (np.log(a), "log(x0)")]:
        state = finish(core.screen_by_correlation(rung_two.space, [y], options(2)))
        assert rung_two.text(state[0, 2:5]) == text
        assert state[0, 0] == 0 < state[1, 0]


@pytest.mark.parametrize(("fitting", "expected"), [("plain", 1), ("origin", 2), ("log", 3)])
def test_shifted_copies_collapse_only_with_an_intercept(fitting, expected):
    a = generated("positive", 1, 9)[0]
    case = Case(
        [a, 3 * a, a + 1, 10 - a][: 3 + (fitting == "log")], Grammar(), make_rows(9, fitting)
    )
    assert len(case.everything()) == expected


def test_the_guards_refuse_poles_and_spikes():
    features = np.vstack([generated("signed", 10, 120), generated("heavy", 10, 120) ** 0.25])
    case = Case(features, Grammar(["mul div inv"]))
    y = features[10] / features[0] + (features[11] * features[12])
    loss_of = partial(oracles.correlation_losses, residuals=[y], rows=case.rows)
    smooth = np.array([term.is_tame(case.box, 3) for term in case.terms])
    even = (case.descriptors**2).max(axis=1) <= 0.25
    for excess, share, allowed in [
        (3, 1, smooth),
        (np.inf, 0.25, even),
        (3, 0.25, smooth & even),
    ]:
        guarded = options(20, excess=excess, share=share)
        state = finish(core.screen_by_correlation(case.space, [y], guarded))
        assert_best(case, state, 20, loss_of, allowed)
        _, matches = oracles.nearest(case.standardised(state[:, 2:5]), case.descriptors)
        assert allowed[matches].all()


def test_a_residual_of_zero_selects_the_simplest():
    case = pairs_case()
    state = finish(core.screen_by_correlation(case.space, np.zeros((1, 41)), options(3)))
    assert [case.text(recipe) for recipe in state[:, 2:5]] == ["x0", "x1", "x2"]


def test_any_split_of_a_screening_gives_the_same_state(rung_two):
    space, residuals = rung_two.space, residuals_of(rung_two, 10)
    assert_splits_agree(lambda: core.screen_by_correlation(space, residuals, options(40)))
    terms = rung_two.everything()[:2, 2:5]
    assert_splits_agree(lambda: core.screen_by_error_drop(space, terms, residuals[0], options(9)))
