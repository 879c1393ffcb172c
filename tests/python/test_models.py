"""Models built from nodes, against NumPy's own algebra."""

import inspect
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
import sspmap as sm
from support.examples import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::sspmap.RunWarning")
X = sm.Space("x", (0, 10), 1)
Y = sm.Space("y", (-4, 4), 1)


def convolve(a, b):
    return np.array([sum(a[j] * b[i - j] for j in range(len(a))) for i in range(len(a))])


def involution(a):
    return np.roll(a[::-1], 1)


@pytest.mark.parametrize(
    ("build", "expect"),
    [
        (lambda a, b: a * b, convolve),
        (lambda a, b: a * ~b, lambda a, b: convolve(a, involution(b))),
        (lambda a, b: ~a * b, lambda a, b: convolve(involution(a), b)),
        (lambda a, b: ~a * ~b, lambda a, b: convolve(involution(a), involution(b))),
        (lambda a, b: ~a + ~~b, lambda a, b: involution(a) + b),
        (lambda a, b: np.float64(2) * a - (a - b) / 4, lambda a, b: 1.75 * a + b / 4),
        (lambda a, b: -sum([a, b, a]), lambda a, b: -2 * a - b),
    ],
)
def test_operators_follow_the_algebra(build, expect):
    a, b = np.random.default_rng(1).normal(size=(2, 9)) / 9
    model = sm.Model({"v": build(sm.vector("a"), sm.vector("b"))}, dimensions=9)
    result = sm.compile(model, level="exact").run({"a": [a], "b": [b]}, every=1)
    assert result["v"][0] == pytest.approx(expect(a, b), abs=1e-12)


def test_similarity_is_the_kernel():
    result = sm.compile(sm.Model({"k": X.query() @ X.at(4)}), level="exact").run(query=[4, 5, 6])
    assert result["k"][:, 0] == pytest.approx(np.exp(-np.array([0, 1, 4]) / 2), abs=0.02)


def test_every_operator_of_the_format_can_be_built():
    kind = sm.Space("kind", symbols=["a", "b"])
    seen = sm.memory(sm.input([X, Y]), capacity=4)
    joint = sm.density(seen, [X, Y], points=[21, 17])
    speed = sm.value("speed", (-1, 1))
    outputs = {
        "marginal": sm.decode(sm.marginal(seen, X)),
        "entropy": sm.entropy(joint),
        "information": sm.mutual_information(joint),
        "draws": sm.sample(seen, Y, 3),
        "share": sm.probability(seen, {X: (0, 5)}),
        "mean": sm.expectation(seen, X, "x0"),
        "square": sm.function(speed, "x0^2", neuron="lif", neurons=50, synapse=0.01),
        "state": sm.dynamics(speed, [(-2, 2)], ["u0"], start=[1]),
        "place": sm.decode(sm.integrate(speed, X, start=5)),
        "match": sm.similarity(sm.encode(speed, Y), sm.constant(Y, 0.5)),
        "recall": sm.decode(sm.associate(kind.input(), X.input(), kind.at("a"), rate=1), X),
        "scores": sm.transform(speed, 1, numbers=2),
        "algebra": sm.bundle([sm.unbind(sm.bind(X.input(), Y.input()), Y.input()), sm.vector("v")], [1, 2]),
    }
    model = sm.Model(outputs, dimensions=401)
    schema = json.loads((ROOT / "docs/model.schema.json").read_text())
    used = {node["op"] for node in model.to_dict()["nodes"].values()}
    assert used == set(schema["definitions"]["node"]["properties"]["op"]["enum"])

    rows = {
        "t": [0, 1],
        "x": [3, 3],
        "y": [0, 0],
        "speed": [0.5, 0.5],
        "kind": ["a", "b"],
        "v": np.zeros((2, 401)),
    }
    result = sm.compile(model, level="exact").run(rows, time="t", every=1)
    expected = {"marginal": 3, "share": 0.977, "mean": 3, "square": 0.25, "state": 2, "place": 6, "match": 1}
    assert {name: result[name][-1, 0] for name in expected} == pytest.approx(expected, abs=0.05)
    assert result["recall"][-1, 0] == pytest.approx(3, abs=0.05)
    assert result["draws"].shape == (2, 3, 1)


