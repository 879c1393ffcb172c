"""Bayesian linear regression over SSPs: the host's model of the function."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from .. import _core
from .._common import Array

_NOISES = np.array([1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 1.0])
"""Candidate noise variances, as shares of the signal's."""
_WARPS = np.array([0.1, 1.0, 30.0])
"""Candidate gaps below the best value, in median gaps, past which the warp turns logarithmic."""


class Code(Protocol):
    """Turns points, measured in length scales, into SSPs whose dot product is the kernel."""

    def __call__(self, points: Array, /) -> Array: ...


def phasors(angles: Array) -> Array:
    """The real and then the imaginary parts of the Fourier coefficients, along the last axis."""
    single = angles.astype(np.float32)  # several times faster, and finer than the least noise
    return np.concatenate([np.cos(single), np.sin(single)], axis=-1, dtype=float) / math.sqrt(
        angles.shape[-1]
    )


class PointCode:
    """The SSP of a point, with the Gaussian kernel."""

    def __init__(self, axes: int, random: np.random.Generator) -> None:
        draws = random.standard_normal((axes, min(32 * (axes + 1), 192)))
        # Close fits rest on the spectrum's tail, so the phases are drawn wide and then weighted back.
        stretch = 1 + 1.5 / axes
        power = np.exp(-0.5 * (stretch**2 - 1) * (draws**2).sum(axis=0))
        self._phases, self._weights = stretch * draws, np.tile(np.sqrt(power / power.mean()), 2)

    def __call__(self, points: Array) -> Array:
        return np.asarray(self._weights * phasors(points @ self._phases))


class Surrogate:
    """A posterior, with the length scale and noise that best explain the values that it starts from.

    It predicts in units of the prior's deviation, after a warp that keeps a few very bad values from
    flattening the rest.
    """

    def __init__(self, code: Code, points: Array, values: Array, length_scales: Array) -> None:
        self._code = code
        self._origin = points[values.argmax()]
        self._best = values.max()
        gaps = self._best - values
        widths = (np.median(gaps) or gaps.max() or 1.0) * _WARPS
        warped = -np.arcsinh(gaps / widths[:, None])
        middles = warped.mean(axis=1)
        # Each warp's likelihood is that of the values themselves, so it counts the warp's slope.
        slopes = -2 * np.log(np.hypot(gaps, widths[:, None])).mean(axis=1)
        fits = [
            _evidence(code((points - self._origin) / h), warped - middles[:, None]) for h in length_scales
        ]
        likelihoods, signals = np.swapaxes(fits, 0, 1)
        scale, noise, warp = best = np.unravel_index((likelihoods + slopes).argmax(), likelihoods.shape)
        self.length_scale = float(length_scales[scale])
        self._noise, self._deviation = float(_NOISES[noise]), math.sqrt(signals[best])
        self._width, self._middle = widths[warp], middles[warp]
        size = self._features(points[:1]).shape[1]
        self._mean, self._covariance = np.zeros(size), np.eye(size)
        self.add(points, values)

    def add(self, points: Array, values: Array) -> None:
        _core.condition(self._mean, self._covariance, self._features(points), self._warp(values), self._noise)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the variance of the function, without the noise."""
        features = self._features(points)
        variance = np.einsum("ij,ij->i", features @ self._covariance, features)
        return features @ self._mean, np.maximum(variance, 0)

    def _features(self, points: Array) -> Array:
        return self._code((points - self._origin) / self.length_scale)

    def _warp(self, values: Array) -> Array:
        warped: Array = (np.arcsinh((values - self._best) / self._width) - self._middle) / self._deviation
        return warped


def _evidence(features: Array, targets: Array) -> tuple[Array, Array]:
    """For each noise and row of targets: twice the log likelihood of a value, and the signal's variance."""
    powers, directions = np.linalg.eigh(features @ features.T)
    variances = np.maximum(powers, 0) + _NOISES[:, None]
    signals = np.maximum((1 / variances) @ ((targets @ directions) ** 2).T / len(powers), 1e-12)
    return -np.log(signals) - np.log(variances).mean(axis=1, keepdims=True), signals
