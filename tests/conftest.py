"""Runs the command as a user would, in a scratch folder that holds a few small models and tables."""

import csv
import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.examples import SSPMAP
from support.models import TARGETS

# The build tree's package, also for the programs that tests start.
sys.path.insert(0, str(SSPMAP.parent / "python"))
os.environ["PYTHONPATH"] = sys.path[0]

# A shell starts background jobs with SIGINT ignored, which the programs that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

X = {"range": [0, 10], "length_scale": 0.8}
Y = {"range": [-4, 4], "length_scale": 1}
DENSITY = {
    "sspmap": 1,
    "spaces": {"x": X},
    "nodes": {
        "point": {"op": "input", "space": "x", "column": "x"},
        "seen": {"op": "memory", "of": "point", "capacity": 60},
        "p": {"op": "density", "of": "seen", "over": "x", "points": 41},
    },
    "outputs": ["p"],
}
CONDITIONAL = {
    "sspmap": 1,
    "spaces": {"x": X, "y": Y},
    "nodes": {
        "pair": {"op": "input", "space": ["x", "y"], "column": ["x", "y"]},
        "seen": {"op": "memory", "of": "pair", "capacity": 60},
        "given": {"op": "input", "space": "y", "column": "y", "from": "query"},
        "slice": {"op": "unbind", "of": ["seen", "given"]},
        "p": {"op": "density", "of": "slice", "over": "x", "points": 41},
    },
    "outputs": ["p"],
}
BIND = {
    "sspmap": 1,
    "phases": "random",
    "dimensions": 32,
    "spaces": {"x": X, "y": Y},
    "nodes": {
        "a": {"op": "input", "space": "x", "column": "x", "from": "query"},
        "b": {"op": "input", "space": "y", "column": "y", "from": "query"},
        "ab": {"op": "bind", "of": ["a", "b"]},
    },
    "outputs": ["ab"],
}


class Desk:
    """A user's folder."""

    def __init__(self, folder):
        self.folder = folder
        seeded = random.Random(5)
        self.points = [
            (round(seeded.gauss(x, 0.5), 3), round(seeded.gauss(y, 0.4), 3))
            for x, y in [(3, -1), (7, 1)] * 20
        ]
        self.write_table("data.csv", ["x", "y"], self.points)
        self.write_table("queries.csv", ["x", "y"], [(1, -1), (5, 0.5), (9, 1)])
        for name, model in {"density": DENSITY, "conditional": CONDITIONAL, "bind": BIND}.items():
            self.write_json(f"{name}.json", model)

    def __truediv__(self, name):
        return self.folder / name

    def start(self, *words, **options):
        return subprocess.Popen([SSPMAP, *map(str, words)], cwd=self.folder, **options)

    def sspmap(self, *words, status=0, stdin="", **environment):
        done = subprocess.run(
            [SSPMAP, *map(str, words)],
            cwd=self.folder,
            env=os.environ | environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == status, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def refusal(self, *words):
        """The message of a command that must end with status 2, and change no file."""
        before = self.files()
        message = self.sspmap(*words, status=2).stderr
        assert self.files() == before
        return message

    def files(self, name="."):
        root = self / name
        return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in root.rglob("*")}

    def write_table(self, name, header, rows):
        with open(self / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *rows])

    def table(self, name):
        with open(self / name, newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    def write_json(self, name, value):
        (self / name).write_text(json.dumps(value, indent=1), encoding="utf-8")

    def json(self, name):
        return json.loads((self / name).read_text(encoding="utf-8"))


@pytest.fixture
def desk(tmp_path: Path):
    return Desk(tmp_path)


@pytest.fixture(params=TARGETS)
def any_target(request):
    return request.param
