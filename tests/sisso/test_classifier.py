import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, lsq_linear, minimize
from scipy.spatial import ConvexHull
from sklearn.utils.estimator_checks import parametrize_with_checks

import oracles
from hisisso import InputError, Model, Ranking, SISSOClassifier, datasets, load, plots
from hisisso._engine import core
from spaces import Case, as_recipes, assert_splits_agree, finish, generated, make_rows, options

SEARCHES = pytest.mark.parametrize("search", ["classic", "refined"])
FITTINGS = pytest.mark.parametrize("fitting", ["plain", "weights", "tasks", "tasks weights"])
PENALTY, SHARE_STEPS = 1e-7, 2**18


def labels_for(columns, classes, rows, noise=0.7):
    """Classes that partly overlap. With tasks, the first task lacks class 0."""
    rng = np.random.default_rng(classes)
    score = rng.normal(size=len(columns)) @ standardised(columns) / np.sqrt(len(columns))
    labels = np.argsort(np.argsort(score + noise * rng.normal(size=rows.count)))
    labels = labels * classes // rows.count
    return labels if rows.tasks is None else np.maximum(labels, rows.tasks == 0)


def standardised(columns, weights=None):
    centred = columns - np.average(columns, 1, weights)[:, None]
    deviations = np.sqrt(np.average(centred**2, 1, weights))[:, None]
    return centred / np.where(deviations > 1e-14 * np.abs(columns).max(1)[:, None], deviations, 1)


def shares(rows):
    weights = np.ones(rows.count) if rows.weights is None else rows.weights
    return weights / weights.sum()


def in_hull(hosts, guests):
    """By one linear program: the least L1 distance of each guest from a mixture of the hosts."""
    lifted = np.vstack([hosts, np.ones(hosts.shape[1])])
    slack = np.eye(len(lifted))
    block = np.hstack([lifted, slack, -slack])
    cost = np.r_[np.zeros(hosts.shape[1]), np.ones(2 * len(lifted))]
    count = guests.shape[1]
    wanted = np.vstack([guests, np.ones(count)]).T.ravel()
    best = linprog(np.tile(cost, count), A_eq=np.kron(np.eye(count), block), b_eq=wanted)
    return best.x.reshape(count, -1) @ cost < 1e-7


def near_hull(hosts, guests, margin):
    """By non-negative least squares, with a heavy row that makes the mixture add up to 1."""
    lifted = np.vstack([hosts, np.full(hosts.shape[1], 1e5)])
    fits = [lsq_linear(lifted, np.r_[g, 1e5], (0, np.inf), "bvls", tol=1e-14) for g in guests.T]
    return np.array([np.linalg.norm(fit.fun) <= margin for fit in fits])


def hulls_entered(columns, labels, rows, margin=0.0):
    """For each row, how many other classes of its task have it in their hull."""
    counts = np.zeros(rows.count, int)
    for task in rows.masks():
        for label in np.unique(labels[task]):
            hosts, guests = task & (labels == label), task & (labels != label)
            if guests.any() and margin:
                counts[guests] += near_hull(columns[:, hosts], columns[:, guests], margin)
            elif guests.any():
                points = standardised(columns)
                counts[guests] += in_hull(points[:, hosts], points[:, guests])
    return counts


def rivals(labels, rows):
    return max(1, *(len(set(labels[task]) - {-1}) - 1 for task in rows.masks()))


def hinge(planes, points, labels, weights):
    """Weston and Watkins' squared hinge loss with its gradient. `labels` index the planes."""
    lifted = np.vstack([points, np.ones(len(labels))])
    planes, own = planes.reshape(-1, len(lifted)), (labels, np.arange(len(labels)))
    scores = planes @ lifted
    gaps = np.maximum(1 + scores - scores[own], 0)
    gaps[own] = 0
    spread = (planes - planes.mean(axis=0)) * np.r_[np.ones(len(points)), 0]
    loss = np.sum(weights * gaps**2) + PENALTY * len(planes) * np.sum(spread**2)
    gaps[own] = -gaps.sum(axis=0)
    return loss, 2 * ((gaps * weights) @ lifted.T + PENALTY * len(planes) * spread).ravel()


