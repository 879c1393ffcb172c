"""Reads a Loihi configuration of spiking neurons as plain lists of neurons and synapses."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .data import Array


@dataclass(frozen=True)
class Configuration:
    lines: int
    current_decays: Array
    voltage_decays: Array
    thresholds: Array
    biases: Array
    sources: Array
    """Of each synapse. The lines' on and off sources come before the neurons."""
    targets: Array
    weights: Array
    delays: Array


def read_configuration(folder: Path) -> Configuration:
    """See docs/configuration.md."""
    cores = json.loads((folder / "loihi.json").read_text(encoding="utf-8"))["cores"]

    def columns(name: str) -> Array:
        return np.asarray(np.load(folder / f"loihi_{name}.npy").astype(np.int64).T)

    bias_mantissas, bias_exponents, profile_indices, threshold_indices = columns("neurons")
    axon_sources, axon_runs = columns("axons")
    firsts, lengths, formats, delays, _ = columns("runs")
    sizes = np.array([sum(count for _, count in core["neurons"]) for core in cores])
    neuron_cores = np.repeat(np.arange(len(cores)), sizes)
    run_cores = np.repeat(np.repeat(np.arange(len(cores)), [core["axons"] for core in cores]), axon_runs)

    def look_up(table: str, owners: Array, indices: Array) -> Array:
        return np.array([cores[core][table][index] for core, index in zip(owners, indices, strict=True)])

    profiles = look_up("profiles", neuron_cores, profile_indices)
    exponents = look_up("formats", run_cores, formats)[:, 0]
    runs = np.repeat(np.arange(len(lengths)), lengths)
    offsets = np.arange(len(runs)) - (lengths.cumsum() - lengths)[runs]
    return Configuration(
        lines=columns("lines").shape[1],
        current_decays=np.array([profile["du"] for profile in profiles]),
        voltage_decays=np.array([profile["dv"] for profile in profiles]),
        thresholds=look_up("thresholds", neuron_cores, threshold_indices),
        biases=bias_mantissas << bias_exponents,
        sources=np.repeat(axon_sources, axon_runs)[runs],
        targets=((sizes.cumsum() - sizes)[run_cores] + firsts)[runs] + offsets,
        weights=columns("mantissas")[0][columns("run_starts")[0][runs] + offsets] << exponents[runs],
        delays=delays[runs],
    )
