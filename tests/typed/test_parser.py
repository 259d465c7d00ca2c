import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulas import AA, R
from hisisso import InputError, Unit
from hisisso.model.graph import column, evaluate
from hisisso.typed.parser import parse

VALUES = {"a": 1.5, "b": 0.25, "c": 2.0}
SYMBOLS = {name: column(name) for name in VALUES}


def value(text):
    return evaluate([parse(text, SYMBOLS)], {name: [x] for name, x in VALUES.items()})[0, 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b^2*c", 1.625),
        ("-c^2", -4),
        ("c^-1", 0.5),
        ("c^3^2", 512),
        ("c**(1/2)", np.sqrt(2)),
        ("a/b/c", 3),
        ("ln(c) − log(b)", np.log(8)),
        ("cbrt(-8) + abs_diff(b, a)\n × +.5e1", 4.25),
        ("sin(pi/2)*`c`", 2),
    ],
)
def test_values(text, expected):
    assert value(text) == pytest.approx(expected)


arithmetic = st.recursive(
    st.sampled_from(["a", "b", "c", "2.", "0.5"]),
    lambda parts: (
        st.builds("{} {} {}".format, parts, st.sampled_from(["+", "-", "*", "/", "**"]), parts)
        | st.builds(str.format, st.sampled_from(["({})", "-{}", "abs({})"]), parts)
    ),
    max_leaves=6,
)


@given(arithmetic)
def test_precedence_is_pythons(text):
    try:
        expected = eval(text, {"abs": lambda x: abs(float(x))}, dict(VALUES))
    except (ArithmeticError, TypeError):
        return
    if isinstance(expected, float):
        assert value(text) == value(text.replace("**", "^")) == pytest.approx(expected)


def test_names_are_only_labels():
    for name in ["lambda", "pi", "exp", "µ", "_0", "None"]:
        assert parse(name, {name: R}) is R
    assert parse("`B'`*`a``b`").args == (column("B'"), column("a`b"))


def test_units():
    assert parse("2*r^(2/3)", {"r": R}).unit == Unit.parse("AA^(2/3)")
    assert parse("r + 1.5 [Å]", {"r": R}).unit == AA


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd()", "no function '__import__'"),
        ("a.real", "'.' at character 2"),
        ("a[0]", "not allowed"),
        ("a if b else c", "'if' is neither"),
        ("a = b", "right-hand side"),
        ("sqr(a)", "Did you mean 'sqrt'"),
        ("A + 1", "Did you mean 'a'"),
        ("2a", r"Write \* for a product"),
        ("(a)(b)", "operator is missing"),
        ("sqrt(a, b)", "takes 1"),
        ("sqrt(*a)", "out of place"),
        ("sqrt(**a)", "out of place"),
        ("a, b", "out of place"),
        ("(a", "brackets do not match"),
        ("`a", "never closed"),
        ("", "missing"),
        ("1e999", "too large"),
        pytest.param("(" * 101 + "a" + ")" * 101, "limit of 100", id="deep"),
        pytest.param("-" * 501 + "a", "limit of 500", id="many"),
        pytest.param("a" * 10_001, "limit of 10,000", id="long"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, SYMBOLS)


def test_formulas_at_the_limits_are_read():
    assert value("+".join("b" * 501)) == 501 / 4
    assert value("abs(" * 100 + "a" + ")" * 100) == 1.5


@given(st.lists(st.sampled_from([*"ab2+-*/^(),`[]. ", "sqrt", "pow(", "**", "e"]), max_size=9))
def test_any_text_is_read_or_refused(words):
    try:
        expr = parse("".join(words))
    except InputError:
        return
    assert str(parse(str(expr))) == str(expr)