def boundaries(columns, labels, rows):
    """Each task's rows, the arguments of its `hinge`, and SciPy's minimum of that."""
    for task in rows.masks():
        present, codes = np.unique(labels[task], return_inverse=True)
        weights = shares(rows)[task]
        arguments = (standardised(columns[:, task], weights), codes, weights)
        start = np.zeros(len(present) * (len(columns) + 1))
        yield task, arguments, minimize(hinge, start, arguments, jac=True, tol=1e-11)


def crossings(a, b):
    """Where an edge of one hull in the plane passes through an edge of the other."""
    first, second = (
        [points.T[edge] for edge in ConvexHull(points.T).simplices] for points in (a, b)
    )
    found = []
    for (p, q), (r, s) in itertools.product(first, second):
        along = np.linalg.solve(np.c_[q - p, r - s], r - p)
        found += [p + along[0] * (q - p)] * bool(((along > 0) & (along < 1)).all())
    return found


def doubted(points, second, inside, weights):
    """The further rows of two classes that count, where no plane separates those outside hulls."""
    if len(points) < 3:
        crossed = len(points) == 2 and len(crossings(points[:, ~second], points[:, second])) > 2
        return np.full(len(second), crossed)
    start, arguments = np.zeros(2 * len(points) + 2), (points, second.astype(int), weights)
    planes = minimize(hinge, start, arguments, jac=True, tol=1e-13).x.reshape(2, -1)
    leads = (planes[1] - planes[0])[:-1] @ points
    if leads[~second & ~inside].max(initial=-np.inf) < leads[second & ~inside].min(initial=np.inf):
        return np.zeros(len(second), bool)
    return np.where(second, leads <= leads[~second].max(), leads >= leads[second].min())


def overlaps_counted(columns, labels, rows, margin=0.0):
    """For each row, the other classes with which the classic search has it overlap."""
    counts, weights = np.zeros(rows.count, int), shares(rows)
    for task in rows.masks():
        points = np.zeros_like(columns)
        points[:, task] = standardised(columns[:, task], weights[task])
        for a, b in itertools.combinations(np.unique(labels[task]), 2):
            pair = task & np.isin(labels, (a, b))
            inside = (
                hulls_entered(columns[:, pair], labels[pair], make_rows(pair.sum()), margin) > 0
            )
            counts[pair] += inside | doubted(
                points[:, pair], labels[pair] == b, inside, weights[pair]
            )
    return counts


def separation(labels, margin=0.0, by_overlap=False):
    return core.Separation(labels, np.ones(len(labels)), margin, by_overlap)


def fit_classes(columns, labels, rows, margin=0.0):
    space = Case(columns, oracles.Grammar(), rows).space
    recipes, members = as_recipes(len(columns)), [list(range(len(columns)))]
    tasks, listed, (fit,) = core.fit_classes(space, recipes, members, separation(labels, margin), 1)
    return tasks, listed, *fit


def share_in(state):
    return np.floor(state[:, 0] * core.LOSS_GRID * (SHARE_STEPS + 1) + 1e-4) / SHARE_STEPS


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", ["signed", "scaled", "whole"])
@pytest.mark.parametrize(
    ("classes", "fitting"), [(2, "plain"), (3, "weights"), (4, "plain"), (3, "tasks weights")]
)
def test_hull_overlap_equals_linear_programming(dimension, kind, classes, fitting):
    columns, rows = generated(kind, dimension, 90), make_rows(90, fitting)
    labels = labels_for(columns, classes, rows, noise=1.5)
    expected = hulls_entered(columns, labels, rows) > 0
    np.testing.assert_array_equal(fit_classes(columns, labels, rows)[3] > 0, expected)
    assert expected.any() or dimension == 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("dimension", "flat"), [(2, 0), (2, 1), (3, 1), (3, 2), (4, 2), (4, 3)])
