"""A region that closes in on one peak, and is rescaled as it shrinks, so the chip's noise sets no floor."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._common import Array
from .box import Box, around, moving_axes
from .codes import Code
from .surrogate import Surrogate
from .variables import Variables

WIDEST = 0.2
"""Radii are shares of each range."""
FEW_NUMBERS = 6
"""Past this count, most turns move only a block of the numbers."""
_NARROWEST = 1e-7
_REOPENED = 0.004
_MOST_NEIGHBOURS = 64
_LENGTH_SCALES = np.array([0.2, 0.33, 0.55, 0.9, 1.5, 3, 6])
"""As shares of the distance to the farthest neighbour."""
_CAUTION = 1
_MOST_STRETCH = 50
_BLOCK = 3
_PARTIAL_SHARE = 0.8


class Window:
    """Round the sample `centre`. It stretches along a ridge, where a round one would have to creep."""

    def __init__(self, variables: Variables, centre: int, radius: float) -> None:
        self._variables = variables
        self.centre, self.radius = centre, radius
        self._stretch = np.eye(variables.numbers)  # symmetric, and keeps volumes
        self._neighbours = 0
        self._is_partial = False
        self._pace = 2 ** (1 / np.clip(variables.numbers, 2, 10))

    def box(self, places: Array, random: np.random.Generator) -> Box:
        """With many numbers, a step in all of them seldom clears every kink, so most turns move a few."""
        variables = self._variables
        self._is_partial = variables.numbers > FEW_NUMBERS and random.random() < _PARTIAL_SHARE
        if not self._is_partial:
            moving, radius = moving_axes(variables, random), self.radius
        else:
            first = _BLOCK * int(random.integers(math.ceil(variables.numbers / _BLOCK)))
            moving = np.arange(first, min(first + _BLOCK, variables.numbers))
            radius = self.radius * (WIDEST / self.radius) ** random.random()
        return around(variables, places[self.centre], radius * self._stretch, moving)

    def model(self, codes: Sequence[Code], places: Array, values: Array) -> Surrogate:
        """Of the nearest samples. The first code measures distance as the window does."""
        rounding = self._rounding()
        gaps = (places - places[self.centre]) @ rounding
        near = _nearest(gaps, min(6 + 6 * self._variables.numbers, _MOST_NEIGHBOURS), self.radius)
        self._neighbours = len(near)
        scales = _LENGTH_SCALES * max(float(np.linalg.norm(gaps[near[-1]])), self.radius)
        kernels = [lambda points: codes[0](points @ rounding), *codes[1:]]
        return Surrogate(kernels, scales, places[near], values[near], values[near], _CAUTION)

    def follow(self, hessian: Array) -> None:
        """Goes part of the way to the shape in which a function with this Hessian would be round."""
        numbers = self._variables.numbers
        if self._is_partial or self._neighbours < 1.3 * (numbers + 1) * (numbers + 2) / 2:
            return  # the model has too few samples to know its own curvature
        bends, turn = np.linalg.eigh(self._stretch @ hessian @ self._stretch)
        bends = np.abs(bends) / (np.abs(bends).max() or 1)
        turned = self._stretch @ turn
        squares, turn = np.linalg.eigh((turned * np.maximum(bends, 0.1) ** -0.25) @ turned.T)
        lengths = np.sqrt(np.maximum(squares, squares.max() / _MOST_STRETCH**2))
        self._stretch = (turn * lengths / np.exp(np.log(lengths).mean())) @ turn.T

    def advance(self, sample: int, places: Array) -> None:
        """To a better sample. A long step widens the window."""
        if not self._is_partial:
            step = np.abs((places[sample] - places[self.centre]) @ self._rounding()).max()
            self.radius = min(max(self.radius, self._pace**2 * step), WIDEST)
        self.centre = sample

    def shrink(self) -> None:
        if self._is_partial:
            return
        # Under noise the window can shut on a lucky value, so it opens again.
        self.radius = self.radius / self._pace if self.radius > _NARROWEST else _REOPENED

    def _rounding(self) -> Array:
        rounding, numbers = np.eye(self._variables.axes), self._variables.numbers
        rounding[:numbers, :numbers] = np.linalg.inv(self._stretch)
        return rounding


def _nearest(gaps: Array, count: int, radius: float) -> NDArray[np.int64]:
    """Nearest first. A cluster that is small for its distance counts once, or it would fill the list."""
    distances = np.linalg.norm(gaps, axis=1)
    order = np.argsort(distances)
    chosen: list[int] = []
    while len(order) and len(chosen) < count:
        chosen.append(order[0])
        apart = 0.25 * max(distances[order[0]], 0.1 * radius)
        order = order[np.linalg.norm(gaps[order] - gaps[order[0]], axis=1) > apart]
    return np.array(chosen)
