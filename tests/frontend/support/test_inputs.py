"""Arrays, standard input and the stated limits, through the command."""

import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]
SSPMAP = os.environ.get("SSPMAP_BIN", ROOT / "build/sspmap")
VALUES = [1.5, 2.25, 4.0]
TEXT = b"x\n1.5\n2.25\n4\n"


def model(points=32, **settings):
    nodes = {
        "x": {"op": "input", "space": "line", "column": "x"},
        "seen": {"op": "memory", "of": "x"},
        "p": {"op": "density", "of": "seen", "over": "line", "points": points},
    }
    spaces = {"line": {"range": [0, 6], "length_scale": 0.5}}
    return json.dumps({"sspmap": 1, "spaces": spaces, "nodes": nodes, "outputs": ["p"], **settings})


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def run(folder, text, data="-", stdin=TEXT, level="exact", **options):
    (folder / "m.json").write_text(text)
    command = [SSPMAP, "run", "m.json", "--level", level, "--data", data, "-o", "out"]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, timeout=60, **options)


@pytest.mark.parametrize(
    "array",
    [
        None,
        np.array(VALUES),
        np.array([VALUES], dtype=">f4").T,
        np.rec.fromarrays([["a", "b", "c"], VALUES], names=["s", "X"]),
    ],
    ids=["text", "plain", "column", "structured"],
)
def test_standard_input_gives_the_kernel_estimate(tmp_path, array):
    stdin = TEXT
    if array is not None:
        np.save(tmp_path / "a.npy", array)
        stdin = (tmp_path / "a.npy").read_bytes()
    result = run(tmp_path, model(), stdin=stdin)
    assert result.returncode == 0, result.stderr
    _, grid, density = np.loadtxt(tmp_path / "out/p.csv", delimiter=",", skiprows=1).T
    estimate = np.exp(-2 * (grid[:, None] - VALUES) ** 2).sum(axis=1)
    assert np.abs(density / density.sum() - estimate / estimate.sum()).sum() < 0.02


def binds(count):
    """A chain of that many binds, each of 65,536 coefficients."""
    nodes = {f"n{i + 1}": {"op": "bind", "of": [f"n{i}", "n0"]} for i in range(count)}
    nodes["n0"] = {"op": "input", "space": "line", "column": "x"}
    return model(nodes=nodes, outputs=[f"n{count}"], dimensions=131_071, phases="random")


PAST_LIMITS = {
    "4194304 coefficients": lambda: binds(65),
    "67108864 coefficients": lambda: binds(1025),
    "2000000000 products": lambda: model(points=4_000_000, dimensions=4097, phases="random"),
    "16 MiB": lambda: model() + " " * (16 << 20),
    "64 deep": lambda: "[" * 1_000_000,
    "131072": lambda: model(dimensions=131_073),
    "4194304": lambda: model(points=4_194_305),
    "1000000": lambda: model(steps_per_row=1_000_001),
    "10000": lambda: model(
        nodes={f"n{i}": {"op": "input", "space": "line", "column": "x"} for i in range(10_001)}
    ),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_a_model_past_a_limit_is_refused_in_little_memory_and_time(tmp_path, limit):
    result = run(tmp_path, PAST_LIMITS[limit](), level="chip", preexec_fn=cap_memory_and_time)
    assert result.returncode == 2
    assert limit in result.stderr.decode().replace(",", "")
    assert not (tmp_path / "out").exists()


def test_a_table_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "big.csv", "wb") as sparse:
        sparse.truncate((2048 << 20) + 1)
    result = run(tmp_path, model(), data="big.csv", preexec_fn=cap_memory_and_time)
    assert result.returncode == 2
    assert b"big.csv: error: the file is larger than the limit of 2048 MiB" in result.stderr


@pytest.mark.parametrize(
    ("shape", "limit"), [((500_000_001,), b"500000000 cells"), ((1,) * 33, b"32 axes")], ids=["cells", "axes"]
)
def test_an_array_past_a_limit_is_refused_by_its_header(tmp_path, shape, limit):
    with open(tmp_path / "big.npy", "wb") as sparse:
        np.lib.format.write_array_header_1_0(sparse, {"descr": "|u1", "fortran_order": False, "shape": shape})
        sparse.truncate(sparse.tell() + np.prod(shape))
    result = run(tmp_path, model(), data="big.npy", preexec_fn=cap_memory_and_time)
    assert result.returncode == 2
    assert limit in result.stderr


@pytest.mark.parametrize(
    "parts",
    [
        {"spaces": {"line": {}}},
        {"spaces": {"line": {"symbols": []}}},
        {"nodes": {"p": {"op": "value", "column": "x"}}},
    ],
    ids=["axis", "symbols", "value"],
)
def test_a_column_with_nothing_to_fit_to_is_named(tmp_path, parts):
    result = run(tmp_path, model(**parts), stdin=b"n,x\n1,\n2,NA\n")
    assert result.returncode == 2
    assert b'<stdin>:2:2: error: every cell of column "x" is empty or NA' in result.stderr
