"""Input at the edge of what a chip can hold gives the right answer, or a message that names it."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.support import models
from tests.support.examples import ROOT, SSPMAP, discover
from tests.support.models import TARGETS, run_model


@pytest.mark.parametrize(("target", "survives"), [("loihi", False), ("loihi2", True), ("spinnaker", True)])
def test_an_input_a_thousand_times_fainter_than_another_survives_or_is_named(desk, target, survives):
    model = desk.json("bind.json")
    model["nodes"] |= {
        "faint": {"op": "input", "space": "x", "column": "z", "from": "query"},
        "sum": {"op": "bundle", "of": ["a", "faint"], "weights": [1, 0.001]},
        "ab": {"op": "bind", "of": ["sum", "b"]},
    }
    desk.write_json("faint.json", model)
    desk.write_table("rows.csv", ["x", "y", "z"], [("NA", 1, 4)])
    compiled = desk.sspmap("compile", "faint.json", "--target", target, "-o", "chip").stderr
    ran = desk.sspmap("run", "faint.json", "--target", target, "--query", "rows.csv", "-o", "out").stderr
    named = r'faint.json:\d+:\d+: warning: "faint" is too faint for "ab" on this target: \d+% of its weight'
    assert bool(re.search(named, compiled)) == bool(re.search(named, ran)) != survives
    assert any(map(float, desk.table("out/ab.csv")[1][1:])) == survives


@pytest.mark.parametrize("target", TARGETS)
def test_an_offset_too_small_for_any_weight_is_no_reason_to_refuse(tmp_path, target):
    nodes = {
        "u": {"op": "value", "column": "u", "range": [-1, 1]},
        "wave": {"op": "function", "of": "u", "expr": "sin(2 * x0)"},
        "y": {"op": "function", "of": "wave", "expr": "tanh(x0)"},
    }
    result = run_model(
        tmp_path, {"nodes": nodes, "outputs": ["y"]}, {"u": [0.3]}, None, target, ["--every", "1"]
    )
    assert result.columns("y")[0, 0] == pytest.approx(np.tanh(np.sin(0.6)), abs=0.01)


@pytest.mark.parametrize("first", range(3))
def test_the_examples_compile_within_every_limit_with_any_seed(desk, first):
    examples = discover()
    for seed in range(first, 3 * len(examples), 3):
        example = examples[seed // 3]
        text = re.sub(r'"seed": *\d+,', "", example.model.read_text(encoding="utf-8"))
        (desk / "model.json").write_text(text.replace('"sspmap": 1,', f'"sspmap": 1, "seed": {seed + 1},'))
        rows = [word if word == "--data" else ROOT / word for word in example.data_flags()]
        desk.sspmap("compile", "model.json", *rows, "--target", TARGETS[first], "-o", "chip")
        assert "every limit holds" in desk.sspmap("check", "chip").stdout


@pytest.mark.parametrize("dimensions", [512, 2048])
def test_a_wide_vector_is_split_so_that_no_tick_overruns(tmp_path, dimensions):
    result, error = models.bind_error(
        tmp_path, models.bind_model(dimensions), {"a": [1], "b": [2]}, "spinnaker"
    )
    assert error < 0.03
    assert result.summary["cores"] >= dimensions / 128
    assert result.summary["overruns"] == result.summary["dropped_packets"] == 0


@pytest.mark.parametrize("dimensions", [8, 9])
def test_fractional_powers_are_unit_and_additive_with_phases_at_pi(tmp_path, dimensions):
    phases = [[np.pi], [-np.pi], [np.nextafter(np.pi, 0)], [1.0]][: (dimensions - 1) // 2]
    model = {
        "dimensions": dimensions,
        "phases": {"matrix": phases},
        "spaces": {"x": {"range": [-5, 5], "length_scale": 1}},
        "nodes": {name: {"op": "input", "space": "x", "column": name, "from": "query"} for name in "abc"}
        | {"ab": {"op": "bind", "of": ["a", "b"]}},
        "outputs": ["ab", "c"],
    }
    a, b = np.array([0.5, -0.5, 1, -2.25, 0.999999]), np.array([0.5, 0.25, -1, -1.5, 1e-6])
    result = run_model(tmp_path, model, None, {"a": a, "b": b, "c": a + b}, flags=["--level", "exact"])
    spectra = np.fft.rfft(result.columns("c"))
    assert np.abs(spectra) == pytest.approx(1)
    assert spectra[:, 1 : 1 + len(phases)] == pytest.approx(np.exp(1j * np.outer(a + b, phases)))
    assert result.columns("ab") == pytest.approx(result.columns("c"))


def test_hidden_neurons_are_counted_by_role(desk, any_target):
    desk.write_json("relayed.json", desk.json("bind.json") | {"outputs": ["a", "ab"]})
    desk.sspmap("run", "relayed.json", "--target", any_target, "--query", "queries.csv", "-o", "out")
    summary = desk.json("out/summary.json")
    assert summary["nodes"]["a"]["neurons_by_role"]["relay"] >= summary["dimensions"] - 1
    assert (
        sum(sum(node["neurons_by_role"].values()) for node in summary["nodes"].values()) == summary["neurons"]
    )


def test_each_cores_use_can_be_recounted_by_hand_from_the_files(desk):
    desk.write_json("wide.json", desk.json("bind.json") | {"dimensions": 200})
    desk.sspmap("compile", "wide.json", "-o", "chip")
    desk.sspmap("run", "chip", "--query", "queries.csv", "--report", "-o", "out")
    cores = desk.json("chip/loihi.json")["cores"]
    neurons = [sum(count for _, count in core["neurons"]) for core in cores]
    listed = desk.sspmap("check", "chip").stdout
    for name, counts in {"neurons": neurons, "input axons": [core["axons"] for core in cores]}.items():
        assert re.search(rf"^{name} +core \d+ +{max(counts):,} ", listed, re.MULTILINE)
    page = (desk / "out/report.html").read_text(encoding="utf-8")
    assert len(cores) > 1
    assert all(f"core {core} on chip 0: {count:,} neurons" in page for core, count in enumerate(neurons))


def test_the_command_needs_no_python(desk):
    desk.sspmap("run", "density.json", "--data", "data.csv", "-o", "out", PATH="", SSPMAP_PYTHON="absent")
    assert desk.json("out/summary.json")["errors"]["p"] < 0.05


MEASURE = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_megabytes(desk, *words, cpu_seconds=60):
    """A child's peak starts at its parent's size, so a small program starts the command."""
    command = [sys.executable, "-S", "-c", MEASURE, str(cpu_seconds), SSPMAP, *words, "-q"]
    return int(subprocess.check_output(command, cwd=desk.folder)) / 1024


def test_memory_is_flat_from_a_thousand_steps_to_a_million(desk, any_target):
    nodes = {
        "u": {"op": "value", "column": "u", "range": [-1, 1]},
        "x": {"op": "dynamics", "of": "u", "state": [-1, 1], "expr": "u0 - x0", "neurons": 12},
    }
    desk.write_json("lag.json", {"sspmap": 1, "nodes": nodes, "outputs": ["x"]})
    peaks = []
    for rows in (2, 2000):
        desk.write_table("signal.csv", ["t", "u"], [(row / 2, row % 2) for row in range(rows)])
        job = ["--data", "signal.csv", "--time", "t", "--target", any_target, "--report", "-o", "out"]
        peaks.append(peak_megabytes(desk, "run", "lag.json", *job))
    assert desk.json("out/summary.json")["steps"] >= 1e6
    assert peaks[1] - peaks[0] < 4


@pytest.mark.parametrize("target", ["loihi", "spinnaker"])
def test_a_million_neurons_compile_in_little_memory(desk, target):
    desk.write_json("wide.json", desk.json("bind.json") | {"dimensions": 44_001})
    assert peak_megabytes(desk, "compile", "wide.json", "--target", target, "-o", "chip") < 400
    assert sum(part["neurons"] for part in desk.json("chip/program.json")["parts"]) > 1e6


def test_the_longest_row_compiles_without_being_stepped_through(desk):
    model = {"sspmap": 1} | models.conditional_model(steps_per_row=1_000_000)
    model["nodes"]["joint"]["capacity"] = 10
    desk.write_json("slow.json", model)
    assert peak_megabytes(desk, "compile", "slow.json", "-o", "chip", cpu_seconds=15) < 100


TOO_MUCH = {
    "dynamics": (
        {"op": "dynamics", "of": "u", "state": [-1, 1], "expr": "(u0 - x0) / 0.001"},
        """"y" can change too fast for steps of 1 ms: by 100% of its range in one
  hint: slow its time down, widen its state's ranges, or narrow its inputs'""",
    ),
    "encode": (
        {"op": "encode", "of": "u", "space": "x"},
        """"y" would encode a range of more than 200 length scales on the chip
  hint: narrow the range or lengthen the length scale, or let the host encode it with an "input\"""",
    ),
}


@pytest.mark.parametrize("op", TOO_MUCH)
def test_a_circuit_past_a_limit_is_refused_at_its_node_with_a_remedy(desk, any_target, op):
    node, message = TOO_MUCH[op]
    (desk / "model.json").write_text(
        '{"sspmap": 1, "spaces": {"x": {"range": [-1, 1], "length_scale": 0.002}}, "outputs": ["y"],\n'
        '"nodes": {"u": {"op": "value", "column": "u", "range": [-1, 1]},\n'
        f'"y": {json.dumps(node)}}}}}'
    )
    said = desk.refusal("compile", "model.json", "--target", any_target, "-o", "chip")
    assert said == f"model.json:3:1: error: {message}\n"
