"""A model's `Trust` in its file. JSON has no infinity, so null stands for it."""

import base64
import math
from collections.abc import Container, Iterable
from typing import Any

import numpy as np

from ..errors import InputError
from .calibration import Calibration
from .fields import NOTHING, checked, field, listed
from .measured import Measured
from .trust import Trust

# More would take up half of the file's limit.
_MOST_DIGESTS = 800_000


def trust_entry(trust: Trust) -> dict[str, Any]:
    calibration = trust.calibration
    return {
        "proved": trust.proved,
        "test_rmse": trust.test_rmse,
        "test_accuracy": trust.test_accuracy,
        "temperature": trust.temperature,
        "digits": trust.digits,
        "ranges": {name: list(ends) for name, ends in trust.ranges.items()},
        "widened": {name: list(ends) for name, ends in trust.widened.items()},
        "limits": trust.limits and list(trust.limits),
        "targets": trust.targets and list(trust.targets),
        "elements": sorted(trust.elements),
        "measured": trust.measured and _measured_entry(trust.measured),
        "standard_errors": [_nulled(pair) for pair in trust.standard_errors.items()],
        "calibration": calibration
        and {
            "knee": calibration.knee,
            "levels": list(calibration.levels),
            "scales": list(calibration.scales),
            "scores": _nulled(calibration.scores),
        },
    }


def trust_from(entry: dict[str, Any], columns: Container[str]) -> Trust:
    ranges, widened = (
        {name: _pair(ends, key) for name, ends in field(entry, key, dict).items()}
        for key in ("ranges", "widened")
    )
    if ranges.keys() != widened.keys() or not all(name in columns for name in ranges):
        raise InputError('"ranges" and "widened" must name the same columns of the formula.')
    if not 1 <= (digits := field(entry, "digits", int)) <= 17:
        raise InputError('"digits" must be from 1 to 17.')
    if (temperature := field(entry, "temperature", float, int, NOTHING)) and temperature < 0:
        raise InputError('"temperature" must be positive.')
    limits, targets = (field(entry, key, list, NOTHING) for key in ("limits", "targets"))
    measured = field(entry, "measured", dict, NOTHING)
    calibration = field(entry, "calibration", dict, NOTHING)
    errors = listed(entry, "standard_errors", list)
    return Trust(
        ranges=ranges,
        widened=widened,
        limits=None if limits is None else _pair(limits, "limits"),
        proved=field(entry, "proved", bool),
        test_rmse=field(entry, "test_rmse", float, int, NOTHING),
        calibration=None if calibration is None else _calibration(calibration),
        test_accuracy=field(entry, "test_accuracy", float, int, NOTHING),
        temperature=temperature,
        digits=digits,
        targets=None if targets is None else _pair(targets, "targets"),
        elements=frozenset(listed(entry, "elements", str)),
        measured=None if measured is None else _measured(measured),
        standard_errors=dict(_pair(each, "standard_errors") for each in errors),
    )


def _measured_entry(measured: Measured) -> dict[str, Any] | None:
    if len(measured.digests) > _MOST_DIGESTS:
        return None
    digests = base64.b64encode(measured.digests.astype("<u8").tobytes()).decode()
    return {
        "columns": list(measured.columns),
        "composition": measured.composition,
        "digests": digests,
    }


def _measured(entry: dict[str, Any]) -> Measured:
    try:
        digests = np.frombuffer(base64.b64decode(entry["digests"], validate=True), "<u8")
    except (KeyError, TypeError, ValueError):
        raise InputError('"digests" must be 64-bit numbers in base64.') from None
    source = field(entry, "composition", str, NOTHING)
    return Measured(tuple(listed(entry, "columns", str)), source, digests.copy)


def _calibration(entry: dict[str, Any]) -> Calibration:
    levels, scales = (tuple(listed(entry, key, float, int)) for key in ("levels", "scales"))
    scores = _numbers(listed(entry, "scores", float, int, NOTHING))
    return Calibration(scores, levels, scales, field(entry, "knee", float, int, NOTHING))


def _pair(value: Any, key: str) -> tuple[float, float]:
    if len(checked(value, key, (list,))) != 2:
        raise InputError(f'"{key}" must hold pairs of numbers.')
    first, second = _numbers(checked(each, key, (float, int, NOTHING)) for each in value)
    return first, second


def _numbers(values: Iterable[float | None]) -> tuple[float, ...]:
    return tuple(math.inf if value is None else float(value) for value in values)


def _nulled(values: Iterable[float]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values]
