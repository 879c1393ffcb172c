"""The part of the domain that one search covers, as the chip's cube from -1 to 1."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._common import Array
from .codes import Code
from .variables import Variables, latin_hypercube

_MOST_NUMBERS = 24
_MOST_SWAPS = 3


def searched_axes(variables: Variables) -> int:
    """Past these counts, each search takes some of the variables and leaves the rest as they are."""
    return min(variables.numbers, _MOST_NUMBERS) + min(variables.choices, _MOST_SWAPS)


@dataclass(frozen=True)
class Box:
    """The chip's first axes move a place along `edges`. Each later one takes a swap at 1, and not at -1."""

    middle: Array
    edges: Array
    swaps: Array

    def features(self, code: Code, points: Array) -> Array:
        """Between two options their SSPs are mixed. The acquisition is convex in that, so it peaks at one."""
        places, swapping = self._split(points)
        total = np.zeros(1)
        for taken in itertools.product((0, 1), repeat=len(self.swaps)):
            mix = (np.where(taken, 1 + swapping, 1 - swapping) / 2).prod(axis=1, keepdims=True)
            total = total + mix * code(places + taken @ self.swaps)
        return total

    def places(self, points: Array) -> Array:
        places, swapping = self._split(points)
        return np.asarray(np.clip(places + (swapping > 0) @ self.swaps, 0, 1))

    def starts(self, place: Array, axes: int, others: int, random: np.random.Generator) -> Array:
        """The point nearest to a place, and then others that are spread over the box."""
        point = -np.ones(axes)
        point[: len(self.edges)] = np.linalg.lstsq(self.edges.T, place - self.middle, rcond=None)[0]
        return np.vstack([np.clip(point, -1, 1), 2 * latin_hypercube(others, axes, random) - 1])

    def in_domain(self, hessian: Array, numbers: int) -> Array:
        """A Hessian on the chip's axes, as one on the domain's numbers."""
        inverse = np.linalg.pinv(self.edges[:, :numbers])
        return np.asarray(inverse @ hessian[: len(self.edges), : len(self.edges)] @ inverse.T)

    def _split(self, points: Array) -> tuple[Array, Array]:
        moving = len(self.edges)
        return self.middle + points[:, :moving] @ self.edges, points[:, moving : moving + len(self.swaps)]


def whole_domain(variables: Variables, through: Array, random: np.random.Generator) -> Box:
    moving, middle = moving_axes(variables, random), through.copy()
    middle[moving] = 0.5
    swaps = variables.swaps(through, min(variables.choices, _MOST_SWAPS), random)
    return Box(middle, 0.5 * np.eye(variables.axes)[moving], swaps)


def around(variables: Variables, centre: Array, shape: Array, moving: NDArray[np.int64]) -> Box:
    """With the symmetric `shape` as its edges. By a face of the domain it lies flat, so as to follow it."""
    middle = centre.copy()
    square = (shape @ shape)[np.ix_(moving, moving)]
    edges = np.diag(np.minimum(np.diag(np.linalg.inv(square)) ** -0.5, 0.5))
    clear = np.minimum(centre, 1 - centre)[moving] > 0.5 * np.sqrt(np.diag(square))
    squares, turn = np.linalg.eigh(square[np.ix_(clear, clear)])
    edges[np.ix_(clear, clear)] = (turn * np.sqrt(squares)) @ turn.T
    reach = np.minimum(np.diag(edges), 0.5)
    middle[moving] = np.clip(centre[moving], reach, 1 - reach)
    return Box(middle, edges @ np.eye(variables.axes)[moving], np.zeros((0, variables.axes)))


def moving_axes(variables: Variables, random: np.random.Generator) -> NDArray[np.int64]:
    """All the numbers, or as many as one search takes."""
    return np.sort(random.permutation(variables.numbers)[:_MOST_NUMBERS])
