"""Standard test functions, negated so that higher is better."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .variables import Point


class Problem(NamedTuple):
    f: Callable[[Point], float]
    bounds: Sequence[tuple[float, float]]
    maximum: float


def himmelblau(point: Point) -> float:
    """Tilted, so that one of its four peaks is the highest."""
    x, y = point
    return -float((x * x + y - 11) ** 2 + (x + y * y - 7) ** 2 + x + y) / 100


def branin(point: Point) -> float:
    x, y = point
    valley = y - 5.1 * x * x / (4 * math.pi**2) + 5 * x / math.pi - 6
    return -float(valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10)


def goldstein_price(point: Point) -> float:
    x, y = point
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x * x - 14 * y + 6 * x * y + 3 * y * y)
    second = 30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x * x + 48 * y - 36 * x * y + 27 * y * y)
    return -float(first * second) / 1e5


PROBLEMS = {
    "himmelblau": Problem(himmelblau, [(-5, 5), (-5, 5)], 0.0707623),
    "branin": Problem(branin, [(-5, 10), (0, 15)], -5 / (4 * math.pi)),
    "goldstein-price": Problem(goldstein_price, [(-2, 2), (-2, 2)], -3e-5),
}
