"""Times whole processes."""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
Key = TypeVar("Key")
Figures = dict[str, Any]


@dataclass(frozen=True)
class Finished:
    wall_s: float
    cpu_s: float
    peak_mb: float
    stdout: str

    def cost(self) -> Figures:
        return {"wall_s": self.wall_s, "cpu_s": self.cpu_s, "peak_mb": self.peak_mb}

    def printed(self) -> Figures:
        """The JSON object on the last line, below whatever a peer chose to print."""
        return dict(json.loads(self.stdout.splitlines()[-1]))


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*words: object, python_path: Path = ROOT) -> Finished:
    """Runs a program that must succeed, with one BLAS thread."""
    command = [str(word) for word in words]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": f"{python_path}:{ROOT}"}
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        cpu_before, started = _children_cpu_s(), time.perf_counter()
        # A child's peak starts from its parent's size, so the parent is GNU time, which is small.
        done = subprocess.run(
            ["time", "-f", "%M", "-o", peak_kib.name, *command],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        wall_s, cpu_s = time.perf_counter() - started, _children_cpu_s() - cpu_before
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} ended with status {done.returncode}:\n{done.stderr}")
        return Finished(wall_s, cpu_s, int(peak_kib.read()) * 1024 / 1e6, done.stdout)


def interleaved(jobs: Mapping[Key, Callable[[], Figures]], repeats: int) -> dict[Key, Figures]:
    """Runs the jobs in turn, so that a change of load meets them all, and gives the median of each figure."""
    rounds = [{key: job() for key, job in jobs.items()} for _ in range(repeats)]
    return {key: _medians([each[key] for each in rounds]) for key in jobs}


def _medians(runs: Sequence[Figures]) -> Figures:
    return {
        name: statistics.median(run[name] for run in runs) if isinstance(value, float) else value
        for name, value in runs[0].items()
    }
