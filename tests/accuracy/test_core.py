"""Densities, conditionals and binding on the chips, against direct estimates."""

import numpy as np
import pytest

from tests.support import models
from tests.support.models import TARGETS, kernel, l1, mixture, run_model


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("rows", "offset", "unit"), [(50, 0, 1), (300, -3e6, 1e5), (1000, 2e-3, 1e-4)])
def test_a_density_is_learned_in_any_units(tmp_path, target, rows, offset, unit):
    x, _ = mixture(rows, rows)
    model = models.density_model(offset, offset + unit, 0.05 * unit)
    result = run_model(tmp_path, model, {"x": offset + unit * x}, target=target)
    assert l1(result.densities("p")[0], kernel(np.linspace(0, 1, 128), x, 0.05).sum(axis=1)) < 0.03
    assert result.summary["neurons"] <= 1500


def test_a_memory_of_many_rows_loses_none(tmp_path):
    x, _ = mixture(1, 50_000)
    result = run_model(tmp_path, models.density_model(), {"x": np.sort(x)})
    assert l1(result.densities("p")[0], kernel(np.linspace(0, 1, 128), x, 0.05).sum(axis=1)) < 0.03


@pytest.mark.parametrize("target", TARGETS)
def test_a_memory_does_not_drift_in_a_minute(tmp_path, target):
    model = models.density_model(steps_per_query=1000)
    model["nodes"]["wait"] = {"op": "input", "space": "x", "column": "x", "from": "query"}
    model["outputs"] = ["seen", "wait"]
    result = run_model(tmp_path, model, {"x": mixture(2, 272)[0]}, {"x": [0.5] * 61}, target)
    held = result.columns("seen")
    assert np.linalg.norm(held[-1] - held[0]) < 0.001 * np.linalg.norm(held[0])


@pytest.mark.parametrize(("target", "limit"), [("loihi", 0.08), ("loihi2", 0.01), ("spinnaker", 0.05)])
def test_a_conditional_follows_the_kernel_estimate(tmp_path, target, limit):
    x, y = mixture(3, 200)
    given = np.quantile(y, [0.2, 0.4, 0.6, 0.8])
    result = run_model(tmp_path, models.conditional_model(), {"x": x, "y": y}, {"y": given}, target)
    assert l1(result.densities("p"), models.conditional_estimate(x, y, given)).mean() < limit
    assert result.summary["neurons"] <= 16_000


@pytest.mark.parametrize("target", TARGETS)
def test_a_condition_without_support_is_left_empty(tmp_path, target):
    x, y = mixture(4, 60)
    result = run_model(
        tmp_path, models.conditional_model(), {"x": x, "y": 0.3 * y}, {"y": [0.15, 0.9]}, target
    )
    table = result.table("p")
    assert np.isfinite(table["density"][table["reading"] == 0]).all()
    assert not np.isfinite(table["density"][table["reading"] == 1]).any()


@pytest.mark.parametrize("target", TARGETS)
def test_the_order_of_queries_does_not_matter(tmp_path, target):
    x, y = mixture(5, 60)
    given = np.quantile(y, [0.2, 0.5, 0.8, 0.8, 0.2, 0.5])
    found = run_model(tmp_path, models.conditional_model(), {"x": x, "y": y}, {"y": given}, target).densities(
        "p"
    )
    assert l1(found[:3], found[[4, 5, 3]]).max() < 0.035


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dimensions", [16, 151, 256])
def test_binding_is_circular_convolution(tmp_path, target, dimensions):
    a, b = np.random.default_rng(dimensions).uniform(-5, 5, (2, 6))
    model = models.bind_model(dimensions, steps_per_query=200)
    result, error = models.bind_error(tmp_path, model, {"a": a, "b": b}, target)
    assert error < (0.001 if target == "loihi2" else 0.026)
    assert result.summary["neurons"] <= (1100 if target == "loihi2" else 6500) * dimensions / 256
    assert result.summary["cores"] <= (4 if target == "spinnaker" else 8)


def test_a_short_query_costs_some_accuracy(tmp_path):
    query = dict(zip("ab", np.random.default_rng(0).uniform(-5, 5, (2, 6)), strict=True))
    result, error = models.bind_error(tmp_path, models.bind_model(64, steps_per_query=50), query, "loihi")
    assert result.summary["steps"] == 6 * 50
    assert error < 0.15


@pytest.mark.parametrize("target", TARGETS)
def test_a_silent_operand_gives_zero(tmp_path, target):
    result = run_model(
        tmp_path, models.bind_model(64), query={"a": [1.0, np.nan], "b": [2.0, 3.0]}, target=target
    )
    assert np.linalg.norm(result.columns("ab")[1]) < 0.02


@pytest.mark.parametrize("target", TARGETS)
def test_operands_from_paths_of_unequal_depth_meet_in_one_row(tmp_path, target):
    x, y = mixture(6, 80)
    z = mixture(8, 80)[0]
    model = models.density_model(0, 3, 0.2)
    model["nodes"] |= {
        "other": {"op": "input", "space": "x", "column": "y"},
        "third": {"op": "input", "space": "x", "column": "z"},
        "two": {"op": "bind", "of": ["point", "other"]},
        "three": {"op": "bind", "of": ["two", "third"]},
        "seen": {"op": "memory", "of": "three"},
    }
    result = run_model(tmp_path, model, {"x": x, "y": y, "z": z}, target=target)
    assert l1(result.densities("p")[0], kernel(np.linspace(0, 3, 128), x + y + z, 0.2).sum(axis=1)) < 0.03


@pytest.mark.parametrize("target", TARGETS)
def test_the_rate_level_has_no_spikes_and_little_error(tmp_path, target):
    x, y = mixture(7, 60)
    given = np.quantile(y, [0.3, 0.7])
    result = run_model(
        tmp_path, models.conditional_model(), {"x": x, "y": y}, {"y": given}, target, ["--level", "rate"]
    )
    assert l1(result.densities("p"), models.conditional_estimate(x, y, given)).mean() < 0.05
    assert result.summary["spikes"] == 0
