"""Measures the processor time that Python adds to a closed-loop step, and to a long run of the command."""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import sspmap as sm

ROWS = 2000


def step_microseconds(row: sm.Rows) -> float:
    """A whole step of a model that does nothing, which bounds what Python adds to any."""
    simulator = sm.compile(sm.Model(sm.value(["a", "b"], (-1, 1))), level="exact").simulator()
    return min(timeit.repeat(lambda: simulator.step(row), timer=time.process_time, number=1000)) * 1000


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def long_run_seconds(command: str, folder: Path) -> tuple[float, float]:
    """Those of the command and of Python, the least of seven each."""
    x = sm.Space("x", (0, 10), 0.1)
    program = sm.compile(sm.Model(sm.density(sm.memory(x.input(), forget=0.01)), tolerance=0.05))
    rows = np.random.default_rng(0).uniform(0, 10, ROWS)
    program.save(folder / "chip")
    np.save(folder / "rows.npy", rows)
    words = [command, "run", "chip", "--data", "rows.npy", "--threads", "1", "-o", "out", "-q"]

    def run_command() -> None:
        subprocess.run(words, cwd=folder, check=True)

    theirs, ours = [], []
    for _ in range(7):
        theirs.append(timeit.timeit(run_command, timer=children_seconds, number=1))
        ours.append(timeit.timeit(lambda: program.run(rows, threads=1), timer=time.process_time, number=1))
    return min(theirs), min(ours)


def main() -> None:
    command = shutil.which(sys.argv[1] if len(sys.argv) > 1 else "sspmap")
    if command is None:
        sys.exit("usage: overhead.py [PATH OF THE sspmap COMMAND]")
    print(f"step from a dict    {step_microseconds({'a': 0.5, 'b': 0.2}):.1f} µs")
    print(f"step from an array  {step_microseconds(np.array([[0.5, 0.2]])):.1f} µs")
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours = long_run_seconds(str(Path(command).resolve()), Path(folder))
    print(f"{ROWS} rows          {ours:.2f} s in Python, {theirs:.2f} s in the command")


if __name__ == "__main__":
    main()