def test_flat_hulls_with_repeated_points(dimension, flat, seed):
    rng, rows = np.random.default_rng(seed), make_rows(60)
    columns = rng.normal(size=(dimension, flat)) @ rng.integers(-3, 4, (flat, 60)) + 5
    columns[:, 45:] += rng.normal(size=(dimension, 15)) * 10.0 ** rng.integers(-4, 1, 15)
    columns[:, 20] = columns[:, 0]
    labels = (np.arange(60) >= 15).astype(int)
    expected = hulls_entered(columns, labels, rows) > 0
    np.testing.assert_array_equal(fit_classes(columns, labels, rows)[3] > 0, expected)
    assert expected[[0, 20]].all()
    assert not expected[45:].any()


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
@pytest.mark.parametrize("fitting", ["plain", "tasks weights"])
@pytest.mark.parametrize("margin", [0.03, 0.4])
def test_the_margin_is_a_distance_in_the_descriptors_units(dimension, fitting, margin):
    columns = generated("signed", dimension, 150) * np.array([[1], [3], [0.2], [1]])[:dimension]
    rows = make_rows(150, fitting)
    labels = labels_for(columns, 3, rows, noise=0.3)
    expected = hulls_entered(columns, labels, rows, margin) > 0
    np.testing.assert_array_equal(fit_classes(columns, labels, rows, margin)[3] > 0, expected)


@FITTINGS
@pytest.mark.parametrize("noise", [0.0, 0.7])
@pytest.mark.parametrize(
    ("dimension", "classes"), [(1, 2), (2, 2), (2, 4), (4, 3), (2, 14), (3, 2)]
)
def test_boundaries_equal_scipys_minimum(dimension, classes, noise, fitting):
    columns, rows = generated("scaled", dimension, 70), make_rows(70, fitting)
    labels = labels_for(columns, classes, rows, noise)
    tasks, listed, planes, *_ = fit_classes(columns, labels, rows)
    for index, (task, arguments, best) in enumerate(boundaries(columns, labels, rows)):
        assert listed[tasks == index].tolist() == np.unique(labels[task]).tolist()
        ours = planes[tasks == index]
        scores = ours[:, :-1] @ columns[:, task] + ours[:, -1:]
        lifted = np.vstack([arguments[0], np.ones(task.sum())])
        loss = hinge(np.linalg.lstsq(lifted.T, scores.T)[0].T, *arguments)[0]
        assert loss == pytest.approx(best.fun, rel=1e-5, abs=1e-14)


def range_overlap(values, labels, rows, margin):
    total = 0
    for task in rows.masks():
        reach = margin + 1e-9 * values[task].std()
        for label in set(labels[task]) - {-1}:
            hosts = values[task & (labels == label)]
            within = (values >= hosts.min() - reach) & (values <= hosts.max() + reach)
            total += shares(rows)[within & task & (labels != label) & (labels >= 0)].sum()
    return total / rivals(labels, rows)


@FITTINGS
@pytest.mark.parametrize(("classes", "margin", "sets"), [(2, 0, 1), (3, 0.0501, 1), (3, 0, 3)])
@pytest.mark.parametrize("kind", ["positive", "whole"])
def test_screening_by_overlap_equals_brute_force(kind, classes, margin, sets, fitting):
    columns, rows = generated(kind, 7, 45), make_rows(45, fitting)
    case = Case(columns, oracles.Grammar(["add sub mul div square"]), rows)
    whole = labels_for(columns[:2], classes, rows, 0.3)
    labels = np.tile(whole, (sets, 1))
    if sets > 1:
        labels[np.random.default_rng(0).random(labels.shape) < 0.4] = -1

    def loss(values):
        return min(range_overlap(values, each, rows, margin) for each in labels)

    state = finish(
        core.screen_by_overlap(case.space, separation(whole, margin), labels, options(10))
    )
    every = [loss(case.values(recipe)) for recipe in case.everything()[:, 2:5]]
    assert share_in(state) == pytest.approx([loss(case.values(r)) for r in state[:, 2:5]], abs=1e-5)
    assert share_in(state) == pytest.approx(sorted(every)[:10], abs=1e-5)


