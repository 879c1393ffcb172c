"""More neurons, another size or another time constant never makes an answer quietly worse."""

import numpy as np
import pytest

from tests.accuracy.test_dynamics import TIMED, dynamics_model, function_model, rms, run_dynamics
from tests.support import models
from tests.support.models import TARGETS, kernel, run_model

pytestmark = pytest.mark.parametrize("target", TARGETS)
COUNTS = (50, 200, 800, 3200)
POINTS = np.random.default_rng(0).uniform(-1, 1, 25)


def expected_error(result, output):
    budget = result.summary["error_budget"][output]
    return np.linalg.norm([budget[cause] for cause in ("decoding", "spike_noise", "rounding")])


def test_a_functions_error_falls_with_neurons_to_the_floor_in_its_budget(tmp_path, target):
    errors = []
    for neurons in COUNTS:
        model = function_model(["x0^2"], 1, neurons=neurons) | {"steps_per_query": 300}
        result = run_model(tmp_path, model, {"a": POINTS}, None, target, ["--every", "1"])
        errors.append(rms(result.columns("y")[:, 0] - POINTS**2) / 0.5)
        assert errors[-1] < 2 * expected_error(result, "y")
    assert np.all(errors[1:] < 1.25 * np.array(errors[:-1])), errors
    assert errors[-1] < errors[0] / 2


def test_a_large_ensemble_passes_its_value_on_as_well_as_a_small_one(tmp_path, target):
    model = function_model(["x0^2"], 1, neurons=3200) | {"outputs": ["z"], "steps_per_query": 300}
    model["nodes"]["z"] = {"op": "function", "of": "y", "expr": "x0^2", "neurons": 100}
    result = run_model(tmp_path, model, {"a": POINTS}, None, target, ["--every", "1"])
    assert rms(result.columns("z")[:, 0] - POINTS**4) < 0.002


@pytest.mark.parametrize("neurons", [50, 200, 3200])
def test_an_oscillator_keeps_its_frequency_with_any_number_of_neurons(tmp_path, target, neurons):
    model = dynamics_model(["-2 * pi * x1", "2 * pi * x0"], [[-1, 1]] * 2, [0.8, 0], neurons=neurons)
    t, x = run_dynamics(tmp_path, target, model, 5)
    hertz = np.polyfit(t, np.unwrap(np.angle(x @ [1, 1j])), 1)[0] / (2 * np.pi)
    assert hertz == pytest.approx(1, abs=0.001)


def operands(kind, dimensions, random):
    """Six vectors of about unit length."""
    if kind == "random":
        return random.normal(0, dimensions**-0.5, (6, dimensions))
    terms = 5 if kind == "bundle" else 1
    spectra = np.fft.rfft(random.normal(size=(terms, 6, dimensions)))
    return np.fft.irfft(spectra / np.abs(spectra), dimensions).sum(axis=0) / np.sqrt(terms)


@pytest.mark.parametrize("kind", ["unitary", "random", "bundle"])
def test_binding_meets_its_tolerance_at_any_size_on_any_kind_of_vector(tmp_path, target, kind):
    nodes = {name: {"op": "vector", "columns": name} for name in "ab"}
    nodes["ab"] = {"op": "bind", "of": ["a", "b"]}
    for dimensions, tolerance in [(16, 0.12), (16, 0.05), (97, 0.12), (97, 0.05), (256, 0.12)]:
        random = np.random.default_rng(dimensions)
        a, b = (operands(kind, dimensions, random) for _ in "ab")
        rows = {
            f"{name}{k}": x[:, k] for name, x in zip("ab", (a, b), strict=True) for k in range(dimensions)
        }
        model = {"nodes": nodes, "outputs": ["ab"], "tolerance": tolerance}
        found = run_model(tmp_path, model, rows, None, target, ["--every", "1"]).columns("ab")
        expected = np.fft.irfft(np.fft.rfft(a) * np.fft.rfft(b), dimensions)
        errors = np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)
        assert errors.mean() < 1.5 * tolerance, (dimensions, tolerance)


def test_a_similarity_is_right_where_its_vectors_match(tmp_path, target):
    model = models.bind_model(81) | {"outputs": ["dot"]}
    model["spaces"] = {"u": {"range": [-5, 5], "length_scale": 1.4}}
    model["nodes"]["b"]["space"] = "u"
    model["nodes"]["dot"] = {"op": "similarity", "of": ["a", "b"]}
    same = 5 * POINTS[:6]
    assert run_model(tmp_path, model, None, {"a": same, "b": same}, target).columns("dot") == pytest.approx(
        1, abs=0.015
    )


def test_nearly_every_reading_of_a_lone_function_is_within_its_tolerance(tmp_path, target):
    a = np.random.default_rng(1).uniform(-1, 1, 100)
    found = run_model(tmp_path, function_model(["sin(2 * x0)"], 1), {"a": a}, None, target, ["--every", "1"])
    assert np.mean(np.abs(found.columns("y")[:, 0] - np.sin(2 * a)) <= 0.01) >= 0.95


@pytest.mark.parametrize("length_scale", [0.05, 0.15])
def test_the_entropy_of_a_tall_density_is_unbiased(tmp_path, target, length_scale):
    model = models.density_model(length_scale=length_scale) | {"outputs": ["h"]}
    model["nodes"]["h"] = {"op": "entropy", "of": "p"}
    x = 0.5 + length_scale * np.linspace(-2, 2, 40)
    p = models.shares(kernel(np.linspace(0, 1, 128), x, length_scale).sum(axis=1))
    found = run_model(tmp_path, model, {"x": x}, target=target).columns("h")[0, 0]
    assert found == pytest.approx(-p @ np.log(127 * p), abs=0.035)


@pytest.mark.parametrize("row_seconds", [0.002, 0.0125, 0.1])
def test_states_with_time_constants_far_apart_each_follow_their_own(tmp_path, target, row_seconds):
    taus = np.array([0.02, 0.1, 1])
    model = dynamics_model([f"(u0 - x{k}) / {tau}" for k, tau in enumerate(taus)], [[-1, 1]] * 3, [0] * 3)
    t = np.arange(0, 1, row_seconds)
    found = run_model(tmp_path, model, {"t": t, "u": np.full(len(t), 0.6)}, None, target, TIMED).columns("x")
    expected = 0.6 * -np.expm1(-np.outer(t + row_seconds, 1 / taus))
    assert rms(found - expected) < 0.02


@pytest.mark.parametrize("synapse", [0, 0.005, 0.1, 1])
@pytest.mark.parametrize(("neuron", "limit"), [("linear", 0.01), ("lif", 0.04)])
def test_any_synapse_gives_the_right_answer_at_rest(tmp_path, target, synapse, neuron, limit):
    model = function_model(["x0^2"], 1, synapse=synapse, neuron=neuron)
    result = run_model(tmp_path, model, {"a": POINTS[:6]}, None, target, ["--every", "1"])
    assert result.columns("y")[:, 0] == pytest.approx(POINTS[:6] ** 2, abs=limit)


def test_least_support_sizes_a_density_for_a_memory_that_is_partly_full(tmp_path, target):
    x, _ = models.mixture(3, 100)
    model = models.density_model(least_support=0.125)
    model["nodes"]["seen"]["capacity"] = 400
    found = run_model(tmp_path, model, {"x": x}, target=target).densities("p")[0]
    assert models.l1(found, kernel(np.linspace(0, 1, 128), x, 0.05).sum(axis=1)) < 0.02
