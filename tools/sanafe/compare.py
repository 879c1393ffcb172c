"""Replays the emulator's spikes in SANA-FE, on the same placement, and compares time and energy.

    pip install sanafe
    build/sspmap-spike-trace COMPILED_DIR 200 | python tools/sanafe/compare.py

SANA-FE is GPL, so only this optional script calls it. The exit status is 1 if a figure is out of
tolerance.
"""

import argparse
import contextlib
import io
import json
import sys
from typing import Any

import sanafe

TOLERANCES = {"simple_seconds": 0.02, "detailed_seconds": 0.10, "joules": 0.02}

# SANA-FE's neurons are floating point, so each spike is forced by a bias, with every weight 0.
SILENT = {"bias": 0.0}
FIRING = {"bias": 2.0}
NEURON = {"threshold": 1.0, "leak_decay": 0.0, "reset": 0.0, "force_update": True}


def build_chip(cores: list[dict[str, Any]]) -> Any:
    architecture = sanafe.load_loihi()
    network = sanafe.Network()
    group = network.create_neuron_group(
        "neurons",
        sum(core["neurons"] for core in cores),
        NEURON,
        default_synapse_hw_name="loihi_dense_synapse",
        soma_hw_name="loihi_lif",
    )
    first = 0
    pairs: list[tuple[int, int]] = []
    for core in cores:
        place = architecture.tiles[core["tile"]].cores[core["slot"]]
        for neuron in range(first, first + core["neurons"]):
            group[neuron].map_to_core(place)
        for sender, start, length in core["runs"]:
            pairs += [(sender, first + start + offset) for offset in range(length)]
        first += core["neurons"]
    group.connect_neurons_sparse(group, {"weight": [0.0] * len(pairs)}, pairs)
    chip = sanafe.SpikingChip(architecture)
    chip.load(network)
    return chip


def replay(chip: Any, spikes: list[list[int]], timing_model: str) -> tuple[float, float]:
    """Seconds and joules."""
    neurons = chip.mapped_neuron_groups["neurons"]
    seconds = joules = 0.0
    for fired in spikes:
        for neuron in fired:
            neurons[neuron].set_attributes(model_attributes=FIRING)
        result = chip.sim(1, timing_model=timing_model, processing_threads=1)
        if result["neurons_fired"] != len(fired):
            raise RuntimeError(f"SANA-FE fired {result['neurons_fired']} neurons, not {len(fired)}")
        seconds += result["sim_time"]
        joules += result["energy"]["total"]
        for neuron in fired:
            neurons[neuron].set_attributes(model_attributes=SILENT)
    return seconds, joules


def compare(trace: dict[str, Any]) -> dict[str, dict[str, float]]:
    chip = build_chip(trace["cores"])
    simple_seconds, joules = replay(chip, trace["spikes"], "simple")
    detailed_seconds, _ = replay(chip, trace["spikes"], "detailed")
    theirs = {"simple_seconds": simple_seconds, "detailed_seconds": detailed_seconds, "joules": joules}
    return {
        name: {"sspmap": trace[name], "sanafe": value, "difference": trace[name] / value - 1}
        for name, value in theirs.items()
    }


def main() -> int:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    with contextlib.redirect_stdout(io.StringIO()):  # SANA-FE prints a line for each step.
        figures = compare(json.load(sys.stdin))
    print(json.dumps(figures, indent=1))
    return int(any(abs(figures[name]["difference"]) > most for name, most in TOLERANCES.items()))


if __name__ == "__main__":
    sys.exit(main())
