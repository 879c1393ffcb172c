"""Chooses where in the unit cube to sample next.

A window closes in on one peak, with a model of its own that is rescaled as it shrinks, so the chip's noise
sets no floor. Some turns search the whole domain instead, and a finished window moves to another peak.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .._common import Array
from .acquisition import ANCHORS, PLACES, Acquisition
from .surrogate import Code, Surrogate
from .variables import Variables

_MOST_FITTED = 128
"""Past this many samples the domain's model keeps its length scale, and takes only rank-one updates."""
_MOST_NEIGHBOURS = 64
_DOMAIN_SCALES = np.array([0.1, 0.15, 0.22, 0.33, 0.5, 0.75])
_WINDOW_SCALES = np.array([0.7, 1.5, 3.0])
_LONGEST_REACH = 2.5
"""In length scales. A longer line would wiggle more than its series can."""
_PROMISE = 0.3
"""A leap must score this share of what the best sample does. An average sample scores 0."""

# Half-widths, as shares of each range.
_WIDEST = 0.2
_PEAK = 0.2
_CLUSTER = 0.04
_LESSER_PEAK_DONE = 0.015
_BEST_PEAK_DONE = 0.004
_NARROWEST = 1e-7


class Search:
    """Its time for each sample does not grow, except for one scan for the window's neighbours."""

    def __init__(
        self,
        variables: Variables,
        code: Code,
        chip: Acquisition,
        exploration: float,
        random: np.random.Generator,
    ) -> None:
        self._variables, self._code, self._chip = variables, code, chip
        self._exploration, self._random = exploration, random
        self._directions = _directions(variables.numbers, random)
        self._places, self._values = np.empty((64, variables.axes)), np.empty(64)
        self.count = 0
        self._best = self._centre = self._turn = self._fitted = 0
        self._domain: Surrogate | None = None
        self._gained = 0.0
        self._radius = _WIDEST
        self._peaks: list[int] = []
        self._move: Literal["window", "leap"] | None = None

    def worst(self) -> float:
        return float(self._values[: self.count].min())

    def propose(self) -> Array:
        self._turn += 1
        numbers = self._variables.numbers
        self._move = None
        if self._has_finished_peak() and (leap := self._search_domain(self._peaks)) is not None:
            self._move = "leap"
            return leap
        # The more axes, the less a search of the whole domain finds.
        wide = numbers == 0 or self._turn % max(numbers, 2) == 1
        if wide and (place := self._search_domain([])) is not None:
            return place
        self._move = "window"
        return self._search_window()

    def learn(self, place: Array, value: float) -> None:
        new = self.count
        if new == len(self._values):
            self._places, self._values = np.tile(self._places, (2, 1)), np.tile(self._values, 2)
        self._places[new], self._values[new] = place, value
        self.count += 1
        if self._domain is not None:
            self._domain.add(place[None], self._values[new : new + 1])

        record = value > self._values[self._best]
        self._best = new if record else self._best
        if self._move == "leap":
            self._centre, self._radius = new, _WIDEST / 4
        elif record or (self._move == "window" and value > self._values[self._centre]):
            step = np.abs(place - self._places[self._centre]).max()
            self._centre, self._radius = new, min(max(self._radius, 2 * step), _WIDEST)
        elif self._move == "window":
            self._radius *= 0.5 ** (1 / self._variables.numbers)
            # Under noise the window can shut on a lucky value, so it opens again.
            self._radius = self._radius if self._radius > _NARROWEST else _BEST_PEAK_DONE
        self._move = None

    def _has_finished_peak(self) -> bool:
        """Whether to leap to another peak. If the leaps are used up, the window goes back to the best."""
        at_best = self._centre == self._best
        known = not at_best and self._near(self._places[self._centre][None], self._peaks, _PEAK / 2)[0]
        if self._radius > (_BEST_PEAK_DONE if at_best else _LESSER_PEAK_DONE) and not known:
            return False
        # Each doubling of the samples earns one more leap.
        if len(self._peaks) < math.log2(self.count) - 3:
            self._peaks.append(self._centre)
            self._centre, self._radius = self._best, _BEST_PEAK_DONE
            return True
        if not at_best:
            self._centre, self._radius = self._best, _BEST_PEAK_DONE
        return False

    def _near(self, places: Array, samples: list[int], distance: float) -> NDArray[np.bool_]:
        gaps = np.abs(places[:, None] - self._places[samples]).max(axis=2)
        return np.asarray((gaps < distance).any(axis=1))

    def _domain_model(self) -> Surrogate:
        if self._domain is None or 1.25 * self._fitted <= min(self.count, _MOST_FITTED):
            places, values = self._places[: self.count], self._values[: self.count]
            apart = _spread_out(places, values)
            scales = _DOMAIN_SCALES * math.sqrt(max(self._variables.count / 2, 1))
            self._domain = Surrogate(self._code, places[apart], values[apart], scales)
            self._domain.add(places[~apart], values[~apart])
            self._fitted = self.count
        return self._domain

    def _search_domain(self, avoid: list[int]) -> Array | None:
        """The best place away from some peaks and from the best sample, if it is worth a trial."""
        model, best, variables = self._domain_model(), self._places[self._best], self._variables
        starts = list(variables.spread(6 if avoid else 2, self._random))
        if variables.axes > variables.numbers:
            starts += [variables.with_another_choice(best, self._random) for _ in range(2)]
        box = np.array([np.zeros_like(best), np.ones_like(best)])
        reach = min(_LONGEST_REACH * model.length_scale, 1)
        peaks = [self._line(model, start, box, reach, avoid) for start in starts]
        score, place = max(peaks, key=lambda peak: peak[0])
        if variables.numbers:
            for share in (1, 0.4, 0.2, 0.1):
                score, place = self._line(model, place, box, share * reach, avoid)
            rival = self._line(model, best, box, 0, [])[0] * (_PROMISE if avoid else 1)
            if score <= rival or np.abs(place - best).max() < max(self._radius, _CLUSTER):
                return None
        self._gained += model.predict(place[None])[1][0]
        return place

    def _search_window(self) -> Array:
        place: Array = self._places[self._centre]
        numbers = self._variables.numbers
        distances = np.linalg.norm(self._places[: self.count] - place, axis=1)
        count = min(self.count, 6 + 4 * numbers, _MOST_NEIGHBOURS)
        near = np.argpartition(distances, count - 1)[:count]
        scales = _WINDOW_SCALES * max(distances[near].max(), self._radius)
        model = Surrogate(self._code, self._places[near], self._values[near], scales)
        box = np.clip([place - self._radius, place + self._radius], 0, 1)
        for _ in range(min(numbers + 1, 8)):
            _, place = self._line(model, place, box, _LONGEST_REACH * model.length_scale, [])
        return place

    def _line(
        self, model: Surrogate, through: Array, box: Array, reach: float, avoid: list[int]
    ) -> tuple[float, Array]:
        """The chip's best score and place on the next line through a place, within a box and a distance."""
        moving, direction = next(self._directions)
        ends = (box[:, moving] - through[moving]) / direction
        back, ahead = ends.min(axis=0).max(initial=-reach), ends.max(axis=0).min(initial=reach)
        heading = np.zeros_like(through)
        heading[moving] = direction
        middle, half = through + heading * (ahead + back) / 2, heading * (ahead - back) / 2
        mean, variance = model.predict(middle + ANCHORS[:, None] * half)
        scores = self._chip.along(mean, variance, self._exploration, self._gained)
        places = np.clip(middle + PLACES[:, None] * half, 0, 1)
        if avoid:
            scores[self._near(places, avoid, _PEAK)] = -math.inf
        cell = scores.argmax()
        return scores[cell], places[cell]


def _spread_out(places: Array, values: Array) -> NDArray[np.bool_]:
    """Marks the best place of each cluster. Whole clusters would pass for the function's usual behaviour."""
    kept = np.zeros(len(values), dtype=bool)
    for index in np.argsort(-values)[:: math.ceil(len(values) / (2 * _MOST_FITTED))]:
        kept[index] = np.all(np.abs(places[kept] - places[index]).max(axis=1) > _CLUSTER)
    return kept


def _directions(axes: int, random: np.random.Generator) -> Iterator[tuple[NDArray[np.int64], Array]]:
    """The axes that each line moves along, and its direction. Successive lines are at right angles."""
    while True:
        moving = random.permutation(axes)[:3]
        # Lines along one axis can follow the domain's faces.
        if axes < 2 or random.random() < 0.3:
            yield moving[:1], np.ones(min(axes, 1))
            yield from ((axis[None], np.ones(1)) for axis in moving[1:])
        else:
            turn, _ = np.linalg.qr(random.standard_normal((len(moving), len(moving))))
            yield from ((moving, direction) for direction in turn)
