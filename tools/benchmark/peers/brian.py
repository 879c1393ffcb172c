"""brian CHIP_DIR PROJECT_DIR STEPS PRECISION: a compiled Loihi network as a Brian2 standalone program.

It has the same neurons and synapses, in floating point, with each weight to itself folded into the reset.
The host's lines hold random unit phasors. The program is built and run once. Later runs of PROJECT_DIR/main
leave the time of their stepping in results/last_run_info.txt.
"""

import json
import sys
from pathlib import Path
from typing import Any

import brian2
import numpy as np

from ..configuration import Configuration, read_configuration
from ..data import Array


def make_sources(lines: int) -> Any:
    phasors = np.exp(2j * np.pi * np.random.default_rng(0).random(lines))
    levels = phasors.view(float)[:lines]
    sources = brian2.NeuronGroup(2 * lines, "p : 1\nlevel : 1 (constant)", threshold="p >= 1", reset="p -= 1")
    sources.level = np.maximum(np.stack([levels, -levels], axis=1).ravel(), 0)
    sources.run_regularly("p += level")
    return sources


def make_neurons(chip: Configuration, self_weights: Array) -> Any:
    """A parameter that all neurons share is a constant in the code."""
    parameters = {
        "u_kept": (4095 - chip.current_decays) / 4096,
        "v_kept": (4096 - chip.voltage_decays) / 4096,
        "bias": chip.biases,
        "vth": 64 * chip.thresholds,
        "returned": 64 * self_weights,
    }
    shared = {name: float(values[0]) for name, values in parameters.items() if np.ptp(values) == 0}
    own = [name for name in parameters if name not in shared]
    equations = "\n".join(["u : 1", "v : 1", *(f"{name} : 1 (constant)" for name in own)])
    neurons = brian2.NeuronGroup(
        len(chip.biases), equations, threshold="v > vth", reset="v = 0; u += returned", namespace=shared
    )
    neurons.run_regularly("v = v * v_kept + u + bias; u *= u_kept")
    for name in own:
        setattr(neurons, name, parameters[name])
    return neurons


def connect(senders: Any, neurons: Any, chip: Configuration, chosen: Array, first_source: int) -> Any:
    synapses = brian2.Synapses(senders, neurons, "w : 1 (constant)", on_pre="u_post += w")
    order = np.flatnonzero(chosen)[np.argsort(chip.sources[chosen], kind="stable")]
    synapses.connect(i=chip.sources[order] - first_source, j=chip.targets[order])
    synapses.w = 64 * chip.weights[order]
    if chip.delays[order].any():
        synapses.delay = chip.delays[order] * brian2.ms
    return synapses


def main() -> None:
    folder, project, steps, precision = sys.argv[1:]
    chip = read_configuration(Path(folder))
    brian2.set_device("cpp_standalone", directory=project)
    brian2.prefs.core.default_float_dtype = getattr(np, precision)
    brian2.prefs.devices.cpp_standalone.extra_make_args_unix = ["-j2"]
    brian2.defaultclock.dt = brian2.ms

    first_neuron = 2 * chip.lines
    to_self = (chip.sources == chip.targets + first_neuron) & (chip.delays == 0)
    neurons = make_neurons(chip, np.bincount(chip.targets[to_self], chip.weights[to_self], len(chip.biases)))
    counter = brian2.PopulationRateMonitor(neurons)
    network = brian2.Network(neurons, counter)
    if chip.lines:
        sources = make_sources(chip.lines)
        network.add(sources, connect(sources, neurons, chip, chip.sources < first_neuron, 0))
    if (between := (chip.sources >= first_neuron) & ~to_self).any():
        network.add(connect(neurons, neurons, chip, between, first_neuron))
    network.run(int(steps) * brian2.ms, namespace={})
    spikes = round(float(np.sum(counter.rate[:] * brian2.ms)) * len(neurons))
    print(json.dumps({"neurons": len(neurons), "steps": int(steps), "spikes": spikes}))


if __name__ == "__main__":
    main()