def test_screening_breaks_ties_by_the_gap_or_the_common_range():
    def column(shift):
        return np.r_[0, 1, 9, 10, shift + np.array([0, 1.5, 8.5, 10])]

    shifts = [9.2, 10.5, 14, 9.7, 11]
    case = Case([column(shift) for shift in shifts], oracles.Grammar())
    labels = [0] * 4 + [1] * 4
    state = finish(core.screen_by_overlap(case.space, separation(labels), [labels], options(5)))
    assert [shifts[i] for i in state[:, 3]] == sorted(shifts, reverse=True)


def separating(case, labels, by_overlap, dimension, keep):
    recipes, wanted = as_recipes(len(case.features)), core.SubsetOptions(dimension, keep)
    return core.separating_subsets(
        case.space, recipes, separation(labels, 0.0, by_overlap), wanted, 1
    )


def misclassified(columns, labels, rows):
    total = 0
    for _, (points, codes, weights), best in boundaries(columns, labels, rows):
        planes = best.x.reshape(-1, len(points) + 1)
        total += weights @ ((planes[:, :-1] @ points + planes[:, -1:]).argmax(axis=0) != codes)
    return total


@pytest.mark.parametrize("by_overlap", [True, False])
@pytest.mark.parametrize(("classes", "fitting"), [(2, "plain"), (3, "tasks weights")])
@pytest.mark.parametrize(("dimension", "count"), [(1, 12), (2, 7), (3, 6)])
def test_subset_searches_equal_brute_force(dimension, count, classes, fitting, by_overlap):
    columns, rows = generated("signed", count, 60), make_rows(60, fitting)
    labels = labels_for(columns[:3], classes, rows)

    def loss(members):
        if not by_overlap:
            return misclassified(columns[members], labels, rows)
        return (
            shares(rows) @ overlaps_counted(columns[members], labels, rows) / rivals(labels, rows)
        )

    losses = {m: loss(list(m)) for m in itertools.combinations(range(count), dimension)}
    case = Case(columns, oracles.Grammar(), rows)
    state = finish(separating(case, labels, by_overlap, dimension, 5))
    members = [tuple(sorted(row)) for row in state[:, 2 : 2 + dimension].tolist()]
    assert share_in(state) == pytest.approx([losses[m] for m in members], abs=1e-5)
    assert share_in(state) == pytest.approx(sorted(losses.values())[:5], abs=1e-5)


@pytest.mark.parametrize("kind", ["signed", "scaled", "heavy", "whole", "parallel"])
@pytest.mark.parametrize(
    ("count", "classes", "fitting"),
    [(33, 2, "plain"), (300, 4, "tasks weights"), (1100, 2, "plain")],
)
def test_the_sieve_in_the_plane_loses_no_pair(kind, count, classes, fitting):
    columns, rows = generated(kind, 12, count), make_rows(count, fitting)
    columns = np.vstack([columns, columns[:6] + columns[6:], columns[:6] ** 3])
    labels, case = labels_for(columns[:3], classes, rows), Case(columns, oracles.Grammar(), rows)
    # With room for every pair there is no bar, and nothing is ruled out.
    every = finish(separating(case, labels, True, 2, 300))
    for keep in (1, 20):
        np.testing.assert_array_equal(finish(separating(case, labels, True, 2, keep)), every[:keep])


def measured(columns, labels, margin=0.0, convex=None):
    """The rows and the size of the classic search's overlap, in all these columns."""
    space = Case(columns, oracles.Grammar()).space
    classes = core.Separation(
        labels, np.ones(len(labels)) if convex is None else convex, margin, True
    )
    wanted = core.SubsetOptions(len(columns), 1)
    state = finish(core.separating_subsets(space, as_recipes(len(columns)), classes, wanted, 1))
    (share,), (size,) = core.overlaps_of(space, classes, state[:, 0] * core.LOSS_GRID)
    return round(share * len(labels)), size


