"""Standard test functions that played no part in the search's settings. Higher is better."""

from __future__ import annotations

import math

import numpy as np
from sspmap.apps.problems import Problem

from .gaussian_process import Array

_HARTMANN_WIDTHS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def mccormick(point: Array) -> float:
    x, y = point
    return -float(math.sin(x + y) + (x - y) ** 2 - 1.5 * x + 2.5 * y + 1)


def michalewicz(x: Array) -> float:
    return float((np.sin(x) * np.sin(np.arange(1, len(x) + 1) * x**2 / np.pi) ** 20).sum())


def rastrigin(x: Array) -> float:
    return -float((10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum())


def eggholder(point: Array) -> float:
    x, y = point[0], point[1] + 47
    return float(y * math.sin(math.sqrt(abs(y + x / 2))) + x * math.sin(math.sqrt(abs(x - y))))


def zakharov(x: Array) -> float:
    tilt = 0.5 * np.arange(1, len(x) + 1) @ x
    return -float(x @ x + tilt**2 + tilt**4)


def dixon_price(x: Array) -> float:
    return -float((x[0] - 1) ** 2 + np.arange(2, len(x) + 1) @ (2 * x[1:] ** 2 - x[:-1]) ** 2)


def colville(point: Array) -> float:
    a, b, c, d = point
    valleys = 100 * (a * a - b) ** 2 + (a - 1) ** 2 + (c - 1) ** 2 + 90 * (c * c - d) ** 2
    return -float(valleys + 10.1 * ((b - 1) ** 2 + (d - 1) ** 2) + 19.8 * (b - 1) * (d - 1))


def hartmann(x: Array) -> float:
    return float([1, 1.2, 3, 3.2] @ np.exp(-(_HARTMANN_WIDTHS * (x - _HARTMANN_CENTRES) ** 2).sum(axis=1)))


UNTUNED = {
    "McCormick": Problem(mccormick, [(-1.5, 4), (-3, 4)], math.sqrt(3) / 2 + math.pi / 3),
    "Michalewicz": Problem(michalewicz, [(0, math.pi)] * 2, 1.8013034100985532),
    "Rastrigin": Problem(rastrigin, [(-5.12, 5.12)] * 2, 0),
    "Eggholder": Problem(eggholder, [(-512, 512)] * 2, 959.6406627208507),
    "Zakharov, 3-D": Problem(zakharov, [(-5, 10)] * 3, 0),
    "Dixon-Price, 3-D": Problem(dixon_price, [(-10, 10)] * 3, 0),
    "Colville, 4-D": Problem(colville, [(-10, 10)] * 4, 0),
    "Hartmann, 6-D": Problem(hartmann, [(0, 1)] * 6, 3.32236801142),
}
