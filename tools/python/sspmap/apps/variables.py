"""A problem's variables, and their places in the unit cube that the search works in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._common import Array, refusal

MOST_AXES = 256
_CORNER = 0.25
"""Each choice has an axis of its own, and lies this far along it. All choices are then equally alike."""


@dataclass(frozen=True)
class Choice:
    """A categorical variable. A plain list of strings means the same."""

    options: Sequence[Any]


Bounds: TypeAlias = Sequence[Sequence[float] | Sequence[str] | Choice] | Array
Point: TypeAlias = NDArray[Any]
"""One item for each variable: an array of floats, or of objects if any variable is categorical."""


class Variables:
    """The numbers come first in the cube, and then the axes of each choice."""

    def __init__(self, bounds: Bounds) -> None:
        parsed = [_parse(bound, index) for index, bound in enumerate(bounds)]
        self.count = len(parsed)
        self._numeric = [i for i, bound in enumerate(parsed) if not isinstance(bound, Choice)]
        self._low, self._high = np.array([parsed[i] for i in self._numeric]).reshape(-1, 2).T
        self.numbers = self.axes = len(self._numeric)
        self._choices: list[tuple[int, list[Any], slice]] = []
        for index, bound in enumerate(parsed):
            if isinstance(bound, Choice):
                start, self.axes = self.axes, self.axes + len(bound.options)
                self._choices.append((index, list(bound.options), slice(start, self.axes)))
        self.choices = len(self._choices)
        if not 0 < self.axes <= MOST_AXES:
            raise refusal(f"the bounds hold {self.axes} numbers and options", f"give 1 to {MOST_AXES}")

    def spread(self, count: int, random: np.random.Generator) -> Array:
        """A Latin hypercube of places."""
        shares = latin_hypercube(count, self.count, random).T
        places = np.zeros((count, self.axes))
        places[:, : self.numbers] = shares[self._numeric].T
        for index, options, axes in self._choices:
            places[np.arange(count), axes.start + (shares[index] * len(options)).astype(int)] = _CORNER
        return places

    def swaps(self, place: Array, count: int, random: np.random.Generator) -> Array:
        """Steps from a place, each of which changes another categorical variable to a random other option."""
        steps = np.zeros((count, self.axes))
        for step, choice in zip(steps, random.permutation(self.choices), strict=False):
            _, options, axes = self._choices[choice]
            step[axes] = np.roll(place[axes], random.integers(1, max(len(options), 2))) - place[axes]
        return steps

    def point_at(self, place: Array) -> Point:
        point = np.empty(self.count, dtype=object if self._choices else float)
        numbers = self._low + place[: self.numbers] * (self._high - self._low)
        point[self._numeric] = np.clip(numbers, self._low, self._high)
        for index, options, axes in self._choices:
            point[index] = options[place[axes].argmax()]
        return point

    def place_of(self, point: Sequence[Any] | Point) -> Array:
        hint = "give one item for each of the bounds, and within it"
        try:
            if len(point) != self.count:
                raise ValueError(f"it has {len(point)} items, not {self.count}")
            numbers = np.array([point[index] for index in self._numeric], dtype=float)
            if not np.all((self._low <= numbers) & (numbers <= self._high)):
                raise ValueError("a number is out of its range")
            place = np.zeros(self.axes)
            place[: self.numbers] = (numbers - self._low) / (self._high - self._low)
            for index, options, axes in self._choices:
                place[axes.start + options.index(point[index])] = _CORNER
        except (TypeError, ValueError) as error:
            raise refusal(f"the point {point} does not fit the bounds: {error}", hint) from None
        return place


def latin_hypercube(count: int, axes: int, random: np.random.Generator) -> Array:
    """Points of the unit cube, with one in each of `count` slices of every axis."""
    strata = random.permuted(np.tile(np.arange(count), (axes, 1)), axis=1)
    return np.asarray((strata + random.random(strata.shape)).T / max(count, 1))


def _parse(bound: Any, index: int) -> tuple[float, float] | Choice:
    try:
        items = list(bound.options if isinstance(bound, Choice) else bound)
        if items and not isinstance(bound, str):
            if isinstance(bound, Choice) or all(isinstance(item, str) for item in items):
                return Choice(items)
            low, high = map(float, items)
            if 0 < high - low < math.inf:
                return low, high
    except (TypeError, ValueError):
        pass
    hint = "give (low, high) with low below high, a list of strings, or Choice(options)"
    raise refusal(f"bound {index} is {bound!r}", hint)
