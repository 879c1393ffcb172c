"""nengo_tasks TOOL TASK INPUTS.npz ANSWER.npy: one task in Nengo or nengo-loihi, tuned as an expert would.

The host does all that is linear, phases lie on a lattice where that helps, and each ensemble's range comes
from the exact answer.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import nengo
import numpy as np

from ..data import Array, Columns, window_means
from ..models import DURATION, STEPS_PER_QUERY, WAIT

DT = 0.001
MEMORY_TAU = 0.1
Plan = tuple[Any, int, Callable[[Array], Array]]
"""A probe, the steps to run, and what turns the probe's trace into the answer."""


def held(rows: Array, steps_each: int) -> Any:
    return nengo.Node(nengo.processes.PresentInput(rows, steps_each * DT))


def recurrent_solver(on_loihi: bool, regularisation: float) -> Any:
    # Full weights spare nengo-loihi its decode neurons, whose noise a loop would add up.
    return nengo.solvers.LstsqL2(reg=regularisation, weights=on_loihi)


def complex_products(a: Array, b: Array, neurons: int) -> Plan:
    """a * b for each row of unit phasors: four real products, each from two squares of so many neurons."""
    left = np.stack([a.real, a.imag, a.real, a.imag], axis=-1)
    right = np.stack([b.real, b.imag, b.imag, b.real], axis=-1)
    halves = np.stack([left + right, left - right], axis=-1).reshape(len(a), -1) / 2
    # Neurons that are silent near 0 suit a square. They halve both the error and the spikes.
    squares = nengo.networks.EnsembleArray(
        neurons, halves.shape[1], intercepts=nengo.dists.Uniform(-0.1, 0.9)
    )
    squared = squares.add_output("square", np.square, solver=nengo.solvers.LstsqL2(reg=0.01))
    nengo.Connection(held(halves, STEPS_PER_QUERY), squares.input)

    def finish(trace: Array) -> Array:
        means = window_means(trace, STEPS_PER_QUERY * np.arange(1, len(a) + 1), 150).reshape(*left.shape, 2)
        rr, ii, ri, ir = np.moveaxis(means[..., 0] - means[..., 1], -1, 0)
        return np.asarray(rr - ii + 1j * (ri + ir))

    return nengo.Probe(squared), STEPS_PER_QUERY * len(a), finish


def bind(inputs: Columns, _on_loihi: bool) -> Plan:
    probe, steps, products = complex_products(np.fft.rfft(inputs["a"]), np.fft.rfft(inputs["b"]), 100)
    return probe, steps, lambda trace: np.fft.irfft(products(trace), inputs["a"].shape[1])


