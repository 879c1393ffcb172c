"""The benchmark's own arithmetic and bookkeeping. Nothing here is timed, and no peer runs."""

import json
import sys

import numpy as np
import pytest

from tests.support.examples import SSPMAP
from tools.benchmark import catalogue, data, measure, models, tasks
from tools.benchmark.bench import Bench
from tools.benchmark.configuration import read_configuration
from tools.benchmark.findings import Findings, fill_page
from tools.benchmark.sections import accuracy, energy
from tools.benchmark.systems import SYSTEMS


@pytest.fixture
def bench(tmp_path):
    return Bench(SSPMAP.parent, tmp_path / "results", tmp_path)


def test_peak_memory_is_the_programs_own():
    ballast = b"x" * 80_000_000
    assert measure.run("true").peak_mb < len(ballast) / 8e6
    assert 60 < measure.run(sys.executable, "-c", "b'x' * 60_000_000").peak_mb < 100


def test_a_program_that_fails_gives_no_figure():
    with pytest.raises(RuntimeError, match="status 3:\nbroken"):
        measure.run("sh", "-c", "echo broken >&2; exit 3")


def test_repeats_take_turns_and_give_medians():
    times = iter([1.0, 10.0, 9.0, 30.0, 2.0, 20.0])
    jobs = dict.fromkeys("ab", lambda: {"cpu_s": next(times)})
    assert measure.interleaved(jobs, 3) == {"a": {"cpu_s": 2.0}, "b": {"cpu_s": 20.0}}


def test_a_peer_runs_again_unless_it_is_kept(bench):
    counts = iter(range(9))
    found = [
        bench.peer_result("peer", lambda: {"n": next(counts)}, keep)["n"] for keep in (True, True, False)
    ]
    assert found == [0, 0, 1]


def test_a_goal_is_missed_by_a_worse_figure_or_by_none():
    findings = Findings()
    for measured in (100.0, 99.99, np.nan):
        findings.at_least("speed", 100, measured)
        findings.at_most("time", -100, -measured)
    assert [goal[-1] == "met" for goal in findings.goals] == [True, True, False, False, False, False]


def test_only_measured_tables_are_replaced():
    kept = "text\n\n<!-- table: b -->\n| kept |\n"
    page = fill_page("<!-- table: a -->\n| old |\n|---|\n\n" + kept, {"a": [["new"], ["1"]]})
    assert page == "<!-- table: a -->\n| new |\n|---|\n| 1 |\n\n" + kept


def test_errors_and_means_match_worked_cases():
    assert data.l1(np.array([[3, 1, -5]]), np.array([[1, 1, 2]])) == pytest.approx(1)
    assert data.relative_l2(np.array([[3, 5]]), np.array([[3, 4]])) == pytest.approx(0.2)
    assert data.window_means(np.arange(6.0)[:, None], np.array([1, 4, 7]), 3)[:, 0].tolist() == [0, 2, 4.5]
    assert energy.hottest_over_mean([0, 1, 3]) == 1.5


@pytest.mark.parametrize("name", tasks.TASKS)
def test_a_tasks_true_answer_is_the_exact_levels(bench, name):
    task = tasks.TASKS[name](bench)
    bench.sspmap(
        "run", bench.write_json("model", task.model), *task.flags, "--level", "exact", "-o", bench.out
    )
    assert task.error_of_last_run(bench) < (0.03 if task.measure is data.l1 else 1e-3)


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_systems_two_descriptions_agree(bench, name):
    system = SYSTEMS[name]
    model = bench.write_json("model", accuracy.model_of(system, 200, 0))
    bench.sspmap("run", model, *accuracy.signal_flags(bench, system), "--level", "exact", "-o", bench.out)
    assert bench.output("y")[:100] == pytest.approx(system.truth[:100], abs=0.01)
    assert system.error(bench.output("y")) < 0.03


def test_brian_is_given_every_neuron_and_synapse(bench):
    chip = bench.scratch / "chip"
    bench.sspmap("compile", bench.write_json("model", models.bind(96)), "-o", chip)
    bench.sspmap("run", chip, "-o", bench.out)
    network, summary = read_configuration(chip), bench.summary()
    assert summary["cores"] > 1
    assert (len(network.biases), len(network.weights)) == (summary["neurons"], summary["synapses"])
    to_self = network.sources == network.targets + 2 * network.lines
    assert set(network.targets[to_self]) == set(range(summary["neurons"]))


def test_the_catalogue_has_every_operator():
    schema = json.loads((measure.ROOT / "docs" / "model.schema.json").read_text())
    assert set(schema["definitions"]["node"]["properties"]["op"]["enum"]) == set(catalogue.OPERATORS)
