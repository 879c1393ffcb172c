"""What every section needs: the programs, a scratch folder and the cache of the peers' results."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from . import measure
from .data import Array, Columns
from .measure import ROOT, Figures, Finished


@dataclass
class Bench:
    build: Path
    results: Path
    scratch: Path
    data: Path | None = None
    repeats: int = 5
    keep_peers: bool = False

    def sspmap(self, *words: object) -> Finished:
        return measure.run(self.build / "sspmap", *words)

    def native(self, *words: object) -> Figures:
        return measure.run(self.build / "sspmap-throughput", *words).printed()

    @cached_property
    def described(self) -> Figures:
        return self.native("describe")

    def python(self, module: str, *words: object, environment: str | None = None) -> Finished:
        """Runs a module of this package in a process of its own."""
        python = interpreter(environment) if environment else sys.executable
        return measure.run(python, "-m", f"{__package__}.{module}", *words, python_path=self.build / "python")

    def peer_result(self, name: str, job: Callable[[], Figures], keep: bool = False) -> Figures:
        """Runs a slow peer, unless its last result is to be kept."""
        file = self.results / "peers" / f"{name}.json"
        if not ((keep or self.keep_peers) and file.exists()):
            print(f"  {name}", file=sys.stderr)
            figures = job()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(figures), encoding="utf-8")
        return dict(json.loads(file.read_text(encoding="utf-8")))

    def write_json(self, name: str, value: object) -> Path:
        file = self.scratch / f"{name}.json"
        file.write_text(json.dumps(value), encoding="utf-8")
        return file

    def write_table(self, name: str, columns: Columns) -> Path:
        file = self.scratch / f"{name}.csv"
        rows = zip(*columns.values(), strict=True)
        lines = [",".join(columns), *(",".join(map(str, row)) for row in rows)]
        file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return file

    @property
    def out(self) -> Path:
        """Where runs write. Each replaces the last."""
        return self.scratch / "out"

    def summary(self) -> Figures:
        return dict(json.loads((self.out / "summary.json").read_text(encoding="utf-8")))

    def output(self, name: str) -> Array:
        """The last run's table, without its first column. An empty cell is NaN."""
        return np.genfromtxt(self.out / f"{name}.csv", delimiter=",", skip_header=1, ndmin=2)[:, 1:]


def interpreter(environment: str) -> Path:
    return ROOT / ".venvs" / environment / "bin" / "python"