def density(inputs: Columns, on_loihi: bool) -> Plan:
    """64 integrators add up the rows' Fourier coefficients."""
    steps_per_row, settling = 10, 100
    scaled = np.arange(1, 33) / 8
    frequencies, weights = scaled / DURATION["length_scale"], np.exp(-(scaled**2) / 2)
    rows = np.exp(1j * np.outer(inputs["eruptions"], frequencies)).view(float)
    # The floor keeps one row's drive within what nengo-loihi's input neurons can send.
    radii = np.maximum(1.1 * np.abs(rows.cumsum(axis=0)).max(axis=0), MEMORY_TAU / (steps_per_row * DT))
    drive = rows / radii * MEMORY_TAU / (steps_per_row * DT)
    source = held(np.vstack([drive, np.zeros((settling // steps_per_row, len(radii)))]), steps_per_row)
    memory = nengo.networks.EnsembleArray(100, len(radii))
    for index, ensemble in enumerate(memory.ensembles):
        nengo.Connection(source[index], ensemble, synapse=MEMORY_TAU)
        nengo.Connection(ensemble, ensemble, synapse=MEMORY_TAU, solver=recurrent_solver(on_loihi, 0.01))

    def finish(trace: Array) -> Array:
        sums = (trace[-settling:].mean(axis=0) * radii).view(complex)
        waves = np.exp(-1j * np.outer(frequencies, inputs["grid"]))
        return np.asarray(len(rows) + 2 * ((weights * sums) @ waves).real)[None]

    return nengo.Probe(memory.output), steps_per_row * len(rows) + settling, finish


def conditional(inputs: Columns, _on_loihi: bool) -> Plan:
    """Only the unbinding is in neurons. The host makes the memory, on the 128 heaviest lattice points."""
    scales = np.array([space["length_scale"] for space in (DURATION, WAIT)])
    periods = np.array([np.ptp(space["range"]) for space in (DURATION, WAIT)]) + 2 * scales
    half_plane = np.array([(i, j) for i in range(20) for j in range(-20, 20) if (i, j) > (0, 0)])
    frequencies = 2 * np.pi * half_plane / periods
    weights = np.exp(-((frequencies * scales) ** 2).sum(axis=1) / 2)
    kept = np.argsort(-weights, kind="stable")[:128]
    frequencies, weights = frequencies[kept], weights[kept]
    points = np.stack([inputs["eruptions"], inputs["waiting"]], axis=1)
    memory = np.exp(1j * points @ frequencies.T).sum(axis=0)
    cues = np.exp(-1j * np.outer(inputs["given"], frequencies[:, 1]))
    probe, steps, products = complex_products(np.broadcast_to(memory / np.abs(memory), cues.shape), cues, 50)
    waves = np.exp(-1j * np.outer(frequencies[:, 0], inputs["grid"]))
    return probe, steps, lambda t: len(points) + 2 * ((products(t) * np.abs(memory) * weights) @ waves).real


def path(inputs: Columns, on_loihi: bool) -> Plan:
    """27 velocity-controlled oscillators with hexagonal phases, each drawn to its unit circle."""
    steps_per_row, kick_steps, tau_steps = 20, 200, round(MEMORY_TAU / DT)
    angles = (0.7 * np.arange(9)[:, None] + 2 * np.pi / 3 * np.arange(3)).ravel()
    frequencies = np.repeat(np.linspace(3, 11, 9), 3)[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
    turning = inputs["velocity"] @ frequencies.T
    fastest = np.abs(turning).max(axis=0)
    kick_rows = kick_steps // steps_per_row
    drive = np.zeros((kick_rows + len(turning) + kick_rows, len(frequencies), 3))
    start = np.exp(1j * frequencies @ inputs["start"])
    drive[: kick_rows // 2, :, :2] = np.stack([start.real, start.imag], axis=1) * 0.8
    drive[kick_rows:-kick_rows, :, 2] = turning / fastest
    source = held(drive.reshape(len(drive), -1), steps_per_row)

    random = np.random.default_rng(0)
    ring = random.uniform(0.7, 1.15, 1500) * np.exp(2j * np.pi * random.random(1500))
    points = np.stack([ring.real, ring.imag, random.uniform(-1.05, 1.05, 1500)], axis=1) / np.sqrt(2)
    output = nengo.Node(size_in=2 * len(frequencies))
    for index, top in enumerate(fastest):
        ensemble = nengo.Ensemble(300 if on_loihi else 240, 3, radius=np.sqrt(2), eval_points=points)

        def feedback(x: Array, top: float = top) -> list[float]:
            z = complex(x[0], x[1])
            z += MEMORY_TAU * z * (1j * top * x[2] + 3 * (1 - abs(z) ** 2))
            return [z.real, z.imag, 0]

        nengo.Connection(source[3 * index : 3 * index + 3], ensemble, synapse=MEMORY_TAU)
        solver = recurrent_solver(on_loihi, 0.02)
        nengo.Connection(ensemble, ensemble, function=feedback, synapse=MEMORY_TAU, solver=solver)
        nengo.Connection(ensemble[:2], output[2 * index : 2 * index + 2], synapse=None)

    def finish(trace: Array) -> Array:
        # The velocity reaches the oscillators through their filter, so the windows are late by its time.
        ends = kick_steps + tau_steps + 25 + np.arange(100, steps_per_row * len(turning) + 1, 100)
        phasors = window_means(trace, ends, 50).view(complex)
        axis = np.linspace(0, 1, 401)
        along_x, along_y = (np.exp(-1j * np.outer(axis, column)) for column in frequencies.T)
        peaks = [((along_x * each) @ along_y.T).real.argmax() for each in phasors]
        return np.asarray(axis[np.stack(np.divmod(peaks, len(axis)), axis=1)])

    return nengo.Probe(output), steps_per_row * len(drive), finish


def main() -> None:
    tool, task, inputs, answer = sys.argv[1:]
    on_loihi = tool == "nengo-loihi"
    nengo.rc["decoder_cache"]["enabled"] = "False"
    if on_loihi:
        from . import loihi_emulator

        loihi_emulator.set_defaults()
    plans = {"bind": bind, "density": density, "conditional": conditional, "path": path}
    with nengo.Network(seed=0) as network:
        probe, steps, finish = plans[task](dict(np.load(inputs)), on_loihi)
    simulator = loihi_emulator.make(network) if on_loihi else nengo.Simulator(network, progress_bar=False)
    with simulator:
        census = loihi_emulator.Census(simulator) if on_loihi else None
        started = time.process_time()
        simulator.run_steps(steps)
        figures = {"steps": steps, "stepping_s": time.process_time() - started, "neurons": network.n_neurons}
    np.save(answer, finish(simulator.data[probe]))
    print(json.dumps(figures | (census.figures(steps) if census else {})))


if __name__ == "__main__":
    main()