@pytest.mark.parametrize("margin", [0.0, 0.1])
def test_overlaps_in_the_plane_equal_brute_force(margin):
    outcomes = set()
    for seed in range(25):
        rng, labels = np.random.default_rng(seed), np.arange(30) % 2
        columns = rng.normal(size=(2, 2)) @ rng.normal(labels * rng.uniform(0, 4), size=(2, 30))
        count, size = measured(columns, labels, margin)
        assert count == overlaps_counted(columns, labels, make_rows(30), margin).sum()
        a, b = (standardised(columns)[:, labels == label] for label in (0, 1))
        corners = [*crossings(a, b), *b.T[in_hull(a, b)], *a.T[in_hull(b, a)]]
        outcomes.add("crossed" if count == 30 else "met" if corners else "apart")
        if not corners:
            differences = (a[:, :, None] - b[:, None]).reshape(2, -1)
            near = [near_hull(differences, np.zeros((2, 1)), -size * f)[0] for f in (0.99, 1.01)]
            assert near == [False, True]
        elif count < 30:
            smaller = min(ConvexHull(points.T).volume for points in (a, b))
            assert size == pytest.approx(ConvexHull(corners).volume / smaller, abs=1e-4)
    assert outcomes == {"crossed", "met", "apart"}


def test_rows_that_differ_by_rounding_make_no_edge():
    """Few distinct values put many rows on each edge and corner of a hull."""
    for seed in range(20):
        rng = np.random.default_rng(seed)
        a, b, c = rng.integers(1, 5, (3, 80))
        columns, labels = np.array([a / 3 * b / b - c / 7, a / 3 * c * b / b]), np.arange(80) % 2
        expected = (hulls_entered(columns, labels, make_rows(80)) > 0).sum()
        assert measured(columns, labels)[0] in (expected, 80)


@pytest.mark.parametrize("dimension", [2, 3, 4])
def test_rows_on_a_curve_overlap_although_no_hull_holds_one(dimension):
    x, labels = np.linspace(1, 2, 24), np.arange(24) // 2 % 2
    columns = np.array([x, np.exp(x), 1 / x, x**6])[:dimension]
    assert not hulls_entered(columns, labels, make_rows(24)).any()
    assert measured(columns, labels)[0] >= (24 if dimension == 2 else 12)
    assert measured(columns, labels, convex=labels == 0)[0] >= 12
    assert measured(columns, (x > 1.5).astype(int))[0] == 0


def test_a_class_on_a_line_overlaps_wholly():
    columns, labels = generated("positive", 2, 20), np.arange(20) % 2
    columns[0, labels == 1] = 9
    assert measured(columns, labels) == (20, pytest.approx(1, abs=1e-4))


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_a_class_without_a_hull_counts_only_its_rows_in_the_others(dimension):
    columns = generated("signed", dimension, 80)
    distances = np.linalg.norm(standardised(columns), axis=0) + generated("signed", 1, 80, 1)[0] / 3
    labels = (distances > np.median(distances)).astype(int)
    expected = in_hull(columns[:, labels == 0], columns[:, labels == 1]).sum()
    assert 0 < expected == measured(columns, labels, convex=labels == 0)[0] < 30


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_noisy_classes_get_no_functions_of_one_column(dimension, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(0.5, 3, (1060, 4)), columns=list("abcd"))
    y = X.eval("a + b - c - d") + rng.normal(0, 0.7, len(X)) > 0
    settings = {"operators": "add sub square exp log", "n_select": 15, "search": "classic"}
    fitted = SISSOClassifier(dimension, 1, **settings).fit(X[:60], y[:60])
    assert len(fitted.model_.columns) > 2
    assert fitted.score(X[60:], y[60:]) > 0.75


