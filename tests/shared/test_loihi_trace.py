"""The emulators against one neuron recorded on Loihi 2 for the NIR paper (Pedersen et al., 2024)."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data" / "loihi"
PROGRAM = Path(os.environ.get("SSPMAP_BIN", ROOT / "build" / "sspmap")).parent / "lif_voltages"


def emulate(emulator, inputs):
    text = "\n".join(str(int(spike)) for spike in inputs)
    run = subprocess.run([PROGRAM, emulator], input=text, capture_output=True, text=True, check=True)
    return np.loadtxt(run.stdout.splitlines()).T


@pytest.mark.parametrize("emulator", ["reference", "tuned"])
def test_every_voltage_is_the_chips_but_where_its_probe_reads_128_at_a_spike(emulator):
    inputs, chip_voltages, chip_spikes = np.loadtxt(DATA / "lif_lava_loihi_fixed.csv", delimiter=",").T
    voltages, spikes = emulate(emulator, inputs)
    assert np.array_equal(spikes, chip_spikes)
    assert spikes.sum() == 4
    assert np.array_equal(voltages + 128 * spikes, chip_voltages)


@pytest.mark.parametrize("emulator", ["reference", "tuned"])
def test_every_voltage_is_that_of_lavas_cpu_model(emulator):
    inputs, *expected = np.loadtxt(DATA / "lif_lava_cpu_fixed.csv", delimiter=",").T
    assert np.array_equal(emulate(emulator, inputs), expected)
