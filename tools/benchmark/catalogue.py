"""A model and rows for each operator, at a small and a large size."""

from dataclasses import dataclass

import numpy as np

from .bench import Bench
from .data import Columns
from .models import Model, model


@dataclass(frozen=True)
class Size:
    length_scales: float
    """Across each axis."""
    rows: int
    queries: int
    symbols: int
    dimensions: int
    transformed_dimensions: int


SIZES = {"small": Size(5, 40, 3, 3, 33, 21), "large": Size(13, 700, 30, 17, 1009, 141)}


def node(op: str, of: object = None, **fields: object) -> Model:
    return {"op": op} | ({"of": of} if of else {}) | fields


def all_nodes(size: Size) -> Model:
    """The compiler drops what the output does not need."""
    query = {"from": "query"}
    halving = np.eye(size.transformed_dimensions, size.transformed_dimensions + 1) / 2
    return {
        "input": node("input", space="x", column="x", **query),
        "other": node("input", space="y", column="y", **query),
        "third": node("input", space="x", column="y", **query),
        "there": node("constant", space="y", value=0.4),
        "constant": node("bind", ["input", "there"]),
        "vector": node("vector", columns="v", bound=1, **query),
        "bind": node("bind", ["input", "other"]),
        "unbind": node("unbind", ["input", "other"]),
        "bundle": node("bundle", ["input", "third"], weights=[1, 0.5]),
        "similarity": node("similarity", ["input", "third"]),
        "decode": node("decode", "input", over="x"),
        "point": node("input", space="x", column="x"),
        "memory": node("memory", "point", capacity=size.rows),
        "pair": node("input", space=["x", "y"], column=["x", "y"]),
        "joint": node("memory", "pair", capacity=size.rows),
        "marginal": node("marginal", "joint", keep="x"),
        "density": node("density", "memory", over="x"),
        "entropy": node("entropy", "density"),
        "plane": node("density", "joint", over=["x", "y"]),
        "mutual_information": node("mutual_information", "plane"),
        "sample": node("sample", "memory", over="x", count=size.rows),
        "probability": node("probability", "memory", box={"x": [0.2, 0.6]}),
        "expectation": node("expectation", "memory", over="x", expr="x0^2"),
        "key": node("input", space="name", column="name"),
        "cue": node("input", space="name", column="name", **query),
        "associate": node("associate", ["key", "point", "cue"]),
        "transform": node("transform", "input", bound=1, matrix=halving.tolist()),
        "value": node("value", column="x", range=[0, 1], **query),
        "encode": node("encode", "value", space="x"),
        "function": node("function", "value", expr=f"sin({size.length_scales} * x0)"),
        "speed": node("value", column="speed", range=[-1, 1]),
        "dynamics": node("dynamics", "speed", state=[[-1, 1]], expr="u0 - x0^3"),
        "integrate": node("integrate", "speed", space="x", start=0.5),
    }


TIMED = ["dynamics", "integrate"]
QUERIED = ["input", "constant", "vector", "bind", "unbind", "bundle", "similarity", "decode"]
QUERIED += ["value", "encode", "function", "transform"]
LEARNED = ["memory", "marginal", "density", "entropy", "mutual_information", "sample", "probability"]
LEARNED += ["expectation"]
OPERATORS = [*QUERIED, *LEARNED, "associate", *TIMED]


def rows_of(size: Size, count: int, with_vector: bool) -> Columns:
    random = np.random.default_rng(count)
    x = random.beta(2, 3, count)
    columns = {
        "t": np.arange(count) / 50,
        "x": x,
        "y": (x + random.random(count)) / 2,
        "speed": 0.3 * np.cos(np.arange(count) / 30),
        "name": np.array([f"s{row % size.symbols}" for row in range(count)]),
    }
    if with_vector:
        spectra = 0.99 * np.exp(2j * np.pi * random.random((count, size.dimensions // 2 + 1)))
        columns |= {f"v{at}": cells for at, cells in enumerate(np.fft.irfft(spectra, size.dimensions).T)}
    return columns


def write_case(bench: Bench, operator: str, size: Size) -> tuple[str, dict[str, str]]:
    """The model's file, and the options of a run, which are named alike in the command and in Python."""
    axis = {"range": [0, 1], "length_scale": 1 / size.length_scales}
    spaces = {"x": axis, "y": axis, "name": {"symbols": [f"s{at}" for at in range(size.symbols)]}}
    dimensions = {"vector": size.dimensions, "transform": size.transformed_dimensions}
    settings = {"dimensions": dimensions[operator]} if operator in dimensions else {}
    nodes = {name: each for name, each in all_nodes(size).items() if name != "transform" or name == operator}
    file = bench.write_json("case", model(spaces, nodes, outputs=[operator], **settings))
    options = {"time": "t"} if operator in TIMED else {}
    if operator not in QUERIED:
        options["data"] = str(bench.write_table("rows", rows_of(size, size.rows, False)))
    if operator in [*QUERIED, "associate"]:
        options["query"] = str(
            bench.write_table("queries", rows_of(size, size.queries, operator == "vector"))
        )
    return str(file), options
