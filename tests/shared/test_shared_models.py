"""The sample models in ../shared, against kernel estimates computed straight from their data."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SSPMAP = os.environ.get("SSPMAP_BIN", ROOT / "build/sspmap")
MODELS = ROOT.parent / "shared/models"
FAITHFUL = ROOT.parent / "shared/data/faithful.csv"


def table(file):
    return np.genfromtxt(file, delimiter=",", names=True)


def run(model, out, *flags):
    subprocess.run([SSPMAP, "run", MODELS / model, "-o", out, *flags], check=True, timeout=300)
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["overflows"], summary["overruns"]) == (0, 0)
    return summary


def gaussian(offsets, length_scale):
    return np.exp(-0.5 * (offsets / length_scale) ** 2)


def l1_from_kernel_estimate(reading, weights):
    estimate = gaussian(reading["duration"][:, None] - table(FAITHFUL)["eruptions"], 0.25) @ weights
    return np.abs(reading["density"] / reading["density"].sum() - estimate / estimate.sum()).sum()


@pytest.mark.parametrize("target", ["loihi", "loihi2", "spinnaker"])
def test_density_follows_the_kernel_estimate(tmp_path, target):
    summary = run("density.json", tmp_path, "--target", target, "--data", FAITHFUL)
    assert l1_from_kernel_estimate(table(tmp_path / "p.csv"), np.ones(272)) <= 0.03
    assert summary["neurons"] <= 1500


@pytest.mark.parametrize(("target", "limit"), [("loihi", 0.08), ("loihi2", 0.01), ("spinnaker", 0.05)])
def test_conditional_follows_the_kernel_estimate(tmp_path, target, limit):
    queries = MODELS / "conditional_queries.csv"
    summary = run("conditional.json", tmp_path, "--target", target, "--data", FAITHFUL, "--query", queries)
    readings = table(tmp_path / "p.csv")
    errors = [
        l1_from_kernel_estimate(
            readings[readings["reading"] == index], gaussian(table(FAITHFUL)["waiting"] - wait, 4)
        )
        for index, wait in enumerate(table(queries)["waiting"])
    ]
    assert np.mean(errors) <= limit
    assert summary["neurons"] <= 16000


@pytest.mark.parametrize(
    ("target", "limit", "budget"),
    [
        ("loihi", 0.026, {"neurons": 6500, "cores": 8}),
        ("loihi2", 0.001, {"neurons": 1100}),
        ("spinnaker", 0.026, {"cores": 4}),
    ],
)
def test_binding_follows_the_exact_level(tmp_path, target, limit, budget):
    def vectors(level):
        out = tmp_path / level
        summary = run(
            "bind.json", out, "--target", target, "--level", level, "--query", MODELS / "bind_queries.csv"
        )
        (result,) = out.glob("*.csv")
        return summary, np.loadtxt(result, delimiter=",", skiprows=1)[:, 1:]

    (summary, chip), (_, exact) = vectors("chip"), vectors("exact")
    assert np.mean(np.linalg.norm(chip - exact, axis=1) / np.linalg.norm(exact, axis=1)) <= limit
    for resource, most in budget.items():
        assert summary[resource] <= most
