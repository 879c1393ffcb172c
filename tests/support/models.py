"""Runs a model on arrays through the command, and gives plain NumPy references to compare it with."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.examples import SSPMAP, run

TARGETS = ["loihi", "loihi2", "spinnaker"]


@dataclass
class Result:
    folder: Path
    summary: dict

    def table(self, output):
        return np.atleast_1d(
            np.genfromtxt(
                self.folder / f"{output}.csv", delimiter=",", names=True, dtype=None, encoding="utf-8"
            )
        )

    def columns(self, output):
        """Every column but the first, as [row][column]."""
        return np.loadtxt(self.folder / f"{output}.csv", delimiter=",", skiprows=1, ndmin=2)[:, 1:]

    def densities(self, output):
        """As [reading][point], each summing to 1."""
        table = self.table(output)
        values = table["density"].reshape(table["reading"].max() + 1, -1)
        return values / values.sum(axis=1, keepdims=True)


def write_table(path, columns):
    rows = zip(*columns.values(), strict=True)
    lines = [
        ",".join(columns),
        *(",".join("NA" if cell != cell else str(cell) for cell in row) for row in rows),
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def run_model(folder, model, data=None, query=None, target="loihi", flags=()):
    """`data` and `query` are files, or columns by name. Any overflow or overrun fails."""
    folder = folder / f"run{len(list(folder.iterdir()))}"
    folder.mkdir()
    if isinstance(model, dict):
        (folder / "model.json").write_text(json.dumps({"sspmap": 1} | model), encoding="utf-8")
        model = folder / "model.json"
    words = []
    for flag, rows in (("data", data), ("query", query)):
        if rows is not None:
            words += [
                f"--{flag}",
                write_table(folder / f"{flag}.csv", rows) if isinstance(rows, dict) else rows,
            ]
    run(SSPMAP, "run", model, "--target", target, *words, *flags, "-o", folder / "out")
    summary = json.loads((folder / "out" / "summary.json").read_text(encoding="utf-8"))
    assert summary["overflows"] == 0
    assert summary["overruns"] == 0
    return Result(folder / "out", summary)


def kernel(points, centres, length_scale):
    """The Gaussian kernel, as [point][centre]."""
    return np.exp(-0.5 * (np.subtract.outer(points, centres) / length_scale) ** 2)


def shares(values):
    return values / values.sum(axis=-1, keepdims=True)


def l1(found, expected):
    return np.abs(shares(found) - shares(expected)).sum(axis=-1)


def mixture(seed, rows):
    """Two related columns, from a few clusters inside the unit square."""
    random = np.random.default_rng(seed)
    centres = random.uniform(0.2, 0.8, (random.integers(2, 5), 2))
    points = centres[random.integers(len(centres), size=rows)] + random.normal(0, 0.08, (rows, 2))
    return np.clip(points, 0, 1).T


def density_model(low=0.0, high=1.0, length_scale=0.05, **settings):
    return settings | {
        "spaces": {"x": {"range": [low, high], "length_scale": length_scale}},
        "nodes": {
            "point": {"op": "input", "space": "x", "column": "x"},
            "seen": {"op": "memory", "of": "point"},
            "p": {"op": "density", "of": "seen", "over": "x", "points": 128},
        },
        "outputs": ["p"],
    }


def joint_model(nodes, outputs, length_scales=(0.05, 0.067), **settings):
    """`joint` remembers x bound with y, and `slice` is that given a query's y."""
    return settings | {
        "spaces": {
            name: {"range": [0, 1], "length_scale": h} for name, h in zip("xy", length_scales, strict=True)
        },
        "nodes": {
            "a": {"op": "input", "space": "x", "column": "x"},
            "b": {"op": "input", "space": "y", "column": "y"},
            "pair": {"op": "bind", "of": ["a", "b"]},
            "joint": {"op": "memory", "of": "pair"},
            "given": {"op": "input", "space": "y", "column": "y", "from": "query"},
            "slice": {"op": "unbind", "of": ["joint", "given"]},
        }
        | nodes,
        "outputs": outputs,
    }


def conditional_model(**settings):
    return joint_model({"p": {"op": "density", "of": "slice", "over": "x", "points": 128}}, ["p"], **settings)


def conditional_estimate(x, y, given, length_scales=(0.05, 0.067)):
    return kernel(given, y, length_scales[1]) @ kernel(np.linspace(0, 1, 128), x, length_scales[0]).T


def bind_model(dimensions=256, **settings):
    space = {"range": [-5, 5], "length_scale": 1, "kernel": "sinc"}
    return settings | {
        "phases": "random",
        "dimensions": dimensions,
        "spaces": {"u": space, "v": space},
        "nodes": {
            "a": {"op": "input", "space": "u", "column": "a", "from": "query"},
            "b": {"op": "input", "space": "v", "column": "b", "from": "query"},
            "ab": {"op": "bind", "of": ["a", "b"]},
        },
        "outputs": ["ab"],
    }


def bind_error(folder, model, query, target):
    """The result, and its mean relative distance from the circular convolution of the exact operands."""
    operands = run_model(folder, model | {"outputs": ["a", "b"]}, query=query, flags=["--level", "exact"])
    a, b = operands.columns("a"), operands.columns("b")
    expected = np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b), a.shape[1])
    result = run_model(folder, model, query=query, target=target)
    distance = np.linalg.norm(result.columns("ab") - expected, axis=1) / np.linalg.norm(expected, axis=1)
    return result, distance.mean()
