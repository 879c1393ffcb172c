"""The SSPs that the chip searches with: a few points of a lattice, which span smooth functions on a cube."""

from __future__ import annotations

import functools
import itertools
import math

import numpy as np

from .._common import Array
from .variables import latin_hypercube

MARGIN = 1.12
"""A point that is pulled against a face of the cube rests a little outside it."""
_RIDGE = 1e-4
"""Keeps coefficients small, since the chip's errors are shares of their bounds."""


class ChipCode:
    """An SSP is given as a `transform` reads it: 1, then the cosines of its phases, then their sines."""

    def __init__(self, axes: int) -> None:
        self.axes = axes
        self.frequencies = _lattice(axes) if axes < 5 else _axes_and_pairs(axes)
        self.size = 2 * len(self.frequencies) + 1
        lengths = np.linalg.norm(self.frequencies, axis=1)
        self.lowest_frequency = float(lengths.min())
        self.bounds = (self.lowest_frequency / lengths) ** 2
        """The most that each coefficient of a field may be. Each can then bend the field as much."""
        self.part_bounds = np.concatenate([[1], self.bounds, self.bounds])

        # A mirror image keeps the odd and the even part of a fit apart.
        half = MARGIN * (2 * latin_hypercube(2 * self.size, axes, np.random.default_rng(0)) - 1)
        self.points = np.vstack([half, -half])
        ssps = self(self.points)
        self.moments = ssps.T @ ssps / len(ssps)
        ridge = np.diag(np.append(0, _RIDGE / self.part_bounds[1:] ** 2))
        self.fit = np.linalg.solve(self.moments + ridge, ssps.T / len(ssps))
        """Takes any features of `points` to their weights on these SSPs."""

        constant, cosines, sines = np.split(ssps, [1, 1 + len(self.frequencies)], axis=1)
        turned = np.hstack([0 * constant, -sines, cosines])
        self._rates = np.vstack([np.zeros(axes), self.frequencies, self.frequencies])
        self._slope_moments = turned.T @ turned / len(ssps)
        self._curvature_moments = self.moments * (self._rates @ self._rates.T)

    def __call__(self, points: Array) -> Array:
        phases = points @ self.frequencies.T
        return np.hstack([np.ones((len(points), 1)), np.cos(phases), np.sin(phases)])

    def hessian(self, weights: Array) -> Array:
        """Of the field with these weights, averaged over the cube."""
        return np.asarray(-(self._rates.T * (weights * self.moments[0])) @ self._rates)

    def largest_modulus(self, squares: Array) -> float:
        """As a share of its bound. Takes the mean square of each part of a vector."""
        return math.sqrt(max((squares[1:].reshape(2, -1).sum(axis=0) / self.bounds**2).max(), 0))

    def steepest(self, moments: Array) -> float:
        """The root mean square slope along the steepest axis, of a field whose weights have these moments."""
        return self._largest_along_an_axis(moments * self._slope_moments)

    def sharpest(self, moments: Array) -> float:
        """The same for the slope's own gradient."""
        return self._largest_along_an_axis(moments * self._curvature_moments)

    def _largest_along_an_axis(self, form: Array) -> float:
        return math.sqrt(max((self._rates * (form @ self._rates)).sum(axis=0).max(), 0))


chip_code = functools.cache(ChipCode)


def _lattice(axes: int) -> Array:
    """Fine detail along each axis, and less across several. Its period is about twice the cube's side."""
    whole = np.array(
        list(itertools.product(range(-8 if axes == 1 else -5, 9 if axes == 1 else 6), repeat=axes))
    )
    rows = whole[len(whole) // 2 + 1 :]
    cost = np.linalg.norm(rows, axis=1) * np.count_nonzero(rows, axis=1) ** (0.3 * (axes - 2))
    return np.asarray(1.6 * rows[np.argsort(cost, kind="stable")[: 12 * axes + 10]])


def _axes_and_pairs(axes: int) -> Array:
    """Two harmonics of each axis, and pairs of axes, the nearest in the list first."""
    eye = np.eye(axes)
    pairs = sorted(itertools.combinations(range(axes), 2), key=lambda pair: pair[1] - pair[0])
    crossed = [eye[first] + sign * eye[second] for first, second in pairs for sign in (1, -1)]
    return np.asarray(1.3 * np.vstack([eye, 2 * eye, *crossed[: axes + 30]]))