def test_a_surrounded_class_is_found_if_the_other_has_no_hull():
    X = pd.DataFrame(generated("positive", 4, 90).T, columns=list("abcd"))
    y = np.where(np.abs(X["a"] * X["b"] - 3) < 1, "window", "outside")
    fitted = quick(dimension=1, search="classic", nonconvex=["outside"]).fit(X, y)
    assert (str(fitted.model_.descriptors[0]), fitted.overlapping_.sum()) == ("a*b", 0)
    by_task = quick(dimension=1, search="classic", task="lab", nonconvex={"q": ["outside"]})
    X["lab"] = np.where((np.arange(90) < 60) | (X["a"] * X["b"] > 4), "q", "p")
    assert not by_task.fit(X, y).overlapping_.any()


def test_near_copies_take_no_places(table):
    labels = labels_for(table.to_numpy().T, 2, make_rows(len(table)))
    settings = {"dimension": 1, "operators": "mul div sqrt cbrt", "rung": 2, "search": "classic"}
    plain = quick(**settings).fit(table, labels).screened()
    freed = quick(**settings, free_copies=True).fit(table, labels).screened()
    pd.testing.assert_frame_equal(freed[:20], plain)
    values = Model(freed["descriptor"].tolist(), np.ones(len(freed))).transform(table)
    overlaps = freed["overlap"].to_numpy()
    alike = (np.abs(np.corrcoef(values.T)) > 0.99) & (overlaps == overlaps[:, None])
    distinct = []
    for place in range(len(freed)):
        distinct += [place] * (not alike[place, distinct].any())
    assert (len(distinct), distinct[-1] + 1) == (20, len(freed))
    assert len(freed) > 20
    rows = make_rows(len(table))
    assert overlaps.tolist() == [round(120 * range_overlap(v, labels, rows, 0)) for v in values.T]


@pytest.mark.parametrize("by_overlap", [True, False])
def test_subset_searches_do_not_depend_on_threads_or_shards(by_overlap):
    columns, rows = generated("whole", 40, 200), make_rows(200)
    case, labels = Case(columns, oracles.Grammar(), rows), labels_for(columns[:3], 2, rows)
    assert_splits_agree(lambda: separating(case, labels, by_overlap, 2, 12))


@pytest.fixture
def table():
    return pd.DataFrame(
        generated("positive", 4, 120).T, columns=["r (AA)", "s (AA)", "E (eV)", "n"]
    )


def phases(table, classes=3):
    """Wedges in the plane of r/s and E*n."""
    r, s, energy, n = table.to_numpy().T
    scores = np.array([3 * r / s, energy * n, np.full(len(r), 3.0)])[:classes]
    return pd.Series(np.array(["rock salt", "β", "it's"])[scores.argmax(axis=0)], name="phase")


def quick(**settings):
    return SISSOClassifier(**{"rung": 1, "operators": "add sub mul div", "n_select": 20} | settings)


@SEARCHES
@pytest.mark.parametrize("classes", [2, 3])
def test_planted_classes_are_separated_and_new_rows_predicted(table, search, classes):
    fitted = quick(search=search).fit(table, phases(table, classes))
    assert fitted.score(table, phases(table, classes)) == 1
    new = pd.DataFrame(generated("positive", 4, 500, seed=1).T, columns=table.columns)
    assert fitted.score(new, phases(new, classes)) > 0.93
    assert fitted.classes_.tolist() == sorted(set(phases(table, classes)))


@SEARCHES
@pytest.mark.parametrize("fitting", ["plain", "tasks weights"])
def test_listed_errors_and_overlaps_are_the_models_own(table, search, fitting):
    rows = make_rows(len(table), fitting)
    labels = labels_for(table.to_numpy().T, 3, rows)
    X, task = (table, None) if rows.tasks is None else (table.assign(lab=rows.tasks), "lab")
    estimator = quick(search=search, task=task, ranking=Ranking(n_models=3))
    fitted = estimator.fit(X, labels, rows.weights)
    for row in fitted.models_.itertuples():
        assert row.errors == np.sum(row.model.predict(X) != labels) > 0
        counted = overlaps_counted if search == "classic" else hulls_entered
        assert row.overlap == np.count_nonzero(counted(row.model.transform(X).T, labels, rows))
    best = fitted.classes_[fitted.decision_function(X).argmax(axis=1)]
    np.testing.assert_array_equal(best, fitted.predict(X))
    if task:
        assert 0 not in fitted.predict(X.assign(lab=0))


