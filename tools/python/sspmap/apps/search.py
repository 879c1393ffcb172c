"""Chooses where in the unit cube to sample next.

Most turns search a window round one peak. Some search the whole domain instead, and a window that has
finished its peak leaps to another. Either way the chip climbs the acquisition, and gives the places.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .._common import Array
from .ascent import Ascent
from .box import whole_domain
from .codes import Code
from .surrogate import Surrogate
from .variables import Variables
from .window import FEW_NUMBERS, WIDEST, Window

_MOST_FITTED = 128
"""Past this many samples the domain's model keeps its kernel, and takes only rank-one updates."""
_LENGTH_SCALES = np.array([0.1, 0.15, 0.22, 0.33, 0.5, 0.75, 1.1, 2])
_WINDOW_GAINED = 2
"""A window is there to exploit, so it starts as if it had explored this much."""
_PROMISE = 0.3
"""A leap must score this share of what the best peak does. A usual sample scores 0."""
_MARGIN = 0.5
"""How far a rival must beat the best peak, in the prior's deviations. More axes need more exploring."""
_TIE = 2e-3
"""Of the median gap below the best value."""
_LONGEST_WAIT = 8

# Distances, as shares of each range.
_PEAK = 0.15
_CLUSTER = 0.04
_DISTINCT = 0.01
_AFTER_LEAP = 0.05
_LESSER_PEAK_DONE = 0.015
_BEST_PEAK_DONE = 0.004


