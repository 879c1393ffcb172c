"""nengo_circuits SYSTEM NEURONS SEEDS: the error of one LIF ensemble in Nengo, tuned against the true answer.

Each regularisation is tried with each readout window, and the pair with the least median error counts.
"""

import json
import sys
from typing import Any

import nengo
import numpy as np

from ..data import Array, window_means
from ..systems import STEP_S, SYSTEMS, System
from .nengo_tasks import MEMORY_TAU, held

# A LIF ensemble runs ahead of its input by about this much, which would speed up every loop.
LIF_LEAD_S = 0.00125
REGULARISATIONS = (0.1, 0.02, 0.004)
FUNCTION_WINDOWS = [(width, 0) for width in (100, 150, 180, 190)]
"""Each is a width, and how far its end lies after the row's."""
DYNAMICS_WINDOWS = [(width, width // 2 + lag) for width in (10, 30, 60, 120) for lag in (0, 3, 6)]


def add_circuit(system: System, source: Any, neurons: int, regularisation: float, seed: int) -> Any:
    """The ensemble holds each range as -1 to 1, and its decoders are solved over that whole box."""
    low, high = np.array(system.ranges).T
    centre, half = (high + low) / 2, (high - low) / 2
    points = np.random.default_rng(seed).uniform(-1, 1, (max(1000, min(2 * neurons, 2500)), len(half)))
    is_product = system.start is None and len(half) == 2
    radius = np.sqrt(2) if is_product else 1
    ensemble = nengo.Ensemble(neurons, len(half), radius=radius, seed=seed)
    if is_product:
        ensemble.encoders = nengo.dists.Choice([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    elif len(half) > 1:
        points = points[np.linalg.norm(points, axis=1) < 1]
    solver = nengo.solvers.LstsqL2(reg=regularisation)

    def decode(post: Any, targets: Array, synapse: float | None) -> None:
        given = {"eval_points": points, "scale_eval_points": False, "function": targets}
        nengo.Connection(ensemble, post, synapse=synapse, solver=solver, **given)

    values = centre + half * points
    if system.start is None:
        nengo.Connection(source, ensemble, synapse=None)
        targets = system.evaluate(values, values)
    else:
        # The feedback is exact for Nengo's discrete filter, and a decaying input stands for its first state.
        kept = np.exp(-STEP_S / MEMORY_TAU)
        change = system.advance(values, np.zeros(1), STEP_S) - values
        gain = (1 - LIF_LEAD_S / MEMORY_TAU) / (1 - kept)
        decode(ensemble, points + gain * change / half, MEMORY_TAU)
        first = (np.array(system.start) - centre) / half
        nengo.Connection(nengo.Node(lambda t: first * kept ** (t / STEP_S)), ensemble, synapse=None)
        if system.inputs.any():
            nengo.Connection(source, ensemble, transform=gain * STEP_S, synapse=MEMORY_TAU)
        targets = values
    output = nengo.Node(size_in=targets.shape[1])
    decode(output, targets, None)
    return nengo.Probe(output)


def main() -> None:
    system, neurons, seeds = SYSTEMS[sys.argv[1]], int(sys.argv[2]), range(int(sys.argv[3]))
    nengo.rc["decoder_cache"]["enabled"] = "False"
    with nengo.Network(seed=0) as network:
        source = held(system.inputs, system.steps_per_row)
        probes = {
            reg: [add_circuit(system, source, neurons, reg, seed) for seed in seeds]
            for reg in REGULARISATIONS
        }
    ends = system.steps_per_row * np.arange(1, len(system.inputs) + 1)
    with nengo.Simulator(network, progress_bar=False) as simulator:
        simulator.run_steps(ends[-1])
    trials = []
    for regularisation, seeded in probes.items():
        for width, late in FUNCTION_WINDOWS if system.start is None else DYNAMICS_WINDOWS:
            errors = [
                system.error(window_means(simulator.data[probe], ends + late, width)) for probe in seeded
            ]
            trials.append({"error": np.median(errors), "regularisation": regularisation, "window": width})
    print(json.dumps(min(trials, key=lambda trial: trial["error"])))


if __name__ == "__main__":
    main()