@SEARCHES
def test_tasks_have_their_own_boundaries(table, search):
    X = table.assign(lab=["a", "b", "only one class"] * 40)
    high = table["r (AA)"] / table["s (AA)"] > X["lab"].map({"a": 0.8, "b": 1.3}).fillna(0)
    y = (high ^ (X["lab"] == "b")).rename("stable")
    fitted = quick(search=search, task="lab").fit(X, y)
    assert fitted.model_.dimension == 1
    assert fitted.predict(X).tolist() == y.tolist()
    assert (fitted.decision_function(X) > 0).tolist() == y.tolist()


@SEARCHES
def test_any_threads_give_one_result(table, search):
    labels = labels_for(table.to_numpy().T, 3, make_rows(len(table)))
    results = [
        quick(rung=2, search=search, n_jobs=threads).fit(table, labels).models_["formula"].tolist()
        for threads in (1, 2, 3)
    ]
    assert results[0] == results[1] == results[2]


@SEARCHES
@pytest.mark.parametrize("rung", [1, 2])
def test_octets_are_separated_without_overlap(data_dir, search, rung):
    data = datasets.load_octets()
    X, y = data.features, data.targets["Class"].to_numpy()
    fitted = SISSOClassifier(rung=rung, search=search).fit(X, y)
    assert fitted.model_.dimension <= 2
    assert not hulls_entered(fitted.model_.transform(X).T, y, make_rows(len(y))).any()
    assert fitted.score(X, y) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_saved_and_exported_models_predict_the_same_labels(table, classes, tmp_path):
    y = phases(table, classes)
    fitted = quick().fit(table, y)
    fitted.model_.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert copy.predict(table).tolist() == y.tolist()
    exec(fitted.model_.to_python(), scope := {})
    assert list(scope["predict"](table)) == y.tolist()
    assert all(label in str(fitted.model_) for label in set(y))
    assert "rock" in fitted.model_.latex()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_map_shades_each_point_in_its_predicted_class(table, classes):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    y = phases(table, classes)
    fitted = quick().fit(table, y)
    figure = plots.class_map(fitted, table, y)
    points, patches = fitted.model_.transform(table), figure.axes[0].patches
    for label, region in zip(fitted.classes_, patches[classes:], strict=True):
        np.testing.assert_array_equal(region.get_path().contains_points(points), y == label)
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"margin": -1}, np.arange(120) % 2, "margin"),
        ({"nonconvex": [1]}, np.arange(120) % 2, "nonconvex applies to the classic search"),
        ({"nonconvex": [2]}, np.arange(120) % 2, "there is no class 2"),
        ({"nonconvex": [0, 1]}, np.arange(120) % 2, "no class with a hull"),
        ({"search": "hull"}, np.arange(120) % 2, "search"),
        ({}, np.arange(120) % 40, "40 classes.*SISSORegressor"),
        ({}, np.zeros(120, int), "class"),
        ({}, np.linspace(0, 1, 120), "continuous"),
    ],
)
def test_bad_input_is_named(table, settings, y, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(table, y)


@parametrize_with_checks(
    [SISSOClassifier(2, 1, n_select=5, search=s) for s in ("refined", "classic")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_reference_class_prints_as_zero():
    X = np.random.default_rng(0).uniform(1, 2, (40, 2))
    model = SISSOClassifier(dimension=1, rung=1).fit(X, X[:, 0] > X[:, 1]).model_
    assert "score of False = 0\n" in str(model)
    assert model.formula.startswith("False: 0; True: ")


@pytest.mark.parametrize(
    "setting", [{"metric": "max_error"}, {"task_weighting": "equal"}, {"task_score": "mean"}]
)
def test_a_ranking_that_would_be_ignored_is_refused(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} applies to regression"):
        SISSOClassifier(ranking=Ranking(**setting)).fit(np.eye(4), [0, 0, 1, 1])