def test_a_correction_may_depend_on_the_position_it_corrects():
    position = sm.integrate(sm.value("speed", (-1, 1)), X, start=5)
    position.correct(X.at(6) + 0.1 * position, gain=5)
    simulator = sm.compile(sm.Model({"at": sm.decode(position)}), level="exact").simulator()
    assert simulator.step({"speed": 0.0}, seconds=3)["at"][-1, 0] == pytest.approx(6, abs=0.05)


def test_a_null_in_a_model_file_is_none():
    assert sm.Model.from_json('{"sspmap": 1, "seed": null}').to_dict() == {"sspmap": 1, "seed": None}


def test_a_saved_model_loads_as_it_was(tmp_path):
    seen = sm.memory(X.input().named("memory"), capacity=np.int64(3))
    model = sm.Model(sm.density(seen, X), seed=2**62 + 1, tolerance=0.05)
    model.save(tmp_path / "model.json")
    assert sm.Model.load(tmp_path / "model.json").to_dict() == {
        "sspmap": 1,
        "tolerance": 0.05,
        "seed": 2**62 + 1,
        "spaces": {"x": {"range": [0, 10], "length_scale": 1}},
        "nodes": {
            "memory": {"op": "input", "space": "x", "column": "x"},
            "memory_2": {"op": "memory", "of": "memory", "capacity": 3},
            "density": {"op": "density", "of": "memory_2", "over": "x"},
        },
        "outputs": ["density"],
    }
    assert sm.Model.from_json('// a comment\n{"sspmap": 1}').to_dict() == {"sspmap": 1}
    assert str(sm.Model.from_dict(model.to_dict())) == str(model)


def test_a_chain_may_be_deeper_than_pythons_stack():
    node = X.query()
    for _ in range(3000):
        node = sm.bundle([node])
    assert len(sm.Model(node).to_dict()["nodes"]) == 3001


def test_an_error_names_the_line_of_python_at_fault():
    wrong, line = sm.density(X.query(), Y), inspect.currentframe().f_lineno
    with pytest.raises(sm.UserError, match=re.escape(f"{__file__}:{line}: error: ") + ".*does not carry"):
        sm.compile(sm.Model(sm.entropy(wrong)))


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (X.input().named("a") * Y.input().named("a"), "two nodes are called"),
        (X.input() * sm.Space("x", (0, 5), 1).input(), "two different spaces"),
        (X.at(np.nan), "cannot hold"),
        (["p"], "not a node"),
    ],
)
def test_an_unclear_model_is_refused(outputs, message):
    with pytest.raises(sm.UserError, match=message):
        sm.Model(outputs)


def encoder_like_sspspaces(half):
    matrix = np.vstack([np.zeros((1, 2)), half, -half[::-1]])
    scales = np.array([[0.3], [0.5]])
    return SimpleNamespace(
        phase_matrix=matrix,
        length_scale=scales,
        encode=lambda x: np.fft.ifft(np.exp(1j * matrix @ (x.T / scales)), axis=0).real.T,
    )


@pytest.mark.parametrize(("kernel", "stretch"), [(None, np.pi), ("gaussian", 1)])
def test_an_sspspace_encoder_gives_the_same_vectors(kernel, stretch):
    random = np.random.default_rng(2)
    encoder = encoder_like_sspspaces(
        random.normal(size=(20, 2)) if kernel else random.uniform(-1, 1, (20, 2))
    )
    phases = sm.from_sspspace(encoder, {"u": (-3, 3), "v": (0, 4)}, kernel)
    u, v = phases.spaces
    assert (u.length_scale, v.length_scale) == pytest.approx((0.3 * stretch, 0.5 * stretch))
    points = np.array([[-2.5, 1.0], [0.7, 3.2]])
    program = sm.compile(sm.Model({"ssp": v.query() * u.query()}, phases=phases), level="exact")
    result = program.run(query={"u": points[:, 0], "v": points[:, 1]})
    assert result["ssp"] == pytest.approx(encoder.encode(points), abs=1e-12)


def test_wide_phases_need_their_kernel_named():
    with pytest.raises(sm.UserError, match="kernel="):
        sm.from_sspspace(encoder_like_sspspaces(np.full((3, 2), 2.0)), {"u": None, "v": None})
