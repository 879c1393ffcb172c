"""Two emulator threads beside one, by the wall clock. It needs two idle cores."""

from functools import partial

from ..bench import Bench
from ..findings import Findings
from ..measure import interleaved
from .throughput import BIND, RECURRENT, bind_job, compile_bind, rate, recurrent_job, write_recurrent

# The goal on the small model allows for the noise between two timings of the same work.
LEAST_GAINS = {"bind, d = 16": 0.95, "bind, d = 16,384": 1.7}
LEAST_SHARE_OF_A_CORE = 0.9


def measure(bench: Bench) -> Findings:
    networks = {
        "bind, d = 16": partial(bind_job, bench, compile_bind(bench, 16), 200_000),
        BIND: partial(bind_job, bench, compile_bind(bench, 1024), 4000),
        "bind, d = 16,384": partial(bind_job, bench, compile_bind(bench, 16384), 1000),
        RECURRENT: partial(recurrent_job, bench, write_recurrent(bench), 2000),
    }
    findings = Findings()
    for network, job in networks.items():
        one, two = interleaved({threads: job(threads) for threads in (1, 2)}, bench.repeats).values()
        findings.figures[network] = [one, two]
        gain = one["wall_s"] / two["wall_s"]
        findings.add_row(
            "threads",
            {"Network": network, "One thread": rate(one, "wall_s") / 1e6}
            | {"Two threads": rate(two, "wall_s") / 1e6}
            | {
                "Cores that each got": " / ".join(f"{run['cpu_s'] / run['wall_s']:.2f}" for run in (one, two))
            },
        )
        if network not in LEAST_GAINS:
            continue
        what = f"{network}: two threads over one"
        if one["cpu_s"] < LEAST_SHARE_OF_A_CORE * one["wall_s"]:
            findings.goals.append(
                [what, f"≥ {LEAST_GAINS[network]}", "", "not measured: the cores were busy"]
            )
        else:
            findings.at_least(what, LEAST_GAINS[network], gain)
    return findings
