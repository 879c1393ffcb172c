"""A poor reading is flagged through every interface, also when only the exact level can tell."""

import pickle
import warnings

import numpy as np
import pytest
import sspmap as sm

X = sm.Space("x", (0, 10), 1.5)
# A decode on the chip is coarser than the tolerance of a vector, and the host cannot see that.
COARSE = sm.Model({"v": sm.bundle([sm.decode(sm.input(X, source="query"))])})
PLACES = np.linspace(2.1, 7.3, 4)
MEASURED = r'reading \d+ of "v" has a measured error'


@pytest.fixture(scope="module")
def program():
    return sm.compile(COARSE)


def test_a_compiled_folder_flags_what_a_run_in_python_does(desk, program):
    with pytest.warns(sm.RunWarning, match=MEASURED):
        result = program.run(query=PLACES)
    exact = program.run(query=PLACES, level="exact")["v"]
    poor = np.flatnonzero(np.linalg.norm(result["v"] - exact, axis=1) > 0.02).tolist()
    assert poor and result.summary["outputs"]["v"]["flagged_readings"] == poor

    program.save(desk / "chip")
    desk.write_table("places.csv", ["x"], PLACES[:, None])
    assert "a measured error" in desk.sspmap("run", "chip", "--query", "places.csv", "-o", "out", "-q").stderr
    assert desk.json("out/summary.json")["outputs"]["v"]["flagged_readings"] == poor


def test_a_simulator_warns_in_every_call_that_gives_a_poor_reading(program):
    simulator = program.simulator()
    with pytest.warns(sm.RunWarning, match=MEASURED):
        simulator.query(np.tile(PLACES, 3)[:10])
    for _ in range(2):
        with pytest.warns(sm.RunWarning, match='further readings of "v" are flagged'):
            simulator.query(PLACES)


def test_the_comparison_can_be_turned_off(program):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        program.simulator(compare_with_exact=False).query(PLACES)


@pytest.mark.parametrize("saved_with_exact", [True, False])
def test_good_readings_of_a_signal_stay_unflagged_across_a_restore(saved_with_exact):
    program = sm.compile(sm.Model({"at": sm.decode(sm.integrate(sm.value("v", (-4, 4)), X, start=2))}))
    first, second = program.simulator(compare_with_exact=saved_with_exact), program.simulator()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        early = first.step([3.0] * 5, seconds=0.1)["at"]
        second.restore_state(first.save_state())
        late = [second.step([3.0] * 5, seconds=0.1)["at"], second.flush()["at"]]
    assert len(early) < 5
    assert np.concatenate([early, *late])[:, 0] == pytest.approx(2 + 0.3 * np.arange(1, 11), abs=0.09)


def test_an_estimator_warns_of_a_poor_density_even_after_pickling():
    estimator = sm.DensityEstimator(0.5, bounds=[(0, 10)], capacity=150).fit(np.linspace(3, 6, 15))
    for each in (pickle.loads(pickle.dumps(estimator)), estimator):
        with pytest.warns(sm.RunWarning, match="a measured error"):
            each.score_samples([4.0])


def test_an_estimator_that_outgrows_its_first_fit_stays_within_tolerance(any_target):
    rows = np.random.default_rng(0).normal(5, 1, 120)
    estimator = sm.DensityEstimator(0.4, bounds=[(0, 10)], target=any_target)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for end in (30, 60, 90, 120):
            found = estimator.partial_fit(rows[end - 30 : end]).density_
            expected = np.exp(-0.5 * (np.subtract.outer(estimator.grid_[0], rows[:end]) / 0.4) ** 2).sum(
                axis=1
            )
            assert np.abs(found / found.sum() - expected / expected.sum()).sum() < 0.02


def test_a_neuron_can_fire_again_at_the_next_step(any_target):
    simulator = sm.compile(
        sm.Model({"y": sm.function(sm.value("a", (-1, 1)), "x0^2")}), target=any_target
    ).simulator()
    simulator.watch_spikes()
    simulator.step([1.0])
    spikes = simulator.take_spikes()
    busiest = spikes.step[spikes.neuron == np.bincount(spikes.neuron).argmax()]
    assert np.array_equal(busiest[-20:], simulator.usage().steps - np.arange(20)[::-1])
