"""Seeded inputs, and the errors that answers are judged by."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = Mapping[str, Array]


def uniform(names: str, rows: int, low: float, high: float) -> Columns:
    """One column for each letter."""
    return dict(zip(names, np.random.default_rng(1).uniform(low, high, (len(names), rows)), strict=True))


def geyser(rows: int = 272, folder: Path | None = None) -> Columns:
    """Old Faithful from the folder, or else two clusters in about its places."""
    if folder is not None:
        table = np.genfromtxt(folder / "faithful.csv", delimiter=",", names=True)
        return {name: table[name] for name in ("eruptions", "waiting")}
    random = np.random.default_rng(2)
    long = random.random(rows) < 0.65
    eruptions = np.where(long, random.normal(4.3, 0.4, rows), random.normal(2.05, 0.27, rows))
    waiting = np.where(long, 80, 54.5) + random.normal(0, 5.9, rows)
    return {"eruptions": eruptions.clip(1, 6), "waiting": waiting.clip(40, 100)}


def walk(seconds: float, folder: Path | None = None) -> tuple[Array, Array]:
    """Times 20 ms apart, and a place in the unit square at each: the folder's rat, or a smooth path."""
    times = np.arange(round(50 * seconds) + 1) / 50
    if folder is not None:
        stamps, *axes = np.loadtxt(folder / "rat_trajectory.csv", delimiter=",", skiprows=1).T
        return times, np.stack([np.interp(times, stamps - stamps[0], axis) for axis in axes], axis=1)
    random = np.random.default_rng(3)
    hertz, turns = random.uniform(0.02, 0.16, (2, 4)), random.random((2, 4))
    return times, 0.5 + 0.11 * np.sin(2 * np.pi * (times[:, None, None] * hertz + turns)).sum(axis=2)


def gaussian(points: Array, centres: Array, length_scale: float) -> Array:
    """The kernel, as [point][centre]."""
    return np.asarray(np.exp(-0.5 * (np.subtract.outer(points, centres) / length_scale) ** 2))


def convolve(a: Array, b: Array) -> Array:
    return np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b), a.shape[-1])


def relative_l2(found: Array, truth: Array) -> float:
    return float(np.mean(np.linalg.norm(found - truth, axis=-1) / np.linalg.norm(truth, axis=-1)))


def l1(found: Array, truth: Array) -> float:
    """Between densities on one grid, after each is rectified and scaled to unit mass."""
    ours, theirs = (each / each.sum(axis=-1, keepdims=True) for each in (np.maximum(found, 0), truth))
    return float(np.abs(ours - theirs).sum(axis=-1).mean())


def mean_distance(found: Array, truth: Array) -> float:
    return float(np.linalg.norm(found - truth, axis=-1).mean())


def rms(found: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((found - truth) ** 2)))


def window_means(trace: Array, ends: Array, width: int) -> Array:
    """The mean of the `width` steps before each end, cut short at the ends of the trace."""
    sums = np.concatenate([np.zeros_like(trace[:1]), trace.cumsum(axis=0)])
    last = np.clip(ends, 1, len(trace))
    first = np.clip(ends - width, 0, last - 1)
    return np.asarray((sums[last] - sums[first]) / (last - first)[:, None])