class Search:
    """Its time for each sample does not grow, except for a few scans of the samples' places."""

    def __init__(
        self,
        variables: Variables,
        codes: Sequence[Code],
        chip: Ascent,
        exploration: float,
        random: np.random.Generator,
    ) -> None:
        self._variables, self._codes, self._chip = variables, codes, chip
        self._exploration, self._random = exploration, random
        self._places, self._values = np.empty((0, variables.axes)), np.empty(0)
        self._first_values = self._values
        self._best = self._fitted = self._wait = self._misses = 0
        self._domain: Surrogate | None = None
        self._gained = 0.0
        self._window = Window(variables, 0, WIDEST)
        self._peaks: list[int] = []
        self._leaps = 0.0
        self._move: Literal["window", "leap"] | None = None

    @property
    def count(self) -> int:
        return len(self._values)

    def worst(self) -> float:
        return float(self._values.min())

    def propose(self) -> Array:
        if not self._first_values.size:
            self._first_values = self._values
            self._window = Window(self._variables, self._best, WIDEST)
        self._move = None
        if self._wants_leap() and (place := self._search_domain(self._peaks)) is not None:
            self._move = "leap"
            return place
        if self._is_domains_turn() and (place := self._search_domain([])) is not None:
            return place
        self._move = "window"
        return self._search_window()

    def learn(self, place: Array, value: float) -> None:
        if self._domain is not None and not _within(place[None], self._places, _DISTINCT)[0]:
            self._domain.add(place, value)
        new, window = self.count, self._window
        self._places, self._values = np.vstack([self._places, place]), np.append(self._values, value)
        record = value > self._values[self._best]
        self._best = new if record else self._best

        if self._move == "window" and value > self._values[window.centre]:
            window.advance(new, self._places)
        elif self._move == "window":
            window.shrink()
        elif self._move == "leap" and value < np.quantile(self._first_values, 0.3):
            self._peaks.append(new)  # not worth a climb, nor a second visit
            self._leaps += 0.5
        elif self._move == "leap":
            self._go(new, _AFTER_LEAP)
        elif record:
            step = np.abs(place - self._places[window.centre]).max()
            self._go(new, min(max(window.radius, step), WIDEST / 2))
            self._misses = 0
        self._move = None

    def _go(self, sample: int, radius: float) -> None:
        if self._apart(sample, self._window.centre):
            self._window = Window(self._variables, sample, radius)
        self._window.centre, self._window.radius = sample, radius

    def _apart(self, first: int, second: int) -> bool:
        return bool(np.abs(self._places[first] - self._places[second]).max() > _PEAK)

    def _is_domains_turn(self) -> bool:
        """Turns that set no record come less and less often, though less so the more there is to explore."""
        self._wait -= 1
        if self._wait > 0 and self._variables.numbers:
            return False
        backing_off = min(2 * self._misses // self._variables.axes, _LONGEST_WAIT)
        self._wait, self._misses = max(self._variables.numbers**2 // 8, 2) + backing_off, self._misses + 1
        return True

    def _wants_leap(self) -> bool:
        """A window that has finished its peak goes back to the best, unless a leap takes it elsewhere."""
        peak, at_best = self._window.centre, self._window.centre == self._best
        known = not at_best and _within(self._places[[peak]], self._places[self._peaks], _PEAK / 2)[0]
        if self._window.radius > (_BEST_PEAK_DONE if at_best else _LESSER_PEAK_DONE) and not known:
            return False
        # Each doubling of the samples earns one more leap, though later where a peak takes long to climb.
        earned = math.log2(self.count) - 3 - max(self._variables.numbers - FEW_NUMBERS, 0)
        leaps = self._leaps < earned and not self._ties_with_another(peak)
        if leaps or not at_best:
            self._peaks.append(peak)
            self._go(self._best, _BEST_PEAK_DONE)
        self._leaps += leaps
        return leaps

    def _ties_with_another(self, peak: int) -> bool:
        """Two separate peaks of the best height suggest that there is none higher."""
        best = self._values[self._best]
        least = best - _TIE * (best - np.median(self._first_values))
        highest = [sample for sample in (*self._peaks, peak) if self._values[sample] > least]
        return any(self._apart(sample, self._best) for sample in highest)

    def _domain_model(self) -> Surrogate:
        if self._domain is None or self._fitted < min(self.count, _MOST_FITTED):
            distinct = _spread_out(self._places, self._values, _DISTINCT)
            places, values = self._places[distinct], self._values[distinct]
            # Whole clusters would pass for the function's usual behaviour.
            usual = values[_spread_out(places, values, _CLUSTER)]
            halves = max(self._variables.count / 2, 1)
            scales = _LENGTH_SCALES * math.sqrt(halves)
            self._domain = Surrogate(self._codes, scales, places, values, usual, max(2 / halves, 1))
            self._fitted = self.count
        return self._domain

    def _search_domain(self, avoid: list[int]) -> Array | None:
        """The best place away from some peaks and from the best sample, if it is worth a trial."""
        model, best, code = self._domain_model(), self._places[self._best], self._chip.code
        box = whole_domain(self._variables, best, self._random)
        starts = box.starts(best, code.axes, 8 if avoid or code.axes > 2 else 4, self._random)
        points, scores = self._chip.climb(*model.within(box, code), self._exploration, self._gained, starts)
        places = box.places(points)
        if self._variables.numbers:
            scores[~self._worth_a_trial(places, scores, model.usual_score, avoid)] = -math.inf
            if scores.max() == -math.inf:
                return None
        place: Array = places[scores.argmax()]
        self._gained += model.variance_at(place)
        return place

    def _worth_a_trial(
        self, places: Array, scores: Array, usual: float, avoid: list[int]
    ) -> NDArray[np.bool_]:
        """The first place is that of the climb from the best sample, which the others are held against."""
        best, numbers = self._places[[self._best]], self._variables.numbers
        away = ~_within(places, best, max(self._window.radius, _CLUSTER))
        promising = away & (scores > usual + _PROMISE * (scores[0] - usual))
        if avoid:
            return np.asarray(promising & ~_within(places, self._places[avoid], _PEAK))
        if not _within(places[:1], best, _PEAK)[0]:
            return away
        # No window reaches another option, so one that is new here need not beat the best.
        swapped = (places[:, numbers:] != best[:, numbers:]).any(axis=1)
        untried = swapped & ~_within(places, self._places, _CLUSTER)
        margin = _MARGIN * (2 / max(self._variables.axes, 2)) ** 4
        return np.asarray((away & (scores > scores[0] + margin)) | (promising & untried))

    def _search_window(self) -> Array:
        window, code = self._window, self._chip.code
        box = window.box(self._places, self._random)
        mean, covariance = window.model(self._codes, self._places, self._values).within(box, code)
        start = box.starts(self._places[window.centre], code.axes, 0, self._random)
        gained = _WINDOW_GAINED + self._gained
        points, _ = self._chip.climb(mean, covariance, self._exploration, gained, start)
        window.follow(box.in_domain(code.hessian(mean), self._variables.numbers))
        place: Array = box.places(points)[0]
        return place


def _within(places: Array, others: Array, distance: float) -> NDArray[np.bool_]:
    return np.asarray((np.abs(places[:, None] - others).max(axis=2) < distance).any(axis=1))


def _spread_out(places: Array, values: Array, distance: float) -> list[int]:
    """The best sample of each cluster, and no more of them than a kernel can be fitted to."""
    order, kept = np.argsort(-values)[:: math.ceil(len(values) / (2 * _MOST_FITTED))], []
    while len(order):
        kept.append(order[0])
        order = order[~_within(places[order], places[order[:1]], distance)]
    return kept
