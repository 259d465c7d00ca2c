import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formulas import TABLE, assert_same_predictions, examples, expected_predictions, models
from hisisso import InputError, Model, load
from hisisso.model import storage
from hisisso.model.graph import column

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format1"
KINDS = list(examples())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def document(kind="linear"):
    return json.loads((FIXTURES / f"{kind}.json").read_bytes())


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_version_1_still_predict(kind):
    model = load(FIXTURES / f"{kind}.json")
    assert_same_predictions(model.predict(TABLE), expected_predictions()[kind])
    assert model == examples()[kind]


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_version_2_still_predict(kind):
    model = load(FIXTURES.with_name("format2") / f"{kind}.json")
    assert_same_predictions(model.predict(TABLE), expected_predictions()[kind])
    assert model == examples()[kind]


def test_a_file_with_fills_categories_and_conversions_still_predicts():
    model = load(FIXTURES.with_name("format2") / "coded.json")
    table = {"T (K)": [300.0, np.nan, 400.0], "phase": ["fcc", "bcc", None]}
    expected = 1 + 2 * np.sqrt([300, 293.15, 400]) + 5 * np.array([1, 0, 0.25])
    assert model.predict(table) == pytest.approx(expected)


@given(models() | st.sampled_from(list(examples().values())))
def test_round_trip(path, model):
    model.save(path)
    assert load(path) == model


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3.*Upgrade"),
        ({"format": "other"}, "not a model file"),
        ({"link": "probit"}, "link must be"),
        ({"target": None}, '"target" holds a value of the wrong type'),
        ({"coefficients": [1.0]}, "shape"),
        ({"coefficients": [1.0, float("nan")]}, "not finite"),
        ({"intercept": 10**400}, "not finite"),
        ({"unit": "eV/"}, "malformed"),
        ({"descriptors": [-1, 0]}, "not defined before"),
        ({"nodes": [{"op": "sqrt", "args": [0]}] * 4}, "in node 0.*not defined before"),
        ({"nodes": [{"op": "eval"}] * 4}, "no operator 'eval'"),
        ({"nodes": [{"op": "add"}] * 4}, "add takes 2"),
        ({"nodes": [{"op": "column"}] * 4}, '"name" is missing'),
        ({"nodes": [{"op": "column", "name": "x", "fill": "0"}] * 4}, '"fill" holds a value'),
        ({"nodes": [{"op": "column", "name": "x", "source": "s"}] * 4}, '"category" is missing'),
        ({"nodes": [{}] * (storage.MAX_NODES + 1)}, "over the limit of 50,000"),
    ],
)
def test_damaged_documents(path, change, message):
    path.write_text(json.dumps(document() | change))
    with pytest.raises(InputError, match=rf"model\.json.*{message}"):
        load(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        pytest.param(b"", "not JSON", id="empty"),
        pytest.param(b'{"format": "hisisso-mo', "not JSON", id="cut short"),
        pytest.param(b"\x80\x04\x95pickle", "not JSON", id="binary"),
        pytest.param(b"[1]", "not a model file", id="other JSON"),
        pytest.param(b"[" * 1_000_000, "nested too deeply", id="deep"),
        pytest.param(b" " * (storage.MAX_BYTES + 1), "16 MiB", id="large"),
    ],
)
def test_damaged_bytes(path, data, message):
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        load(path)


def places(value):
    """Every (container, key) inside a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("kind", ["hierarchy", "multi_task", "several_targets"])
def test_any_one_wrong_value_is_refused_or_gives_a_sound_model(path, kind):
    content, refused = document(kind), 0
    for container, key in list(places(content)):
        right = container[key]
        for container[key] in (None, True, -1, 1.5, "", "x", [], [[]], [0], {}):
            path.write_text(json.dumps(content))
            try:
                model = load(path)
            except InputError:
                refused += 1
            else:
                assert str(model)
                assert compile(model.to_python(), "export", "exec")
        container[key] = right
    assert refused > 100


def test_a_model_past_the_limits_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(InputError, match=r"Cannot save.*limit"):
        Model([column("x" * 2000)], [1.0]).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
