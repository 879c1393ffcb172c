"""Error beside Nengo's at the same number of neurons, on the same input signal."""

import statistics
from functools import partial

import numpy as np

from .. import models
from ..bench import Bench
from ..findings import Findings
from ..measure import Figures
from ..systems import STEP_S, SYSTEMS, System

NEURONS = (50, 200, 800, 3200)
SEEDS = 3
TARGETS = ("loihi", "spinnaker")


def model_of(system: System, neurons: int, seed: int) -> models.Model:
    columns = [f"u{at}" for at in range(system.inputs.shape[1])]
    circuit: models.Model = {"expr": system.expressions, "neurons": neurons}
    if system.start is None:
        circuit |= {"op": "function", "of": "u"}
    else:
        circuit |= {"op": "dynamics", "state": system.ranges, "start": system.start}
        circuit |= {"of": "u"} if system.inputs.any() else {}
    return models.model(
        {}, {"u": {"op": "value", "column": columns, "range": [-1, 1]}, "y": circuit}, seed=seed
    )


def signal_flags(bench: Bench, system: System) -> list[object]:
    times = np.arange(len(system.inputs)) * system.steps_per_row * STEP_S
    rows = bench.write_table(
        "signal", {"t": times} | {f"u{at}": each for at, each in enumerate(system.inputs.T)}
    )
    return ["--data", rows, "--time", "t", "--every", 1]


def run_sspmap(bench: Bench, system: System, target: str, neurons: int, seed: int) -> Figures:
    """Asks for fewer neurons until all those on the chip, relays and readouts too, are within the count."""
    flags = signal_flags(bench, system)
    asked = neurons
    while True:
        model = bench.write_json("circuit", model_of(system, asked, seed))
        bench.sspmap("run", model, "--target", target, *flags, "-o", bench.out)
        used = bench.summary()["neurons"]
        if used <= neurons:
            return {"neurons": used, "error": system.error(bench.output("y"))}
        asked = min(asked - 1, asked * neurons // used)


def run_nengo(bench: Bench, name: str, neurons: int) -> Figures:
    return bench.python("peers.nengo_circuits", name, neurons, SEEDS).printed()


def measure(bench: Bench) -> Findings:
    findings = Findings()
    for name, system in SYSTEMS.items():
        shares = []
        for neurons in NEURONS:
            nengo = bench.peer_result(f"Nengo-{name}-{neurons}", partial(run_nengo, bench, name, neurons))
            runs = {
                target: [run_sspmap(bench, system, target, neurons, seed) for seed in range(SEEDS)]
                for target in TARGETS
            }
            errors = {target: statistics.median(run["error"] for run in runs[target]) for target in TARGETS}
            findings.figures[f"{name}, {neurons}"] = runs | {"Nengo": nengo}
            findings.add_row(
                "accuracy", {"System": name, "Neurons": neurons, "Nengo": nengo["error"]} | errors
            )
            shares.append(max(errors.values()) / nengo["error"])
        findings.at_most(f"{name}: error over Nengo's, at the worst count and target", 1, max(shares))
    return findings
