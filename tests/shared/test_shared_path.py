"""A minute of a rat's recorded path, integrated from its velocity."""

import numpy as np
import pytest

from tests.accuracy.test_dynamics import TIMED, path_model
from tests.support.examples import ROOT
from tests.support.models import TARGETS, run_model


@pytest.mark.parametrize("target", TARGETS)
def test_a_minute_of_the_rats_path_is_integrated(tmp_path, target):
    rows = np.loadtxt(ROOT.parent / "shared/data/rat_trajectory.csv", delimiter=",", skiprows=1)
    t, path = rows[rows[:, 0] <= 60, 0], rows[rows[:, 0] <= 60, 1:]
    velocity = np.diff(path, axis=0) / np.diff(t)[:, None]
    side = {"range": [0, 1], "length_scale": 0.1}
    model = path_model({"x": side, "y": side}, list(path[0]), np.ceil(10 * np.abs(velocity).max()) / 10)
    result = run_model(
        tmp_path, model, {"t": t[:-1], "vx": velocity[:, 0], "vy": velocity[:, 1]}, None, target, TIMED
    )
    assert np.linalg.norm(result.columns("where") - path[1:], axis=1).mean() < 0.015
    assert result.summary["neurons"] <= 6000
