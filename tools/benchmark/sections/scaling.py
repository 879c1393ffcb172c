"""How time and memory grow with the dimensions, nodes, rows and steps."""

from collections.abc import Callable
from functools import partial

from .. import data, models
from ..bench import Bench
from ..findings import Findings
from ..measure import Figures, interleaved
from ..models import Model
from ..tasks import QUERIES

MOST_GROWTH = 12


def run(bench: Bench, model: Model, flag: str, rows: data.Columns, target: str) -> Figures:
    files = [bench.write_json("scaled", model), flag, bench.write_table("rows", rows)]
    done = bench.sspmap("run", *files, "--target", target, "--threads", 1, "-o", bench.out)
    summary = bench.summary()
    return done.cost() | {key: summary[key] for key in ("neurons", "chips", "steps", "compile_seconds")}


def run_bind(bench: Bench, target: str, dimensions: int, copies: int = 1, steps: int = 1000) -> Figures:
    model = models.bind(dimensions, copies, steps_per_query=steps // QUERIES)
    return run(bench, model, "--query", data.uniform("ab", QUERIES, -5, 5), target)


def cases(bench: Bench, target: str) -> dict[str, tuple[int, int, Callable[[int], Figures]]]:
    """What grows, from what to what, and the run."""
    bind = partial(run_bind, bench, target)
    return {
        "dimensions": (3000, 30000, bind),
        "nodes": (30, 300, lambda nodes: bind(200, copies=nodes // 3)),
        "rows": (3000, 30000, lambda rows: run(bench, models.density(), "--data", data.geyser(rows), target)),
        "steps": (1000, 10**6, lambda steps: bind(128, steps=steps)),
    }


def add_row(findings: Findings, target: str, size: str, figures: Figures) -> None:
    findings.figures[f"{target}: {size}"] = figures
    findings.add_row(
        "scaling",
        {"Target": target, "Size": size, "Neurons": figures["neurons"], "Steps": figures["steps"]}
        | {"CPU, s": figures["cpu_s"], "Peak, MB": figures["peak_mb"]},
    )


def measure_largest(bench: Bench, findings: Findings) -> None:
    """As many binds as make ten million neurons."""
    dimensions = 30000
    copies = -(-(10**7) // run_bind(bench, "loihi", dimensions)["neurons"])
    figures = run_bind(bench, "loihi", dimensions, copies)
    add_row(findings, "loihi", f"{copies} binds of {dimensions:,} dimensions", figures)
    findings.at_most(
        f"{figures['neurons']:,} neurons for 1,000 steps: peak memory, MB", 4000, figures["peak_mb"]
    )


def measure(bench: Bench) -> Findings:
    findings = Findings()
    for target in ("loihi", "spinnaker"):
        for what, (low, high, job) in cases(bench, target).items():
            repeats = 1 if what == "steps" else min(bench.repeats, 3)
            runs = interleaved({size: partial(job, size) for size in (low, high)}, repeats)
            for size, figures in runs.items():
                add_row(findings, target, f"{size:,} {what}", figures)
            time, memory = (runs[high][key] / runs[low][key] for key in ("cpu_s", "peak_mb"))
            if what == "steps":
                findings.at_most(f"{target}: memory for a million steps over a thousand", 1.1, memory)
            else:
                findings.at_most(f"{target}: time for ten times the {what}", MOST_GROWTH, time)
                findings.at_most(f"{target}: memory for ten times the {what}", MOST_GROWTH, memory)
    measure_largest(bench, findings)
    return findings
