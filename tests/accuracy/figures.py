"""python -m tests.accuracy.figures prints the table of docs/accuracy.md, on seeds that no test uses."""

import tempfile
from pathlib import Path

import numpy as np

from tests.accuracy import test_inference as inference
from tests.accuracy.test_tolerance import error_ratios
from tests.support import models
from tests.support.models import TARGETS, kernel, l1, mixture, run_model

GRID = np.linspace(0, 1, 128)
SCALES = (0.05, 0.067)


def density(folder, target, seed):
    x, _ = mixture(seed, (50, 120, 270, 600, 1000)[seed % 5])
    result = run_model(folder, models.density_model(), {"x": x}, target=target)
    return result, l1(result.densities("p")[0], kernel(GRID, x, 0.05).sum(axis=1))


def conditional(folder, target, seed):
    x, y = mixture(seed, 270)
    given = np.quantile(y, [0.1, 0.3, 0.5, 0.7, 0.9])
    result = run_model(folder, models.conditional_model(), {"x": x, "y": y}, {"y": given}, target)
    return result, l1(result.densities("p"), models.conditional_estimate(x, y, given)).mean()


def binding(folder, target, seed):
    a, b = np.random.default_rng(seed).uniform(-5, 5, (2, 5))
    return models.bind_error(
        folder, models.bind_model(steps_per_query=200, seed=seed), {"a": a, "b": b}, target
    )


def information(folder, target, seed):
    x, y = mixture(seed, 100)
    nodes = {
        "p": {"op": "density", "of": "joint", "over": ["x", "y"], "points": 128},
        "h": {"op": "entropy", "of": "p"},
        "i": {"op": "mutual_information", "of": "p"},
    }
    result = run_model(folder, models.joint_model(nodes, ["h", "i"]), {"x": x, "y": y}, target=target)
    joint = kernel(GRID, x, SCALES[0]) @ kernel(GRID, y, SCALES[1]).T
    h = inference.entropy(joint, GRID[1] ** 2)
    i = sum(inference.entropy(joint.sum(axis=axis), GRID[1]) for axis in (0, 1)) - h
    return result, max(abs(result.columns("h")[0, 0] - h), abs(result.columns("i")[0, 0] - i))


def draws(folder, target, seed):
    x, y = mixture(seed, 100)
    given = np.quantile(y, [0.4])
    model = models.joint_model({"s": {"op": "sample", "of": "slice", "over": "x", "count": 1000}}, ["s"])
    result = run_model(folder, model, {"x": x, "y": y}, {"y": given}, target)
    return result, inference.ks_distance(
        result.columns("s")[:, 0], models.conditional_estimate(x, y, given)[0]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for task in (density, conditional, binding, information, draws):
            cells = []
            for target in TARGETS:
                results, errors = zip(
                    *(task(Path(scratch), target, seed) for seed in range(500, 505)), strict=True
                )
                neurons = max(result.summary["neurons"] for result in results)
                cells.append(f"{np.median(errors):.2g} ({max(errors):.2g}), {neurons:,}")
            print("|", " | ".join([task.__name__, *cells]), "|", flush=True)
        for target in TARGETS:
            ratios = error_ratios(Path(scratch), target, 600)
            within = (ratios <= 1).sum()
            print(
                f"{target}: {within} of {len(ratios)} within tolerance, at most {ratios.max():.2f} times it"
            )
