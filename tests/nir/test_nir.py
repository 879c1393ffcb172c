"""The `nir` package loads the exports, and NIR's equations give our results."""

import json
import runpy
import shutil
import sys

import nir
import numpy as np
import pytest

from tests.support.examples import RANDOM_NETWORKS, ROOT, SSPMAP, discover, run

DENSITY = ROOT / "examples/penguins_density.json"
PENGUINS = ["--data", ROOT / "examples/data/penguins.csv"]


@pytest.fixture(scope="module")
def chip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("density") / "chip"
    run(SSPMAP, "compile", DENSITY, *PENGUINS, "-o", folder)
    return folder


def count_neurons(graph):
    return sum(len(node.r) for node in graph.nodes.values() if isinstance(node, nir.CubaLIF))


@pytest.mark.parametrize("example", discover(), ids=lambda example: example.name)
def test_each_example_loads_with_checks_on_unless_it_learns(tmp_path, example):
    chip, export = tmp_path / "chip", tmp_path / "nir"
    run(SSPMAP, "compile", example.model, *example.data_flags(), "-o", chip)
    run(SSPMAP, "export", chip, "--format", "lava", "-o", tmp_path / "lava")
    manifest = json.loads((tmp_path / "lava/manifest.json").read_text())
    if manifest["learned"]:
        assert "learning" in run(SSPMAP, "export", chip, "--format", "nir", "-o", export, status=2).stderr
        return
    run(SSPMAP, "export", chip, "--format", "nir", "-o", export)
    graph = nir.read(export / "model.nir", type_check=True)
    assert count_neurons(graph) == manifest["sources"] - manifest["first_neuron"]
    assert graph.metadata["dt"] == 1e-3


def test_nirs_equations_give_the_density(chip, tmp_path):
    run(SSPMAP, "run", chip, *PENGUINS, "-o", tmp_path / "emulated")
    run(SSPMAP, "export", chip, "--format", "nir", *PENGUINS, "-o", tmp_path / "nir")
    run(sys.executable, tmp_path / "nir/run_nir.py")
    recording = tmp_path / "nir/recording.events"
    run(SSPMAP, "run", chip, *PENGUINS, "--recording", recording, "-o", tmp_path / "stepped")
    ours, theirs = (
        np.loadtxt(tmp_path / name / "p.csv", delimiter=",", skiprows=1) for name in ("emulated", "stepped")
    )
    assert np.trapezoid(ours[:, 2], ours[:, 1]) == pytest.approx(1, abs=0.01)
    assert np.trapezoid(abs(ours[:, 2] - theirs[:, 2]), ours[:, 1]) <= 0.05


@pytest.mark.parametrize("seed", [21, 24])  # networks that do not overflow
def test_the_output_node_follows_the_probes_through_delays_and_recurrence(tmp_path, monkeypatch, seed):
    run(RANDOM_NETWORKS, "nir", tmp_path / "nir", seed, 1, "delayed")
    monkeypatch.syspath_prepend(tmp_path / "nir")
    stepper = runpy.run_path(tmp_path / "nir/run_nir.py")
    graph = nir.read(tmp_path / "nir/model.nir", type_check=True)
    simulator = stepper["Simulator"](graph, graph.metadata["dt"])
    stimulus = stepper["events"].read(tmp_path / "nir/stimulus.events")
    outputs = np.array([simulator.step(sent.dense(6))["output"] for sent in stimulus])
    probes = np.load(tmp_path / "nir/probes.npy").reshape(outputs.shape)
    assert np.count_nonzero(probes) > probes.size / 2
    np.testing.assert_allclose(outputs, probes, atol=1e-4)


def test_the_same_configuration_gives_the_same_bytes(chip, tmp_path):
    for name in ("first", "second"):
        run(SSPMAP, "export", chip, "--format", "nir", "-o", tmp_path / name)
    assert (tmp_path / "first/model.nir").read_bytes() == (tmp_path / "second/model.nir").read_bytes()


@pytest.mark.parametrize(
    ("trait", "message"), [("graded", "graded neurons"), ("learning", "learning"), ("extreme", "overflows")]
)
def test_what_would_behave_differently_is_refused(tmp_path, trait, message):
    said = run(RANDOM_NETWORKS, "nir", tmp_path / "nir", 1, 2, trait, status=2).stderr
    assert message in said
    assert "--format lava" in said
    assert not (tmp_path / "nir").exists()


def test_only_the_nir_export_needs_hdf5(chip, tmp_path):
    alone = shutil.copy(SSPMAP, tmp_path)
    assert "hdf5" not in run("ldd", alone).stdout
    run(alone, "check", chip)
    said = run(alone, "export", chip, "--format", "nir", "-o", tmp_path / "nir", status=1).stderr
    assert "cannot load the NIR writer" in said
