"""Every operator, target and level, and every job, through the command and through Python."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from .. import catalogue, models, tasks
from .. import data as inputs
from ..bench import Bench
from ..findings import Findings, show
from ..measure import Figures, interleaved

Call = tuple[str, str, dict[str, Any]]
"""A job, its model or folder, and its options."""
WAYS: dict[str, dict[str, str]] = {
    "exact": {"level": "exact"},
    "rate": {"level": "rate"},
    "loihi": {"target": "loihi"},
    "loihi2": {"target": "loihi2"},
    "spinnaker": {"target": "spinnaker"},
}


def through_command(bench: Bench, calls: Mapping[str, Call]) -> Figures:
    figures = {}
    for name, (job, subject, options) in calls.items():
        flags = ["--threads=1"] if job == "run" else []
        flags += [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
        figures[name] = bench.sspmap(job, subject, *flags).cpu_s
    return figures


def through_both(bench: Bench, calls: Mapping[str, Call], repeats: int) -> dict[str, Figures]:
    file = bench.write_json("calls", calls)
    jobs = {"command": partial(through_command, bench, calls)}
    return interleaved(jobs | {"Python": lambda: bench.python("through_python", file).printed()}, repeats)


def milliseconds(by_size: Mapping[str, Figures], interface: str, call: str) -> str:
    return " / ".join(show(float(f"{1e3 * each[interface][call]:.2g}")) for each in by_size.values())


def measure_operators(bench: Bench, findings: Findings) -> None:
    for operator in catalogue.OPERATORS:
        by_size = {}
        for label, size in catalogue.SIZES.items():
            model, options = catalogue.write_case(bench, operator, size)
            options["out"] = str(bench.out)
            by_size[label] = through_both(
                bench, {way: ("run", model, options | WAYS[way]) for way in WAYS}, 1
            )
        findings.figures[operator] = by_size
        totals = {
            name: sum(each[name][way] for each in by_size.values() for way in WAYS)
            for name in by_size["small"]
        }
        findings.add_row(
            "operators",
            {"Operator": f"`{operator}`"}
            | {way: milliseconds(by_size, "command", way) for way in WAYS}
            | {"Python over the command": round(totals["Python"] / totals["command"], 1)},
        )


def job_calls(bench: Bench, dimensions: int) -> dict[str, Call]:
    model = str(bench.write_json("jobs", models.bind(dimensions)))
    query = bench.write_table("pairs", inputs.uniform("ab", tasks.QUERIES, -5, 5))
    rows = {"query": str(query), "out": str(bench.out)}
    calls: dict[str, Call] = {}
    for target, formats in {"loihi": ["lava", "nir"], "loihi2": ["lava"], "spinnaker": ["spinnaker"]}.items():
        chip = str(bench.scratch / target)
        calls[f"{target}: compile"] = ("compile", model, {"target": target, "out": chip})
        calls[f"{target}: check"] = ("check", chip, {})
        calls[f"{target}: run"] = ("run", chip, rows)
        calls[f"{target}: run with a report"] = ("run", chip, rows | {"report": True})
        calls |= {
            f"{target}: export to {each}": ("export", chip, rows | {"format": each}) for each in formats
        }
    return calls


def measure_jobs(bench: Bench, findings: Findings) -> None:
    by_size = {
        label: through_both(bench, job_calls(bench, dimensions), min(bench.repeats, 3))
        for label, dimensions in {"small": 101, "large": 1009}.items()
    }
    findings.figures["jobs"] = by_size
    for call in by_size["small"]["command"]:
        findings.add_row(
            "jobs",
            {"Job": call, "Command": milliseconds(by_size, "command", call)}
            | {"Python": milliseconds(by_size, "Python", call)},
        )
    started = float(f"{1e3 * by_size['small']['Python']['import']:.2g}")
    findings.add_row("jobs", {"Job": "start Python and import `sspmap`", "Command": None, "Python": started})


def measure(bench: Bench) -> Findings:
    findings = Findings()
    measure_operators(bench, findings)
    measure_jobs(bench, findings)
    return findings
