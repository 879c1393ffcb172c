"""The circuit that scores points for Bayesian optimisation, one line through the domain at a time.

With t = cos(angle), a smooth function on the line -1 <= t <= 1 is a short cosine series in the angle, and so
the field of one vector over a periodic space. The posterior's mean and variance are two such vectors, held in
rewritable weights. The circuit is therefore the same for every problem, and is compiled once.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import numpy as np

from .._common import Array, Target
from ..model import Model
from ..nodes import Space
from ..operators import associate, function, value
from ..program import Program, compile

TERMS = 9
CELLS = 25
ANCHORS = np.cos(np.linspace(0, np.pi, TERMS))
"""The places on a line that fix its series."""
PLACES = np.cos(np.linspace(0, np.pi, CELLS))
"""The places that the chip scores."""

_LENGTH_SCALE = 0.25
_MEAN_GAIN = 2
_FULL_WEIGHT = 115  # an associate node stores a coefficient of 1 as this
_TO_SERIES = np.linalg.inv(np.cos(np.outer(np.arccos(ANCHORS), np.arange(TERMS))))
# A similarity weighs each term by the kernel's spectrum, which is so the most that the term can be.
_REACH = np.exp(-0.5 * (_LENGTH_SCALE * np.arange(TERMS)) ** 2) * np.minimum(np.arange(TERMS) + 1, 2)
_REACH /= _REACH.sum()


@dataclass(frozen=True)
class Cost:
    """What the chip spent. Time and energy are modelled, and leave out the rewriting of weights."""

    target: Target
    neurons: int
    cores: int
    lines: int
    chip_seconds: float
    energy_joules: float

    def __str__(self) -> str:
        size = f"{self.target}: {self.neurons:,} neurons on {self.cores} core{'s' * (self.cores != 1)}"
        spent = f"{self.lines:,} lines scored in {self.chip_seconds:.3g} s, for {self.energy_joules:.3g} J"
        each = f", or {1e3 * self.chip_seconds / self.lines:.3g} ms a line" if self.lines else ""
        return f"{size}; {spent}{each} (modelled)"


@functools.cache
def circuit(target: Target) -> Program:
    """max(0, mean + sqrt(level + variance)) at each of the places."""
    angle = Space("angle", (-math.pi, math.pi), _LENGTH_SCALE, periodic=True)
    key = Space("key", symbols=["line"]).at("line")
    # Nothing is ever fed to it. It only says that the stored vectors are cosine series.
    taught = angle.input()
    even = (taught + ~taught) / 2
    mean, variance = (associate(key, even).named(name) for name in ("mean", "variance"))
    points = [angle.at(math.acos(place)) for place in PLACES]
    cells = range(CELLS)
    level = value("level", (0, 1), source="query")
    raised = function([level, *(variance @ point for point in points)], [f"x0 + x{i + 1}" for i in cells])
    bonus = function(raised, [f"sqrt(min(max(x{i}, 0), 1))" for i in cells])
    total = function(
        [bonus, *(mean @ point for point in points)], [f"x{i} + {_MEAN_GAIN} * x{CELLS + i}" for i in cells]
    )
    score = function(total, [f"max(x{i}, 0)" for i in cells])
    return compile(Model({"score": score}, dimensions=2 * TERMS - 1, tolerance=0.02), target=target)


class Acquisition:
    """The mutual-information acquisition, mean + exploration (sqrt(variance + gained) - sqrt(gained))."""

    def __init__(self, target: Target) -> None:
        self._program = circuit(target)
        self._simulator = self._program.simulator(threads=1)
        self._lines = 0

    def along(self, mean: Array, variance: Array, exploration: float, gained: float) -> Array:
        """Takes the posterior at ANCHORS, and gives the chip's scores at PLACES.

        Scores below the line's average may come back too high, but never above that average.
        """
        least, spread = variance.min(), max(np.ptp(variance), 1e-12)
        bottom = exploration * math.sqrt(least + gained)
        rise = exploration * math.sqrt(least + spread + gained) - bottom
        # Far up the root, its rise would drown in spike noise. There it is nearly straight, so a stretch
        # lower down that rises as much stands in for it.
        start = min((least + gained) / spread, 1.0)
        height = rise / (math.sqrt(start + 1) - math.sqrt(start))
        under_root = _TO_SERIES @ (height**2 * (start + (variance - least) / spread))
        series = _TO_SERIES @ mean
        offset = series[0] + bottom - height * math.sqrt(start) - exploration * math.sqrt(gained)

        level = under_root[0]
        series[0] = under_root[0] = 0
        mean_weights, variance_weights = series / (_MEAN_GAIN * _REACH), under_root / _REACH
        unit = max(
            np.abs(mean_weights).max(),
            math.sqrt(np.abs(variance_weights).max()),
            height * math.sqrt(start + 1),
            1e-12,
        )
        for name, weights in (("mean", mean_weights / unit), ("variance", variance_weights / unit**2)):
            self._simulator.set_weights(name, [np.rint(_FULL_WEIGHT * weights)[:, None]])
        self._lines += 1
        scores: Array = self._simulator.query({"level": min(level / unit**2, 1.0)})["score"][0]
        return float(offset) + float(unit) * scores

    def cost(self) -> Cost:
        program, usage = self._program, self._simulator.usage()
        return Cost(
            program.target,
            program.neurons,
            program.cores,
            self._lines,
            usage.chip_seconds,
            usage.energy_joules,
        )
