"""Bayesian linear regression over SSPs: the host's model of the function."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._common import Array
from .box import Box
from .chip_code import ChipCode
from .codes import Code

_NOISES = np.array([1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0])
"""Candidate noise variances, as shares of the signal's."""
_NOISE_PRICES = 1.5 * np.arange(len(_NOISES))[:, None]
"""In twice the log likelihood. With a few values, noise would otherwise explain any shape away."""
_WARPS = np.array([0.1, 1.0, 1e3])
"""Candidate gaps below the best value, in median gaps, past which the warp turns logarithmic."""


class Surrogate:
    """A posterior, with the kernel and noise that best explain the values that it starts from.

    It predicts in units of the prior's deviation, after a warp that keeps a few very bad values from
    flattening the rest. The prior's mean lies `caution` deviations below that of the `usual` values, so
    that a place is not tried only because nothing is known of it.
    """

    def __init__(
        self,
        codes: Sequence[Code],
        length_scales: Array,
        points: Array,
        values: Array,
        usual: Array,
        caution: float,
    ) -> None:
        self._origin, self._best = points[values.argmax()], values.max()
        gaps, usual_gaps = self._best - values, self._best - usual
        widths = (np.median(usual_gaps) or gaps.max() or 1.0) * _WARPS[:, None]
        usual_warped = -np.arcsinh(usual_gaps / widths)
        middles = usual_warped.mean(axis=1) - caution * usual_warped.std(axis=1)
        warped = -np.arcsinh(gaps / widths) - middles[:, None]
        # Each warp's likelihood is that of the values themselves, so it counts the warp's slope.
        slopes = -2 * np.log(np.hypot(gaps, widths)).mean(axis=1)

        kernels = list(itertools.product(codes, length_scales))
        features = [code((points - self._origin) / h) for code, h in kernels]
        likelihoods, signals = _evidence(np.array([f @ f.T for f in features]), warped)
        merits = likelihoods + slopes - _NOISE_PRICES / len(values)
        kernel, noise, warp = best = np.unravel_index(merits.argmax(), merits.shape)
        self._code, self._length_scale = kernels[kernel]
        self._noise, self._deviation = float(_NOISES[noise]), math.sqrt(signals[best])
        self._width, self._middle = widths[warp, 0], middles[warp]
        self.usual_score = float(self._warp(usual).mean())

        size = features[kernel].shape[1]
        self._mean, self._covariance = np.zeros(size), np.eye(size)
        _core.condition(self._mean, self._covariance, features[kernel], self._warp(values), self._noise)

    def add(self, point: Array, value: float) -> None:
        """One rank-one update. The kernel was not fitted to this value, so it is allowed some noise."""
        warped, noise = self._warp(np.array([value])), max(self._noise, 1e-4)
        _core.condition(self._mean, self._covariance, self._features(point[None]), warped, noise)

    def variance_at(self, point: Array) -> float:
        features = self._features(point[None])[0]
        return max(float(features @ self._covariance @ features), 0)

    def within(self, box: Box, code: ChipCode) -> tuple[Array, Array]:
        """The mean and covariance of the weights on the chip's SSPs that give this posterior in a box."""
        change = code.fit @ box.features(self._features, code.points)
        return change @ self._mean, change @ self._covariance @ change.T

    def _features(self, points: Array) -> Array:
        return self._code((points - self._origin) / self._length_scale)

    def _warp(self, values: Array) -> Array:
        warped: Array = (np.arcsinh((values - self._best) / self._width) - self._middle) / self._deviation
        return warped


def _evidence(kernels: Array, targets: Array) -> tuple[Array, Array]:
    """By kernel, noise and row of targets: twice the log likelihood of a value, and the signal's variance."""
    powers, directions = np.linalg.eigh(kernels)
    variances = np.maximum(powers, 0)[:, None] + _NOISES[:, None]
    squares = (targets @ directions) ** 2
    signals = np.maximum((1 / variances) @ squares.transpose(0, 2, 1) / targets.shape[1], 1e-24)
    return -np.log(signals) - np.log(variances).mean(axis=2, keepdims=True), signals
