"""A tolerance is met, a looser one costs less, and the budget names the cause."""

import json

import numpy as np
import pytest

from tests.support import models
from tests.support.examples import SSPMAP, run
from tests.support.models import TARGETS, kernel, l1, mixture, run_model

OPERANDS = dict(zip("ab", np.random.default_rng(0).uniform(-5, 5, (2, 6)), strict=True))


def density_error(folder, target, tolerance, seed):
    x, _ = mixture(seed, 40 + seed % 7 * 90)
    length_scale = 0.03 + seed % 4 * 0.02
    result = run_model(
        folder, models.density_model(length_scale=length_scale, tolerance=tolerance), {"x": x}, target=target
    )
    return l1(result.densities("p")[0], kernel(np.linspace(0, 1, 128), x, length_scale).sum(axis=1))


def conditional_error(folder, target, tolerance, seed):
    x, y = mixture(seed, 40 + seed % 5 * 20)
    given = np.quantile(y, [0.15, 0.5, 0.85])
    scales = (0.06 + seed % 3 * 0.02, 0.09)
    model = models.conditional_model(length_scales=scales, tolerance=tolerance)
    result = run_model(folder, model, {"x": x, "y": y}, {"y": given}, target)
    return l1(result.densities("p"), models.conditional_estimate(x, y, given, scales)).max()


def binding_error(folder, target, tolerance, seed):
    model = models.bind_model(31 + seed % 9 * 21, tolerance=tolerance, seed=seed)
    return models.bind_error(folder, model, OPERANDS, target)[1]


def error_ratios(folder, target, first_seed=100):
    """Measured error over tolerance, for 24 pairs of model and data."""
    cases = [
        (measure, tolerance)
        for measure, tolerances in [
            (density_error, np.geomspace(0.005, 0.1, 10)),
            (conditional_error, np.geomspace(0.03, 0.15, 7)),
            (binding_error, np.geomspace(0.008, 0.08, 7)),
        ]
        for tolerance in tolerances
    ]
    return np.array(
        [
            measure(folder, target, tolerance, seed) / tolerance
            for seed, (measure, tolerance) in enumerate(cases, first_seed)
        ]
    )


@pytest.mark.parametrize("target", TARGETS)
def test_tolerances_are_met(tmp_path, target):
    ratios = error_ratios(tmp_path, target)
    assert (ratios <= 1).mean() >= 0.95, ratios
    assert ratios.max() <= 1.5


@pytest.mark.parametrize("target", TARGETS)
def test_a_looser_tolerance_costs_less(tmp_path, target):
    x, y = mixture(1, 60)
    rows = {"x": x, "y": y}, {"y": np.quantile(y, np.linspace(0.2, 0.8, 6))}
    energies = [
        run_model(
            tmp_path, models.conditional_model(length_scales=(0.1, 0.1), tolerance=tolerance), *rows, target
        ).summary["energy_joules"]
        for tolerance in (0.02, 0.04, 0.08, 0.16)
    ]
    assert all(np.diff(energies) < 0), energies


def test_a_tolerance_out_of_reach_is_refused_with_one_that_is_not(tmp_path):
    file = tmp_path / "model.json"
    file.write_text(json.dumps({"sspmap": 1} | models.bind_model(32, tolerance=1e-4)))
    message = run(SSPMAP, "compile", file, "-o", tmp_path / "chip", status=2).stderr
    assert "model.json:1:" in message
    best = float(message.split("the best is ")[1].split()[0])
    assert (
        models.bind_error(tmp_path, models.bind_model(32, tolerance=best), OPERANDS, "loihi")[1] < 1.5 * best
    )


@pytest.mark.parametrize("target", ["loihi", "spinnaker"])
def test_a_four_bit_build_blames_rounding(tmp_path, target):
    wide, narrow = (
        run_model(
            tmp_path, models.bind_model(64), query=OPERANDS, target=target, flags=["--weight-bits", bits]
        ).summary
        for bits in (8, 4)
    )
    causes = ("dimension", "decoding", "spike_noise", "rounding")
    assert max(causes, key=narrow["error_budget"]["ab"].get) == "rounding"
    assert max(causes, key=wide["error_budget"]["ab"].get) != "rounding"
    assert narrow["errors"]["ab"] > 2 * wide["errors"]["ab"]
