"""Neuron-steps per second of the emulators, beside Brian2, Lava, SANA-FE and a bare vector loop."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import data, models
from .. import measure as processes
from ..bench import Bench, interpreter
from ..findings import Findings
from ..measure import Figures, interleaved

BIND, RECURRENT = "bind, d = 1,024", "random recurrent"
RECURRENT_NEURONS, RECURRENT_FAN_IN = 24576, 11
STEPS = 4000
PEER_STEPS = {"Brian2": 2000, "Lava": 1000, "SANA-FE": 50}
Job = Callable[[], Figures]


def pairs(bench: Bench, steps: int) -> Path:
    return bench.write_table(f"pairs{steps}", data.uniform("ab", steps // models.STEPS_PER_QUERY, -5, 5))


def compile_bind(bench: Bench, dimensions: int, target: str = "loihi") -> Path:
    folder = bench.scratch / f"bind-{dimensions}-{target}"
    model = bench.write_json("bind", models.bind(dimensions))
    bench.sspmap("compile", model, "--target", target, "-o", folder)
    return folder


def write_recurrent(bench: Bench) -> Path:
    folder = bench.scratch / "recurrent"
    bench.native("write-recurrent", folder, RECURRENT_NEURONS, RECURRENT_FAN_IN)
    return folder


def bind_job(bench: Bench, chip: Path, steps: int, threads: int = 1, instructions: str | None = None) -> Job:
    instructions = instructions or bench.described["instruction_sets"][0]
    return partial(bench.native, "job", instructions, threads, chip, pairs(bench, steps))


def recurrent_job(bench: Bench, chip: Path, steps: int, threads: int = 1) -> Job:
    return partial(bench.native, "free-run", bench.described["instruction_sets"][0], threads, chip, steps)


def brian_job(bench: Bench, chip: Path, precision: str) -> Job:
    project = bench.scratch / f"brian-{chip.name}-{precision}"
    counts = bench.python("peers.brian", chip, project, PEER_STEPS["Brian2"], precision).printed()

    def job() -> Figures:
        processes.run("env", "-C", project, project / "main", "--results_dir", f"{project}/results/")
        # With one thread, Brian2's own clock counts CPU time.
        stepping_s = float((project / "results" / "last_run_info.txt").read_text().split()[0])
        return counts | {"cpu_s": stepping_s}

    return job


def run_lava(bench: Bench, chip: Path) -> Figures:
    """The time of a short run is taken from a long one's, which leaves out Lava's start."""
    runs = []
    for steps in (models.STEPS_PER_QUERY, models.STEPS_PER_QUERY + PEER_STEPS["Lava"]):
        folder = bench.scratch / "lava"
        bench.sspmap("export", chip, "--format", "lava", "--query", pairs(bench, steps), "-o", folder)
        done = processes.run(interpreter("lava"), folder / "run_lava.py", "-o", bench.scratch / "recording")
        spikes, ran = map(int, re.findall(r"(\d+) spikes in (\d+) steps", done.stdout)[0])
        runs.append({"cpu_s": done.cpu_s, "wall_s": done.wall_s, "steps": ran, "spikes": spikes})
    short, long = runs
    return {key: long[key] - short[key] for key in long}


def run_sanafe(bench: Bench, chip: Path) -> Figures:
    trace = bench.scratch / "trace.json"
    trace.write_text(processes.run(bench.build / "sspmap-spike-trace", chip, PEER_STEPS["SANA-FE"]).stdout)
    return bench.python("peers.sanafe_timing", trace).printed()


def collect(bench: Bench) -> dict[tuple[str, str], Figures]:
    best, *other_sets = bench.described["instruction_sets"]
    chips = {BIND: compile_bind(bench, 1024), RECURRENT: write_recurrent(bench)}
    jobs = {(BIND, "sspmap"): bind_job(bench, chips[BIND], STEPS)}
    for each in other_sets:
        jobs[BIND, f"sspmap, {each}"] = bind_job(bench, chips[BIND], STEPS // 4, instructions=each)
    jobs[BIND, "sspmap, SpiNNaker"] = bind_job(bench, compile_bind(bench, 1024, "spinnaker"), STEPS)
    jobs[RECURRENT, "sspmap"] = recurrent_job(bench, chips[RECURRENT], STEPS)
    spikes = jobs[RECURRENT, "sspmap"]()["spikes"] // STEPS
    scatter = ("scatter", RECURRENT_NEURONS, spikes, RECURRENT_FAN_IN, STEPS)
    jobs[RECURRENT, "bare scatter"] = partial(bench.native, *scatter)
    for network, chip in chips.items():
        for precision in ("float32", "float64"):
            jobs[network, f"Brian2, {precision}"] = brian_job(bench, chip, precision)
    for size, neurons, steps in (
        ("small", 1024, 25 * STEPS),
        ("medium", 24576, STEPS),
        ("large", 2**20, 100),
    ):
        jobs[f"no synapses, {size}", "bare loop"] = partial(bench.native, "ceiling", best, neurons, steps)

    runs = interleaved(jobs, bench.repeats)
    lava = bench.peer_result("lava", partial(run_lava, bench, chips[BIND]))
    runs[BIND, "Lava"] = lava | {"neurons": runs[BIND, "sspmap"]["neurons"]}
    for network, chip in chips.items():
        sanafe = bench.peer_result(f"sanafe-{chip.name}", partial(run_sanafe, bench, chip))
        runs |= {(network, f"SANA-FE, {timing} timing"): run for timing, run in sanafe.items()}
    return runs


def rate(run: Figures, clock: str = "cpu_s") -> float:
    return float(run["neurons"] * run["steps"] / run[clock])


def measure(bench: Bench) -> Findings:
    runs = collect(bench)
    findings = Findings(figures={" / ".join(key): run for key, run in runs.items()})
    networks = [network for network, _ in runs]
    for (network, simulator), run in sorted(runs.items(), key=lambda item: networks.index(item[0][0])):
        findings.add_row(
            "throughput",
            {"Network": network, "Simulator": simulator, "Neurons": run["neurons"]}
            | {"Spiking, %": 100 * run["spikes"] / run["neurons"] / run["steps"]}
            | {"Millions a second": rate(run) / 1e6},
        )

    def lead(network: str, rival: str) -> float:
        """Over the fastest set-up of the rival."""
        rates = [
            rate(run) for (each, name), run in runs.items() if each == network and name.startswith(rival)
        ]
        return rate(runs[network, "sspmap"]) / max(rates)

    for network, rival, goal in [
        (BIND, "Brian2", 20),
        (RECURRENT, "Brian2", 10),
        (BIND, "Lava", 200),
        (BIND, "SANA-FE", 20),
        (RECURRENT, "SANA-FE", 20),
    ]:
        findings.at_least(f"{network}: one thread over {rival}", goal, lead(network, rival))
    findings.at_most(f"{BIND}: Loihi's emulator over SpiNNaker's", 3, lead(BIND, "sspmap, SpiNNaker"))
    if (BIND, "sspmap, AVX2") in runs:
        findings.at_least(f"{BIND}: AVX2 over AVX-512", 0.5, 1 / lead(BIND, "sspmap, AVX2"))
    return findings
