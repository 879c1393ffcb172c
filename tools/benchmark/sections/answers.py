"""From model to answer, whole process, beside Nengo and nengo-loihi."""

import math
from functools import partial

import numpy as np

from ..bench import Bench
from ..findings import Findings
from ..measure import Figures, interleaved
from ..tasks import TASKS, Task

LEAST_SPEED_UPS = {"Nengo": 100, "nengo-loihi": 1000}
TIGHTENING = 0.8


def run_peer(bench: Bench, tool: str, name: str, task: Task) -> Figures:
    inputs, answer = bench.scratch / "inputs.npz", bench.scratch / "answer.npy"
    np.savez(inputs, allow_pickle=False, **task.peer_inputs)
    environment = tool if tool == "nengo-loihi" else None
    done = bench.python("peers.nengo_tasks", tool, name, inputs, answer, environment=environment)
    return done.cost() | done.printed() | {"error": task.measure(np.load(answer), task.truth)}


def peer_figures(bench: Bench, tool: str, name: str, task: Task, keep: bool = False) -> Figures:
    label = f"{tool}-{name}" + ("-given-data" if bench.data and name != "bind" else "")
    return bench.peer_result(label, partial(run_peer, bench, tool, name, task), keep)


def run_sspmap(bench: Bench, task: Task, tolerance: float | None = None) -> Figures:
    model = bench.write_json("task", task.model | ({"tolerance": tolerance} if tolerance else {}))
    done = bench.sspmap("run", model, *task.flags, "--threads", 1, "-o", bench.out)
    summary = bench.summary()
    (output,) = summary["outputs"].values()
    return (
        done.cost()
        | {
            key: summary[key]
            for key in ("neurons", "cores", "steps", "per_query", "spikes", "synaptic_events")
        }
        | {"dynamic_joules": summary["energy_joules"] - summary["static_energy_joules"]}
        | {"tolerance": output["tolerance"], "error": task.error_of_last_run(bench)}
    )


def tolerance_to_match(bench: Bench, task: Task, error: float) -> float | None:
    """None if the default is as accurate. Else the first of tighter and tighter ones that is, or the last."""
    tolerance = None
    figures = run_sspmap(bench, task)
    for _ in range(12):
        if figures["error"] <= error:
            break
        tighter = float(f"{figures['tolerance'] * TIGHTENING:.2g}")
        try:
            figures = run_sspmap(bench, task, tighter)
        except RuntimeError:  # The compiler refuses a tolerance that it cannot meet.
            break
        tolerance = tighter
    return tolerance


def measure(bench: Bench) -> Findings:
    findings = Findings()
    for name, make_task in TASKS.items():
        task = make_task(bench)
        peers = {tool: peer_figures(bench, tool, name, task) for tool in LEAST_SPEED_UPS}
        matching = {tool: tolerance_to_match(bench, task, peer["error"]) for tool, peer in peers.items()}
        jobs = {each: partial(run_sspmap, bench, task, each) for each in [None, *matching.values()]}
        ours = interleaved(jobs, bench.repeats)
        rows = {f"sspmap, tolerance {each}" if each else "sspmap": ours[each] for each in ours} | peers
        findings.figures[name] = rows
        for tool, row in rows.items():
            findings.add_row(
                "answers",
                {"Task": name, "Tool": tool, "Neurons": row["neurons"], "Cores": row.get("cores")}
                | {"Steps": row["steps"], "Error": row["error"]}
                | {"CPU, s": row["cpu_s"], "Peak, MB": row["peak_mb"]},
            )
        for tool, peer in peers.items():
            rival = ours[matching[tool]]
            speed_up = peer["cpu_s"] / rival["cpu_s"] if rival["error"] <= peer["error"] else math.nan
            findings.at_least(
                f"{name}: times faster than {tool}, at no more error", LEAST_SPEED_UPS[tool], speed_up
            )
    findings.at_most("bind: peak memory, MB", 100, findings.figures["bind"]["sspmap"]["peak_mb"])
    return findings
