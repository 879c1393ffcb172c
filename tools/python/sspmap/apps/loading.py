"""Turns a posterior into the matrices of the circuit in ascent.py, each as large as its signals allow.

The sizes come from the weights' moments over the cube, so the host evaluates the acquisition nowhere.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._common import Array
from .chip_code import ChipCode

TOP_SPEED = 55
"""Of a climb, a second."""
_RATE = 35
"""How fast a climb closes on a peak of the usual sharpness, a second. The loop's latency limits it."""
_CREST = 2.2
"""How far above its root mean square over the cube a signal is taken to reach."""
# Climbs seek out the corners, where the variance and the slopes are furthest above their means.
_VARIANCE_CREST = 6
_SLOPE_CREST = 3.5
_TINY = 1e-300


def pull(code: ChipCode) -> float:
    """The speed of a climb, for each unit of slope of the field that pulls it."""
    return 28 / code.lowest_frequency**2


def variance_gain(code: ChipCode) -> float:
    """Makes the similarity of an SSP and a field within its bounds fill the range -1 to 1."""
    return code.size / float(code.bounds.sum())


@dataclass(frozen=True)
class Loading:
    """The acquisition is `score_offset` and `score_unit` times the chip's score."""

    matrices: dict[str, Array]
    score_unit: float
    score_offset: float


def load(code: ChipCode, mean: Array, covariance: Array, exploration: float, gained: float) -> Loading:
    # The first part of an SSP is constant and has no slope, so its weights go to the offsets.
    slopes, constant = np.append(0, mean[1:]), covariance[0]
    spread = np.vstack([np.zeros_like(constant), covariance[1:]])
    usual_variance = max(float(np.vdot(covariance, code.moments)), 0)
    top_variance = min(_VARIANCE_CREST * usual_variance, max(usual_variance, 1))
    top_root = math.sqrt(gained + top_variance) or 1.0

    per_variance = 2 * variance_gain(code) / code.size
    variance_size = _CREST * max(usual_variance, abs(float(np.vdot(spread, code.moments))))
    unit = max(
        _pull_unit(code, top_root * slopes, exploration * spread), exploration * per_variance * variance_size
    )
    reading = unit / (per_variance * exploration) if exploration else 0
    square = np.concatenate([[0], constant[1:], [reading, gained + constant[0]]]) / top_root**2
    room = max(np.abs(square).max(), 1)
    root_unit = top_root * math.sqrt(room)

    usual_mean = float(slopes @ code.moments[0])
    usual_score = usual_mean + exploration * math.sqrt(gained + usual_variance)
    score = np.concatenate([slopes, [exploration * root_unit, -usual_score]])
    # A score is read at its very peak, which on many axes is far out.
    swing = max(3.5, 2 * math.sqrt(code.axes)) * math.sqrt(
        max(slopes @ code.moments @ slopes - usual_mean**2, 0)
    )
    score_unit = max(np.abs(score).max(), swing + exploration * (top_root - math.sqrt(gained)), _TINY)

    no_offsets = np.zeros_like(slopes)
    lean = np.clip(root_unit * slopes / unit, -code.part_bounds, code.part_bounds)
    matrices = {
        "mean": np.column_stack([lean, no_offsets]),
        "spread": np.column_stack([exploration * spread / unit, no_offsets]),
        "square": square[None] / room,
        "score": score[None] / score_unit,
    }
    return Loading(matrices, score_unit, mean[0] + usual_score - exploration * math.sqrt(gained))


def _pull_unit(code: ChipCode, lean: Array, spread: Array) -> float:
    """What to divide a pull of lean + spread psi by, to keep within the bounds, the speed and the rate."""
    spread_moments = spread @ code.moments @ spread.T
    # Both factors of the variance move with the point, which bends it twice as much.
    moments = np.outer(lean, lean) + 2 * spread_moments
    return max(
        code.largest_modulus(lean**2),
        float(np.abs(spread.T / code.part_bounds).max()),
        _SLOPE_CREST * code.largest_modulus(np.diag(spread_moments)),
        pull(code) * _SLOPE_CREST * code.steepest(moments) / TOP_SPEED,
        pull(code) * code.sharpest(moments) / _RATE,
        _TINY,
    )
