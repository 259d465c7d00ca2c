"""Random and example formulas for the model's tests, and a NumPy oracle for their values."""

import warnings

import numpy as np
from hypothesis import strategies as st

from hisisso import UndefinedWarning, Unit
from hisisso.model import Heads, Model
from hisisso.model.graph import apply, column, constant, named, power

UNARY = {
    "inv": lambda x: 1 / x,
    "square": lambda x: x**2,
    "cube": lambda x: x**3,
    "sixth": lambda x: x**6,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
    "exp": np.exp,
    "neg_exp": lambda x: np.exp(-x),
    "log": np.log,
    "log_abs": lambda x: np.log(np.abs(x)),
    "abs": np.abs,
    "neg": np.negative,
    "sin": np.sin,
    "tanh": np.tanh,
    "cos": np.cos,
    "tan": np.tan,
    "cauchy": lambda x: 1 / (np.pi * (1 + x**2)),
}
BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "abs_diff": lambda a, b: np.abs(a - b),
    "pow": np.power,
}
ODD_NAMES = [
    "E", "pi", "exp", "lambda", "np", "x1", "t0", "B'", "V_ad^2", "min:bulk_modulus", "κref.",
    "µ", "a b", "back`tick", '"""', "{0}", "line\nbreak", "\x1b[31m", "\\u{41}", "[red]x[/red]",
    "<script>$x$</script>", "%}\\input{f}", "__import__('os')", "2x",
]  # fmt: skip


def oracle(expr, table, nudge=lambda x: x):
    """The values of a tree by NumPy, with NaN after any step that is not finite."""
    rows = len(next(iter(table.values())))
    if not expr.args:
        return np.asarray(table[expr.name]) if expr.op == "column" else np.full(rows, expr.value)
    args = [oracle(arg, table, nudge) for arg in expr.args]
    if expr.op == "named":
        return args[0]
    with np.errstate(all="ignore"):
        values = nudge((UNARY | BINARY)[expr.op](*args))
    return np.where(np.isfinite([values, *args]).all(axis=0), values, np.nan)


def stable_rows(expr, table):
    """The rows on which rounding errors are not amplified, so that two evaluations must agree."""
    rng = np.random.default_rng(0)
    exact = oracle(expr, table)
    noisy = [
        oracle(expr, table, lambda x: x * (1 + 1e-12 * rng.normal(size=x.shape))) for _ in range(3)
    ]
    with np.errstate(all="ignore"):
        return np.isclose(noisy, exact, rtol=1e-9, atol=0, equal_nan=True).all(axis=0)


def assert_agree(actual, expected, rows=slice(None)):
    np.testing.assert_allclose(actual[rows], expected[rows], rtol=1e-7, atol=1e-12)


def table_for(names, rows=40):
    """Columns of both signs that start with a few rows of zeros, ones and large numbers."""
    rng = np.random.default_rng(1)
    return {
        name: np.r_[rng.choice([0.0, 0.0, 1.0, -1.0, 800.0], 10), rng.uniform(-2, 3, rows - 10)]
        for name in names
    }


def predict_quietly(model, table):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedWarning)
        return model.predict(table)


def exported(model):
    """The `predict` of a model's Python export."""
    namespace = {}
    exec(model.to_python(), namespace)
    return namespace["predict"]


numbers = st.sampled_from([0.0, 1.0, -1.0, 2.0, 3.0, 0.5, -2.5, 1.75, 0.3125, 1.5e-7, -4e12])
units = st.sampled_from([None, *map(Unit.parse, ["", "AA", "eV/AA^3", "m^(1/2)", "wt%"])])


def trees(leaves, unary=tuple(UNARY), binary=tuple(BINARY), name_parts=False, max_leaves=8):
    def grow(parts):
        options = [
            st.builds(apply, st.sampled_from(unary), parts),
            st.builds(apply, st.sampled_from(binary), parts, parts),
            st.builds(apply, st.sampled_from(binary), parts, parts),
            st.builds(power, parts, st.sampled_from([-2.0, -1.5, 0.0, 0.25, 0.5, 1.0, 4.0])),
        ]
        if name_parts:
            names = st.sampled_from(["s", "s_2", "y", *ODD_NAMES])
            options.append(st.builds(named, names, parts, units))
        return st.one_of(options)

    return st.recursive(leaves | st.builds(constant, numbers), grow, max_leaves=max_leaves)


