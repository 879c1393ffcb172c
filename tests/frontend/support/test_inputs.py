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


def run(folder, text, data="-", stdin=TEXT, **options):
    (folder / "m.json").write_text(text)
    command = [SSPMAP, "run", "m.json", "--level", "exact", "--data", data, "-o", "out"]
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


PAST_LIMITS = {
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
    result = run(tmp_path, PAST_LIMITS[limit](), preexec_fn=cap_memory_and_time)
    assert result.returncode == 2
    assert limit in result.stderr.decode().replace(",", "")
    assert not (tmp_path / "out").exists()


def test_a_table_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "big.csv", "wb") as sparse:
        sparse.truncate((2048 << 20) + 1)
    result = run(tmp_path, model(), data="big.csv", preexec_fn=cap_memory_and_time)
    assert result.returncode == 2
    assert b"big.csv: error: the file is larger than the limit of 2048 MiB" in result.stderr
