"""The SSPs that the host's posterior is over."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from .._common import Array

Code: TypeAlias = Callable[[Array], Array]
"""Turns points, measured in length scales, into SSPs whose dot product is the kernel."""

_FAINT = 0.1


def phasors(angles: Array) -> Array:
    """The real and then the imaginary parts of an SSP for each point, or of a bundle of several.

    The phases are given as [point][coefficient], or as [point][term]...[coefficient].
    """
    # Single precision is several times faster, and finer than the least noise.
    single = angles.astype(np.float32, copy=False).reshape(len(angles), -1, angles.shape[-1])
    parts = np.hstack([np.cos(single).sum(axis=1), np.sin(single).sum(axis=1)], dtype=float)
    return np.asarray(parts / math.sqrt(single[0].size))


class PointCode:
    """The SSP of a point, with the Gaussian kernel."""

    def __init__(self, axes: int, random: np.random.Generator, most_coefficients: int = 192) -> None:
        draws = random.standard_normal((axes, min(32 * (axes + 1), most_coefficients)))
        # Close fits rest on the spectrum's tail, so the phases are drawn wide and then weighted back.
        stretch = 1 + 1.5 / axes
        power = np.exp(-0.5 * (stretch**2 - 1) * (draws**2).sum(axis=0))
        self._phases, self._weights = stretch * draws, np.tile(np.sqrt(power / power.mean()), 2)

    def __call__(self, points: Array) -> Array:
        return np.asarray(self._weights * phasors(points @ self._phases))


class SummedCode:
    """A bundle of each axis's own SSP and, faintly, the point's. Each term has coefficients of its own."""

    def __init__(self, axes: int, random: np.random.Generator) -> None:
        each = min(max(96 // axes, 1), 12)
        spectrum = (np.arange(each) + 0.5) * min(4.2 / each, 1.5)
        power = np.tile(np.exp(-0.5 * spectrum**2), 2 * axes)
        self._phases, self._weights = np.kron(np.eye(axes), spectrum), np.sqrt(power / power.mean())
        self._joint = PointCode(axes, random, 48)

    def __call__(self, points: Array) -> Array:
        return np.hstack([self._weights * phasors(points @ self._phases), _FAINT * self._joint(points)])


def point_codes(axes: int, random: np.random.Generator) -> list[Code]:
    """The kernels that a posterior chooses from: a product over the axes, and nearly a sum."""
    product = PointCode(axes, random)
    return [product, SummedCode(axes, random)] if axes > 1 else [product]