odd_columns = st.builds(column, st.sampled_from(ODD_NAMES), units)


@st.composite
def models(draw, name_parts=True):
    descriptors = draw(st.lists(trees(odd_columns, name_parts=name_parts), max_size=3))
    link = draw(st.sampled_from(["identity", "identity", "log"]))
    coefficients = [draw(numbers) for _ in descriptors]
    intercept = draw(numbers if link == "identity" else st.sampled_from([0.0, 200.0]))
    target = draw(st.sampled_from(["y", *ODD_NAMES]))
    return Model(descriptors, coefficients, intercept, link=link, target=target, unit=draw(units))


def deep_hierarchy(stages):
    """Each stage uses the last three times, so the tree has over 3^stages nodes."""
    x = last = column("x")
    for _ in range(stages):
        terms = [apply("mul", last, x), apply("sin", last), apply("cos", last)]
        model = Model(terms, [0.25, 0.5, -0.125], 0.5)
        last = named("stage", model.expression, None)
    return model


def deep_values(x, stages):
    last = x
    for _ in range(stages):
        last = 0.5 + 0.25 * last * x + 0.5 * np.sin(last) - 0.125 * np.cos(last)
    return last


AA, EV = Unit.parse("AA"), Unit.parse("eV")
R, E = column("r_A", AA), column("E", EV)
TERMS = [apply("div", R, E), apply("sqrt", R)]
TABLE = {"r_A": np.array([1.0, 4.0, 9.0]), "E": np.array([2.0, -1.0, 3.0]), "site": ["A", "B", "A"]}


def examples():
    """One model of each kind, as saved under tests/fixtures."""
    linear = Model(TERMS, [2.0, -0.5], 3.0, target="a0", unit=AA)
    stage = named("a0_1", linear.expression, AA)
    typed = apply("add", constant(0.5, name="C0"), apply("pow", R, constant(1.5, name="C1")))
    rows, offsets = [[2.0, -0.5], [1.0, 4.0]], [3.0, -1.0]
    return {
        "linear": linear,
        "power_law": Model([R, apply("abs", E)], [-1.5, 2.0], 1.0, link="log", unit=EV),
        "hierarchy": Model(
            [apply("square", stage), apply("div", E, stage)], [0.25, 7.0], target="B0", unit=EV
        ),
        "typed": Model([typed], [1.0]),
        "multi_task": Model(TERMS, rows, offsets, heads=Heads(task="site", tasks=("A", "B"))),
        "several_targets": Model(
            TERMS, rows, offsets, heads=Heads(targets=("a0", "gap"), units=(AA, EV))
        ),
        "classifier": Model(TERMS, rows, offsets, heads=Heads(classes=("RS", "ZB"))),
    }


def expected_predictions():
    """What `examples` give on TABLE, worked out without the package."""
    r, e = TABLE["r_A"], TABLE["E"]
    first, second = 3 + 2 * r / e - 0.5 * np.sqrt(r), -1 + r / e + 4 * np.sqrt(r)
    return {
        "linear": first,
        "power_law": np.e * r**-1.5 * e**2,
        "hierarchy": 0.25 * first**2 + 7 * e / first,
        "typed": 0.5 + r**1.5,
        "multi_task": np.array([first[0], second[1], first[2]]),
        "several_targets": np.c_[first, second],
        "classifier": np.where(first >= second, "RS", "ZB"),
    }


def assert_same_predictions(actual, expected):
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-13, strict=True)
    else:
        assert actual.tolist() == expected.tolist()


def random_formula(random, depth):
    if not depth:
        return (
            column(f"x{random.integers(2)}") if random.random() < 0.7 else constant(random.normal())
        )
    op = random.choice([*UNARY, *BINARY, *BINARY])
    return apply(
        str(op),
        *(random_formula(random, random.integers(depth)) for _ in range(1 + (op in BINARY))),
    )
