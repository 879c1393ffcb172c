"""sanafe_timing TRACE.json: times SANA-FE as it replays the spikes that sspmap-spike-trace printed.

SANA-FE is GPL, so it runs only in this separate program. Setting up each step's spikes is not timed.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any


class TimedChip:
    def __init__(self, chip: Any) -> None:
        self.chip, self.mapped_neuron_groups = chip, chip.mapped_neuron_groups
        self.cpu_s = self.wall_s = 0.0

    def sim(self, steps: int, **options: object) -> Any:
        cpu, wall = time.process_time(), time.perf_counter()
        result = self.chip.sim(steps, **options)
        self.cpu_s += time.process_time() - cpu
        self.wall_s += time.perf_counter() - wall
        return result


def main() -> None:
    compare = import_module("tools.sanafe.compare")
    trace = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    chip = compare.build_chip(trace["cores"])
    counts = {
        "neurons": sum(core["neurons"] for core in trace["cores"]),
        "steps": len(trace["spikes"]),
        "spikes": sum(map(len, trace["spikes"])),
    }
    figures = {}
    for timing_model in ("simple", "detailed"):
        timed = TimedChip(chip)
        compare.replay(timed, trace["spikes"], timing_model)
        figures[timing_model] = counts | {"cpu_s": timed.cpu_s, "wall_s": timed.wall_s}
    print("\n" + json.dumps(figures))


if __name__ == "__main__":
    main()
