"""Classic NEF circuits: their equations, their input signals, and their true outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import data
from .data import Array

STEP_S = 0.001
# Means and standard deviations of the Lorenz attractor with the usual parameters, from a long integration.
LORENZ_MEAN_Z = 23.55
LORENZ_DEVIATIONS = np.array([7.92, 9.01, 8.62])


@dataclass(frozen=True)
class System:
    expressions: list[str]
    evaluate: Callable[[Array, Array], Array]
    """The same expressions, of the state and the input, along the last axis."""
    ranges: list[list[float]]
    """Of the state, or of a function's input."""
    inputs: Array
    """[row][number]"""
    steps_per_row: int
    start: list[float] | None = None
    """None for a function."""
    chaotic: bool = False

    def advance(self, state: Array, drive: Array, seconds: float) -> Array:
        """One Runge-Kutta step."""
        k1 = self.evaluate(state, drive)
        k2 = self.evaluate(state + seconds / 2 * k1, drive)
        k3 = self.evaluate(state + seconds / 2 * k2, drive)
        k4 = self.evaluate(state + seconds * k3, drive)
        return np.asarray(state + seconds / 6 * (k1 + 2 * k2 + 2 * k3 + k4))

    @cached_property
    def truth(self) -> Array:
        """At the end of each row."""
        if self.start is None:
            return self.evaluate(self.inputs, self.inputs)
        states = [np.array(self.start, float)]
        for drive in self.inputs:
            states.append(self.advance(states[-1], drive, self.steps_per_row * STEP_S))
        return np.array(states[1:])

    def error(self, found: Array) -> float:
        """Root mean square: of the difference, or of the relative errors of the attractor's statistics."""
        if not self.chaotic:
            return data.rms(found, self.truth)
        settled = found[len(found) // 20 :]
        shares = np.append(settled.std(axis=0) / LORENZ_DEVIATIONS, settled[:, 2].mean() / LORENZ_MEAN_Z)
        return data.rms(shares, np.ones(4))


def _lorenz(state: Array, _drive: Array) -> Array:
    x, y, z = np.moveaxis(state, -1, 0)
    return np.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], axis=-1)


_UNIT = [-1.0, 1.0]
_POINTS = np.random.default_rng(4).uniform(-1, 1, (25, 2))
_TIMES = np.arange(500)[:, None] / 100

SYSTEMS = {
    "square": System(["x0^2"], lambda x, _: x**2, [_UNIT], _POINTS[:, :1], 200),
    "product": System(["x0 * x1"], lambda x, _: x[..., :1] * x[..., 1:], [_UNIT] * 2, _POINTS, 200),
    "integrator": System(
        ["u0"], lambda x, u: u + 0 * x, [_UNIT], np.where(_TIMES < 3, np.cos(1.4 * _TIMES), 0), 10, [0.0]
    ),
    "oscillator": System(
        ["-2 * pi * x1", "2 * pi * x0"],
        lambda x, _: 2 * np.pi * x[..., ::-1] * [-1, 1],
        [_UNIT] * 2,
        np.zeros((500, 1)),
        10,
        [0.8, 0],
    ),
    "Lorenz": System(
        ["10 * (x1 - x0)", "x0 * (28 - x2) - x1", "x0 * x1 - 8 / 3 * x2"],
        _lorenz,
        [[-25, 25], [-32, 32], [0, 55]],
        np.zeros((4000, 1)),
        10,
        [1, 1, 20],
        chaotic=True,
    ),
}
