"""SANA-FE judges the time and energy model. It is GPL, and runs as a separate program."""

import json
import subprocess
import sys

import pytest

from tests.support.examples import RANDOM_NETWORKS, ROOT, SSPMAP, run

# Cores, neurons in a core, runs of synapses from a neuron, and synapses in a run.
MAPPINGS = {"small": (4, 40, 2, 20), "dense": (6, 128, 8, 128), "congested": (120, 6, 60, 6)}


def compare(trace):
    command = [sys.executable, ROOT / "tools/sanafe/compare.py"]
    done = subprocess.run(command, input=json.dumps(trace), capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def trace_of(folder, mapping, steps):
    run(RANDOM_NETWORKS, "mapping", folder, *MAPPINGS[mapping])
    return json.loads(run(SSPMAP.parent / "sspmap-spike-trace", folder, steps).stdout)


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_time_and_energy_agree(tmp_path, mapping):
    status, figures = compare(trace_of(tmp_path / "chip", mapping, 30))
    for name, tolerance in [("simple_seconds", 0.02), ("joules", 0.02), ("detailed_seconds", 0.10)]:
        assert figures[name]["sspmap"] == pytest.approx(figures[name]["sanafe"], rel=tolerance, abs=0)
    assert status == 0
    if mapping == "congested":  # so much that a model without queues would fail
        assert figures["simple_seconds"]["sanafe"] < 0.9 * figures["detailed_seconds"]["sanafe"]


def test_a_wrong_energy_is_reported(tmp_path):
    trace = trace_of(tmp_path / "chip", "small", 5)
    trace["joules"] *= 1.03
    assert compare(trace)[0] == 1
