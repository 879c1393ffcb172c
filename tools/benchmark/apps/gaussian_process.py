"""The peer: scikit-learn's Gaussian process, with the mutual-information acquisition."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

Array = NDArray[np.float64]
MOST_FITTED = 128
SEARCH = ((1.0, 400), (0.05, 60), (0.005, 40))
"""The half-width and the count of each round of candidates, which lie round the best so far."""


def maximize(
    f: Callable[[Array], float], bounds: Array, first: Array, budget: int, exploration: float, seed: int
) -> Array:
    """The values tried, starting from the points `first`. The kernel is refitted as often as sspmap's."""
    random = np.random.default_rng(seed)
    low, width = bounds[:, 0], np.ptp(bounds, axis=1)
    places, values = list((first - low) / width), [f(x) for x in first]
    kernel = ConstantKernel(1, (1e-2, 1e4)) * RBF(0.3, (0.03, 3))
    fitted, gained = 0, 0.0
    while len(values) < budget:
        refit = len(values) >= 1.25 * fitted and 1.25 * fitted <= MOST_FITTED
        model = GaussianProcessRegressor(
            kernel, alpha=1e-6, normalize_y=True, optimizer="fmin_l_bfgs_b" if refit else None
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(places, values)
        kernel, fitted = model.kernel_, len(values) if refit else fitted
        place = places[int(np.argmax(values))]
        for reach, count in SEARCH:
            box = np.maximum(place - reach, 0), np.minimum(place + reach, 1)
            candidates = np.vstack([place, random.uniform(*box, (count, len(low)))])
            mean, deviation = model.predict(candidates, return_std=True)
            best = np.argmax(mean + exploration * np.sqrt(deviation**2 + gained))
            place, variance = candidates[best], deviation[best] ** 2
        gained += variance
        places.append(place)
        values.append(f(low + place * width))
    return np.array(values)
