"""The density estimator against scikit-learn's own."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sspmap as sm
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KernelDensity

pytestmark = pytest.mark.filterwarnings("ignore::sspmap.RunWarning")
RANDOM = np.random.default_rng(4)
ROWS = RANDOM.permutation(
    np.vstack([RANDOM.normal((0, 5), 0.7, (60, 2)), RANDOM.normal((4, 3), 0.7, (40, 2))])
)


def distance(estimator, rows, bandwidth):
    """L1 from the exact kernel estimate, by Monte Carlo over a box that holds it."""
    low, high = rows.min(axis=0) - 4 * bandwidth, rows.max(axis=0) + 4 * bandwidth
    points = np.random.default_rng(0).uniform(low, high, (4000, rows.shape[1]))
    exact = KernelDensity(bandwidth=bandwidth).fit(rows).score_samples(points)
    return np.abs(np.exp(estimator.score_samples(points)) - np.exp(exact)).mean() * np.prod(high - low)


@pytest.mark.parametrize(("features", "limit"), [(1, 0.04), (2, 0.08)])
def test_the_chips_density_is_the_kernel_estimate(features, limit):
    rows = ROWS[:, :features]
    assert distance(sm.DensityEstimator(0.6).fit(rows), rows, 0.6) < limit


def test_partial_fit_with_room_equals_one_fit():
    settings = {"bandwidth": 0.6, "bounds": [(-4, 8)], "capacity": 100}
    parts = sm.DensityEstimator(**settings)
    for part in np.split(ROWS[:, 0], 4):
        parts.partial_fit(part).score([0])
    assert np.array_equal(parts.density_, sm.DensityEstimator(**settings).fit(ROWS[:, 0]).density_)
    with pytest.raises(sm.UserError, match="capacity"):
        parts.partial_fit([1])


def test_partial_fit_outgrows_a_fitted_range_and_capacity():
    rows = np.sort(ROWS[:, :1], axis=0)
    estimator = sm.DensityEstimator(0.6)
    for part in np.split(rows, 10):
        estimator.partial_fit(part)
    with pytest.raises(sm.UserError):
        estimator.partial_fit([np.inf])
    assert distance(estimator, rows, 0.6) < 0.06


def test_draws_follow_the_kernel_estimate():
    estimator = sm.DensityEstimator(0.6, level="exact").fit(ROWS)
    draws = estimator.sample(4000, random_state=0)
    assert np.array_equal(draws, estimator.sample(4000, random_state=0))
    for axis in range(2):
        centres = ROWS[:, axis, None]
        test = stats.kstest(
            draws[:, axis], lambda x, centres=centres: stats.norm.cdf(x, centres, 0.6).mean(0)
        )
        assert test.statistic < 0.035


def test_scikit_learn_can_search_its_bandwidth():
    search = GridSearchCV(sm.DensityEstimator(level="exact"), {"bandwidth": [0.03, 0.4, 4]}, cv=3)
    assert search.fit(ROWS[:, :1]).best_params_ == {"bandwidth": 0.4}


def test_a_pickled_estimator_goes_on_learning():
    estimator = sm.DensityEstimator(capacity=100, bounds=[(-4, 8)]).fit(ROWS[:50, 0])
    twin = pickle.loads(pickle.dumps(estimator))
    assert np.array_equal(*(each.partial_fit(ROWS[50:, 0]).density_ for each in (estimator, twin)))


def test_missing_and_distant_rows_are_not_scored_as_usual():
    with pytest.warns(sm.RunWarning, match="1 of 3 rows"):
        estimator = sm.DensityEstimator(1, level="exact").fit([0, np.nan, 1])
    usual, missing, distant = estimator.score_samples([0.5, np.nan, np.inf])
    assert np.isnan(missing) and -np.inf < distant < usual - 10


def test_other_columns_are_refused():
    frame = pd.DataFrame(ROWS, columns=["a", "b"])
    with pytest.raises(sm.UserError, match="not fitted"):
        sm.DensityEstimator().score(frame)
    estimator = sm.DensityEstimator(1, level="exact").fit(frame)
    for wrong, message in [(frame[["b", "a"]], "other columns"), (ROWS[:, 0], "1 features")]:
        with pytest.raises(sm.UserError, match=message):
            estimator.score(wrong)
