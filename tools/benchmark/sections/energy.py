"""Modelled Loihi energy beside nengo-loihi's network, and how evenly the cores and links are loaded."""

from collections.abc import Sequence

from .. import tasks
from ..bench import Bench
from ..findings import Findings
from .answers import peer_figures, run_sspmap, tolerance_to_match


def hottest_over_mean(loads: Sequence[float]) -> float:
    """Among those in use."""
    used = [load for load in loads if load > 0]
    return max(used) * len(used) / sum(used) if used else 1.0


def compare_bind(bench: Bench, findings: Findings) -> None:
    task = tasks.bind(bench)
    peer = peer_figures(bench, "nengo-loihi", "bind", task, keep=True)
    ours = run_sspmap(bench, task, tolerance_to_match(bench, task, peer["error"]))
    peer_joules = sum(bench.described["joules"][kind] * count for kind, count in peer["events"].items())
    rows = {
        "sspmap": ours | {"updates": ours["neurons"] * ours["steps"]},
        "nengo-loihi": peer | peer["events"] | {"dynamic_joules": peer_joules},
    }
    for tool, row in rows.items():
        counts = {"Neuron updates": "updates", "Spikes": "spikes", "Synaptic events": "synaptic_events"}
        findings.add_row(
            "energy",
            {"One bind query": tool, "Error": row["error"]}
            | {title: row[key] / tasks.QUERIES for title, key in counts.items()}
            | {"Energy, µJ": 1e6 * row["dynamic_joules"] / tasks.QUERIES},
        )
    findings.figures["bind"] = rows
    findings.at_most("bind: energy as a share of nengo-loihi's", 0.1, ours["dynamic_joules"] / peer_joules)


def measure_balance(bench: Bench, findings: Findings, name: str) -> None:
    task = tasks.TASKS[name](bench)
    files = dict(zip(task.flags[::2], task.flags[1::2], strict=True))
    data = [files["--data"]] if "--data" in files else []
    chip = bench.scratch / "chip"
    bench.sspmap(
        "compile", bench.write_json("task", task.model), *(task.flags[:2] if data else []), "-o", chip
    )
    usage = bench.native("job", bench.described["instruction_sets"][0], 1, chip, files["--query"], *data)
    cores, links = usage["core_busy_seconds"], usage["link_messages"]
    findings.figures[f"{name} balance"] = usage
    findings.add_row(
        "balance",
        {"Task": name, "Cores": len(cores), "Busiest core over the mean": hottest_over_mean(cores)}
        | {"Links in use": len(links), "Busiest link over the mean": hottest_over_mean(links)},
    )
    findings.at_most(f"{name}: busiest core over the mean", 1.3, hottest_over_mean(cores))
    findings.at_most(f"{name}: busiest link over the mean", 1.3, hottest_over_mean(links))


def measure(bench: Bench) -> Findings:
    findings = Findings()
    compare_bind(bench, findings)
    for name in ("bind", "conditional"):
        measure_balance(bench, findings, name)
    return findings
