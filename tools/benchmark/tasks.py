"""Four jobs from model to answer. Each has the same rows and the same true answer for every tool."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import data, models
from .bench import Bench
from .data import Array, Columns
from .models import Model

QUERIES = 5


@dataclass(frozen=True)
class Task:
    model: Model
    flags: list[object]
    peer_inputs: Columns
    truth: Array
    measure: Callable[[Array, Array], float]

    def error_of_last_run(self, bench: Bench) -> float:
        table = bench.output(self.model["outputs"][0])
        found = table[:, -1] if self.measure is data.l1 else table
        return self.measure(found.reshape(self.truth.shape), self.truth)


def bind(bench: Bench) -> Task:
    model = models.bind(256)
    flags = ["--query", bench.write_table("pairs", data.uniform("ab", QUERIES, -5, 5))]
    operands = bench.write_json("operands", model | {"outputs": ["a0", "b0"]})
    bench.sspmap("run", operands, *flags, "--level", "exact", "-o", bench.out)
    a, b = bench.output("a0"), bench.output("b0")
    return Task(model, flags, {"a": a, "b": b}, data.convolve(a, b), data.relative_l2)


def _duration_kernels(rows: Columns) -> tuple[Array, Array]:
    low, high = models.DURATION["range"]
    grid = np.linspace(low, high, models.GRID_POINTS)
    return grid, data.gaussian(rows["eruptions"], grid, models.DURATION["length_scale"])


def density(bench: Bench) -> Task:
    rows = data.geyser(folder=bench.data)
    grid, kernels = _duration_kernels(rows)
    flags = ["--data", bench.write_table("geyser", rows)]
    return Task(models.density(), flags, {**rows, "grid": grid}, kernels.sum(axis=0, keepdims=True), data.l1)


def conditional(bench: Bench) -> Task:
    rows = data.geyser(folder=bench.data)
    grid, kernels = _duration_kernels(rows)
    given = np.linspace(50, 90, QUERIES)
    truth = data.gaussian(given, rows["waiting"], models.WAIT["length_scale"]) @ kernels
    flags = [
        "--data",
        bench.write_table("geyser", rows),
        "--query",
        bench.write_table("given", {"waiting": given}),
    ]
    return Task(models.conditional(), flags, {**rows, "grid": grid, "given": given}, truth, data.l1)


def path(bench: Bench) -> Task:
    times, places = data.walk(10, bench.data)
    velocity = np.diff(places, axis=0) / np.diff(times)[:, None]
    table = bench.write_table("walk", {"t": times[:-1], "vx": velocity[:, 0], "vy": velocity[:, 1]})
    model = models.path(places[0].tolist(), 1.05 * float(np.abs(velocity).max()))
    flags = ["--data", table, "--time", "t", "--every", 5]
    return Task(model, flags, {"velocity": velocity, "start": places[0]}, places[5::5], data.mean_distance)


TASKS = {"bind": bind, "density": density, "conditional": conditional, "path": path}
