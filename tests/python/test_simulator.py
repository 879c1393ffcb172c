import signal
import threading

import numpy as np
import pytest
import sspmap as sm

pytestmark = pytest.mark.filterwarnings("ignore::sspmap.RunWarning")
X = sm.Space("x", (0, 10), 0.8)
POINT = X.input()
SQUARES = sm.memory(POINT * POINT, capacity=1)
SEEN = sm.memory(POINT, capacity=20)
MODEL = sm.Model({"p": sm.density(SEEN, points=41)})
ROWS = np.random.default_rng(3).uniform(2, 8, 12)


def test_rows_fed_one_by_one_give_a_runs_readings(any_target):
    program = sm.compile(MODEL, target=any_target)
    whole = program.run(ROWS, every=1)
    simulator = program.simulator()
    for _ in range(2):
        stepped = np.concatenate([simulator.step({"x": x})["p"] for x in ROWS])
        assert np.array_equal(stepped, whole["p"], equal_nan=True)
        assert simulator.usage().spikes == whole.summary["spikes"] > 0
        simulator.reset()


def test_a_timed_signal_gives_a_runs_readings():
    place = sm.decode(sm.integrate(sm.value("v", (-2, 2)), X, start=5))
    program = sm.compile(sm.Model({"at": place}))
    speeds = np.sin(np.arange(16) / 4)
    whole = program.run({"t": np.arange(16) / 8, "v": speeds}, time="t", every=1)
    simulator = program.simulator()
    parts = [simulator.step({"v": v}, seconds=1 / 8) for v in speeds] + [simulator.flush()]
    assert np.array_equal(np.concatenate([part["at"] for part in parts]), whole["at"])


def test_a_restored_state_goes_on_spike_for_spike():
    program = sm.compile(MODEL)
    first, second = program.simulator(), program.simulator()
    first.feed(ROWS[:6])
    second.restore_state(first.save_state())
    spikes = []
    for simulator in (first, second):
        simulator.watch_spikes()
        simulator.feed(ROWS[6:])
        spikes.append(simulator.take_spikes())
    assert len(spikes[0].step) > 0 and np.array_equal(*spikes)
    with pytest.raises(sm.UserError):
        second.restore_state(first.save_state()[:-1])


def test_a_nodes_value_and_spikes_can_be_probed():
    program = sm.compile(MODEL, probes=[SEEN])
    simulator = program.simulator()
    simulator.watch_spikes(SEEN)
    simulator.feed(ROWS)
    held = simulator.read()[program.name_of(SEEN)][-1]
    exact = program.run(ROWS, level="exact")["memory"][0]
    assert np.linalg.norm(held - exact) < 0.1 * np.linalg.norm(exact)
    spikes = simulator.take_spikes()
    assert len(spikes.step) == program.run(ROWS).summary["nodes"]["memory"]["spikes"]
    assert np.isin(spikes.neuron, simulator.neurons_of(SEEN)).all()
    simulator.stop_watching()
    simulator.read()
    assert len(simulator.take_spikes().step) == 0


def test_a_refused_table_changes_nothing():
    simulator = sm.compile(MODEL).simulator()
    before = simulator.save_state()
    with pytest.raises(sm.UserError, match="outside the range"):
        simulator.feed([3, 4, 99])
    assert simulator.save_state() == before


def test_a_reading_with_no_support_is_nan_and_warns():
    with pytest.warns(sm.RunWarning, match="no support"):
        assert np.isnan(sm.compile(MODEL).simulator().read()["p"]).all()


def test_learned_weights_carry_what_was_learned(tmp_path):
    name = sm.Space("name", symbols=["home", "work"])
    learned = sm.associate(name.input(), X.input(), name.query())
    program = sm.compile(sm.Model({"at": sm.decode(learned, X)}))
    teacher, copied, loaded = (program.simulator() for _ in range(3))
    teacher.feed({"name": ["home", "work"], "x": [2, 7]})
    copied.set_weights(learned, teacher.weights(learned))
    teacher.save_weights(tmp_path / "weights")
    loaded.load_weights(tmp_path / "weights")
    for simulator in (copied, loaded):
        assert simulator.query(["work", "home"])["at"][:, 0] == pytest.approx([7, 2], abs=0.8)
    with pytest.raises(sm.UserError, match="-127 to 127"):
        copied.set_weights(learned, [matrix + 300.0 for matrix in teacher.weights(learned)])


@pytest.mark.parametrize("whole_job", [False, True])
def test_other_threads_run_meanwhile_and_ctrl_c_stops_it(whole_job):
    program = sm.compile(sm.Model(sm.density(sm.memory(POINT, forget=0.1)), steps_per_row=10_000))
    simulator = program.simulator()
    rows = np.full(1_000_000, 5.0)  # hours of work
    refused = threading.Event()

    def interrupt():
        while not whole_job and not refused.is_set():
            try:
                simulator.usage()
            except sm.UserError:
                refused.set()
        signal.raise_signal(signal.SIGINT)

    # A shell starts background jobs with Ctrl-C ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, interrupt).start()
            program.run(rows) if whole_job else simulator.feed(rows)
    finally:
        refused.set()
        signal.signal(signal.SIGINT, earlier)
    assert (simulator.usage().steps > 0) != whole_job


@pytest.mark.parametrize("target", ["loihi", "spinnaker"])
def test_a_run_in_pieces_gives_a_simulators_reading(target):
    program = sm.compile(sm.Model({"v": SQUARES}, steps_per_query=3000, steps_per_row=3000), target=target)
    simulator = program.simulator()
    assert np.array_equal(program.run([2.0], every=1)["v"], simulator.step([2.0])["v"])
    assert simulator.usage().steps > 5000


def test_a_signal_stops_a_run_in_the_middle_of_a_row():
    model = sm.Model({"v": POINT * POINT}, dimensions=4097, phases="random", steps_per_query=1_000_000)
    program = sm.compile(model)
    rows_done = []
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
            program.run([2.0], every=1, progress=lambda done, total: rows_done.append(done))
    finally:
        signal.signal(signal.SIGVTALRM, earlier)
    assert rows_done == []
