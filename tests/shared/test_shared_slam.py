"""SLAM along the rat's path in ../shared, against that path."""

from pathlib import Path

import numpy as np
from sspmap.apps.slam import Slam, simulate

RAT = Path(__file__).resolve().parents[3] / "shared/data/rat_trajectory.csv"


def test_a_fifth_of_the_arena_in_drift_is_corrected():
    rows = np.loadtxt(RAT, delimiter=",", skiprows=1)
    rows = rows[rows[:, 0] - rows[0, 0] <= 200]
    trial = simulate(rows[:, 0], rows[:, 1:], landmarks=20, drift=0.2, seed=0)
    size = np.ptp(trial.path, axis=0)
    slam = Slam(trial.odometry, trial.sightings, start=trial.path[0], size=size, target="loihi2", threads=1)
    assert trial.error(slam.t, slam.recording.reckoned_at(slam.t)) > 0.18
    assert trial.error(slam.t, slam.path) <= 0.04
    assert trial.recalled(slam.places(), slam.length_scale) >= 18
    assert slam.usage.overflows == 0
