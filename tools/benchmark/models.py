"""The models of the tasks that the peers also do."""

from typing import Any

Model = dict[str, Any]

DURATION: Model = {"range": [1, 6], "length_scale": 0.25}
WAIT: Model = {"range": [40, 100], "length_scale": 4}
GRID_POINTS = 128
STEPS_PER_QUERY = 200


def model(spaces: Model, nodes: Model, **settings: object) -> Model:
    """The last node is the output, unless the settings name others."""
    return {"sspmap": 1, "spaces": spaces, "nodes": nodes, "outputs": [list(nodes)[-1]]} | settings


def bind(dimensions: int, copies: int = 1, **settings: object) -> Model:
    """Each copy binds the columns a and b in spaces of its own, so that none can be merged with another."""
    spaces: Model = {}
    nodes: Model = {}
    for copy in range(copies):
        for column in "ab":
            name = f"{column}{copy}"
            spaces[name] = {"range": [-5, 5], "length_scale": 1, "kernel": "sinc"}
            nodes[name] = {"op": "input", "space": name, "column": column, "from": "query"}
        nodes[f"ab{copy}"] = {"op": "bind", "of": [f"a{copy}", f"b{copy}"]}
    outputs = [f"ab{copy}" for copy in range(copies)]
    fixed = {"phases": "random", "dimensions": dimensions, "steps_per_query": STEPS_PER_QUERY}
    return model(spaces, nodes, outputs=outputs, **fixed) | settings


def density() -> Model:
    nodes = {
        "x": {"op": "input", "space": "duration", "column": "eruptions"},
        "seen": {"op": "memory", "of": "x"},
        "p": {"op": "density", "of": "seen", "over": "duration", "points": GRID_POINTS},
    }
    return model({"duration": DURATION}, nodes)


def conditional() -> Model:
    nodes = {
        "x": {"op": "input", "space": "duration", "column": "eruptions"},
        "y": {"op": "input", "space": "wait", "column": "waiting"},
        "pair": {"op": "bind", "of": ["x", "y"]},
        "joint": {"op": "memory", "of": "pair"},
        "given": {"op": "input", "space": "wait", "column": "waiting", "from": "query"},
        "slice": {"op": "unbind", "of": ["joint", "given"]},
        "p": {"op": "density", "of": "slice", "over": "duration", "points": GRID_POINTS},
    }
    return model({"duration": DURATION, "wait": WAIT}, nodes)


def path(start: list[float], top_speed: float) -> Model:
    side = {"range": [0, 1], "length_scale": 0.2}
    nodes = {
        "velocity": {"op": "value", "column": ["vx", "vy"], "range": [-top_speed, top_speed]},
        "place": {"op": "integrate", "of": "velocity", "space": ["x", "y"], "start": start},
        "where": {"op": "decode", "of": "place", "over": ["x", "y"]},
    }
    return model({"x": side, "y": side}, nodes)
