"""A matrix in rewritable weights, against NumPy's product."""

import numpy as np
import pytest
import sspmap as sm

pytestmark = pytest.mark.filterwarnings("ignore::sspmap.RunWarning")
X = sm.Space("x", (-3, 3), 1)
NUMBERS = sm.value(["a", "b", "c"], [(-1, 1), (0, 20), (-0.01, 0.01)], source="query")
SCALES = np.array([1, 20, 0.01, 1])
ROWS = np.random.default_rng(0).uniform([-1, 0, -0.01], [1, 20, 0.01], (6, 3))
QUERY = dict(zip("abc", ROWS.T, strict=True))


def small_matrix(seed):
    return np.random.default_rng(seed).uniform(-0.25, 0.25, (2, 4)) * [[1], [50]] / SCALES


def product(matrix, rows):
    return rows @ matrix[:, :-1].T + matrix[:, -1]


@pytest.mark.parametrize(("level", "allowed"), [("exact", 1e-12), ("rate", 0.004), ("chip", 0.03)])
def test_a_matrix_is_rewritten_while_the_program_runs(any_target, level, allowed):
    node = sm.transform(NUMBERS, [1, 50], numbers=2, largest_term=0.25, matrix=small_matrix(0))
    simulator = sm.compile(sm.Model({"y": node}), target=any_target).simulator(level=level)
    for seed in range(3):
        if seed:
            simulator.set_matrix(node, small_matrix(seed))
        error = (simulator.query(QUERY)["y"] - product(small_matrix(seed), ROWS)) / [1, 50]
        assert np.abs(error).max() < allowed
    simulator.reset()
    assert simulator.query(QUERY)["y"] == pytest.approx(product(small_matrix(0), ROWS), abs=50 * allowed)


@pytest.mark.parametrize("dimensions", [15, 16])
def test_a_vector_is_transformed_by_its_fourier_parts(any_target, dimensions):
    def parts(vectors):
        spectra = np.fft.rfft(vectors)
        return np.hstack([spectra.real, spectra.imag[:, 1 : (dimensions + 1) // 2]])

    turn, _ = np.linalg.qr(np.random.default_rng(1).standard_normal((dimensions, dimensions)))
    matrix = np.column_stack([0.4 * turn, np.full(dimensions, 0.1)])
    point = X.query()
    turned = sm.transform(point, 1.5, largest_term=0.25, matrix=matrix)
    model = sm.Model({"x": point, "y": turned}, dimensions=dimensions, phases="random")
    program, query = sm.compile(model, target=any_target), {"x": [-2.5, 0.3, 1]}
    expected = product(matrix, parts(program.run(query=query, level="exact")["x"]))
    assert np.abs(parts(program.run(query=query)["y"]) - expected).max() < 0.03


def test_a_saved_state_holds_the_matrix(any_target):
    node = sm.transform(NUMBERS, [1, 50], numbers=2)
    program = sm.compile(sm.Model({"y": node}), target=any_target)
    for level in ("exact", "rate", "chip"):
        first, second = program.simulator(level=level), program.simulator(level=level)
        first.set_matrix(node, small_matrix(1))
        second.restore_state(first.save_state())
        readings = second.query(QUERY)["y"]
        assert np.array_equal(readings, first.query(QUERY)["y"])
        assert np.abs((readings - product(small_matrix(1), ROWS)) / [1, 50]).mean() < 0.01


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        (np.zeros((4, 2)), "2 rows of 4 numbers"),
        (np.zeros(8), "2 rows of 4 numbers"),
        ([[0, 0, 0, 0], [0, 0.06, 0, 0]], "row 2, column 2 .* past 0.05"),
        (np.full((2, 4), np.nan), "row 1, column 1"),
    ],
)
def test_a_matrix_that_the_weights_cannot_hold_is_refused(matrix, words):
    node = sm.transform(NUMBERS, 1, numbers=2)
    simulator = sm.compile(sm.Model(node)).simulator()
    with pytest.raises(sm.UserError, match=words):
        simulator.set_matrix(node, matrix)
    assert not simulator.weights(node)[0].any()


def test_a_result_past_its_bound_is_an_error(any_target):
    node = sm.transform(NUMBERS, 1, numbers=1, matrix=[[1, 0, 0, 1]])
    with pytest.raises(sm.UserError, match=r"is 1\.5, past its bound of 1"):
        sm.compile(sm.Model(node), target=any_target).run(query={"a": [0.5], "b": [0], "c": [0]})


@pytest.mark.parametrize(("dimensions", "words"), [(None, "dimensions"), (1101, "limit of 1100")])
def test_a_matrix_on_vectors_needs_a_size_within_the_limit(dimensions, words):
    with pytest.raises(sm.UserError, match=words):
        sm.compile(sm.Model(sm.transform(X.query(), 1), dimensions=dimensions))


def test_an_integrators_position_is_read_as_numbers_with_no_more_neurons(any_target):
    position = sm.integrate(sm.value("v", (-2, 2)), X, start=-1)
    program = sm.compile(sm.Model({"at": sm.function(position, "2 * x0 + 1")}), target=any_target)
    seconds = np.arange(1, 6) / 5
    run = program.run({"t": seconds - 0.2, "v": np.full(5, 1.5)}, time="t", every=1)
    assert run["at"][:, 0] == pytest.approx(2 * (1.5 * seconds - 1) + 1, abs=0.06)
    assert program.neurons < 60
