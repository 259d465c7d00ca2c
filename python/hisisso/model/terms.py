"""One row of coefficients and its descriptors, put together as an expression."""

import math
from collections.abc import Sequence
from functools import partial, reduce

from ..units import Unit
from .graph import Expr, apply, constant, power, with_unit

# Past these, the factors of a power law can overflow although their product does not.
_LARGEST_LOG_PREFACTOR = 150.0
_LARGEST_TOTAL_EXPONENT = 20.0


def coefficient_unit(target: Unit | None, descriptor: Expr) -> Unit | None:
    """The unit that takes `descriptor` to the target's unit."""
    return target / descriptor.unit if target and descriptor.unit else None


def component(coefficient: float, descriptor: Expr, unit: Unit | None) -> Expr:
    """c*d, in the target's unit."""
    factor = constant(coefficient, coefficient_unit(unit, descriptor))
    product = apply("mul", factor, descriptor)
    return product if descriptor.unit else with_unit(product, unit)


def linear(
    descriptors: Sequence[Expr], coefficients: Sequence[float], intercept: float, unit: Unit | None
) -> Expr:
    """c0 + sum(c*d), with a zero intercept and coefficients of one left unwritten."""
    terms = [
        d if c == 1 else apply("neg", d) if c == -1 else component(c, d, unit)
        for c, d in zip(coefficients, descriptors, strict=True)
    ]
    if intercept or not terms:
        terms.insert(0, constant(intercept, unit))
    return reduce(partial(apply, "add"), terms)


def power_law(
    descriptors: Sequence[Expr], exponents: Sequence[float], intercept: float, unit: Unit | None
) -> Expr:
    """exp(c0)*prod(d^c), or the same through logarithms where that could overflow."""
    if (
        abs(intercept) > _LARGEST_LOG_PREFACTOR
        or sum(map(abs, exponents)) > _LARGEST_TOTAL_EXPONENT
    ):
        logs = [apply("log", descriptor) for descriptor in descriptors]
        return with_unit(apply("exp", linear(logs, exponents, intercept, None)), unit)
    if not descriptors:
        return constant(math.exp(intercept), unit)
    factors = [d if c == 1 else power(d, c) for c, d in zip(exponents, descriptors, strict=True)]
    product = reduce(partial(apply, "mul"), factors)
    return component(math.exp(intercept), product, unit) if intercept else product
