"""A signal is read at the time that it was sent, however deep its way."""

import numpy as np
import pytest

from tests.accuracy.test_dynamics import TIMED
from tests.support.models import TARGETS, run_model

pytestmark = pytest.mark.parametrize("target", TARGETS)
ROW_S = 0.002
TIMES = np.arange(1000) * ROW_S
RADIANS_PER_S = 2 * np.pi
WAVE = 0.8 * np.sin(RADIANS_PER_S * TIMES)


def chain(stages):
    """`s0` is the input, and each later node repeats the one before it through neurons."""
    nodes = {"s0": {"op": "value", "column": "a", "range": [-1, 1]}}
    for k in range(stages):
        nodes[f"s{k + 1}"] = {"op": "function", "of": f"s{k}", "expr": "x0", "neurons": 100}
    return nodes


def run_wave(folder, target, nodes, output):
    return run_model(
        folder, {"nodes": nodes, "outputs": [output]}, {"t": TIMES, "a": WAVE}, None, target, TIMED
    )


def share_of_wave(values):
    """The part at the wave's frequency, over one period, as a share of the wave: real if it is in step."""
    turn = np.exp(-1j * RADIANS_PER_S * TIMES[250:750])
    return (values[250:750, 0] @ turn) / (WAVE[250:750] @ turn)


@pytest.mark.parametrize("stages", [0, 1, 2, 4])
def test_a_wave_through_several_stages_is_read_in_step(tmp_path, target, stages):
    found = run_wave(tmp_path, target, chain(stages), f"s{stages}").columns(f"s{stages}")
    assert abs(np.angle(share_of_wave(found))) / RADIANS_PER_S < 0.001 + 0.0003 * stages


@pytest.mark.parametrize("stages", [1, 4])
def test_operands_of_unequal_depth_differ_only_by_their_filters_lag_which_is_flagged(
    tmp_path, target, stages
):
    nodes = chain(stages)
    nodes["gap"] = {"op": "function", "of": ["s0", f"s{stages}"], "expr": "x0 - x1", "neurons": 200}
    result = run_wave(tmp_path, target, nodes, "gap")
    gap = result.columns("gap")
    assert abs(share_of_wave(gap).imag) / RADIANS_PER_S < stages * (
        0.005 if target == "spinnaker" else 0.0015
    )
    outcome = result.summary["outputs"]["gap"]
    poor = np.flatnonzero(np.abs(gap[:, 0]) / 2 > 1.01 * outcome["tolerance"])
    assert set(poor) <= set(outcome["flagged_readings"])
