"""`python -m tools.benchmark.apps [SECTION...]` prints medians over seeds, with the least and the most."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sspmap.apps import Optimizer, maximize, plan
from sspmap.apps.optimiser import EXPLORATION
from sspmap.apps.problems import PROBLEMS, Problem
from sspmap.apps.scene import SCENES

from . import gaussian_process
from .gaussian_process import Array


def camel(point: Array) -> float:
    x, y = point
    return -float((4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2)


def rosenbrock(x: Array) -> float:
    return -float(100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2)


def ackley(x: Array) -> float:
    return (
        20 * math.exp(-0.2 * math.sqrt(np.mean(x**2)))
        + math.exp(np.mean(np.cos(2 * np.pi * x)))
        - 20
        - math.e
    )


def styblinski_tang(x: Array) -> float:
    return -float((x**4 - 16 * x**2 + 5 * x).sum()) / 2


UNTUNED = {
    "six-hump camel": Problem(camel, [(-3, 3), (-2, 2)], 1.0316284535),
    "rosenbrock": Problem(rosenbrock, [(-2, 2), (-1, 3)], 0),
    "ackley, 3-D": Problem(ackley, [(-10, 20)] * 3, 0),
    "styblinski-tang, 4-D": Problem(styblinski_tang, [(-5, 5)] * 4, 4 * 39.1661657038),
}


def row(name: str, *columns: ArrayLike) -> None:
    spreads = ("{:.3g} ({:.3g} to {:.3g})".format(*np.quantile(np.array(c), [0.5, 0, 1])) for c in columns)
    print("|", " | ".join([name, *spreads]), "|", flush=True)


def random_best(f: Callable[[Array], float], bounds: ArrayLike, budget: int, seed: int) -> float:
    low, high = np.transpose(bounds)
    return max(map(f, np.random.default_rng([seed, 1]).uniform(low, high, (budget, len(low)))))


def regret(seeds: Sequence[int]) -> None:
    print("mean regret over 250: sspmap, the Gaussian process; best regret after 100: those, random search")
    for name, (f, bounds, top) in PROBLEMS.items():
        runs = [maximize(f, bounds, 250, seed=seed) for seed in seeds]
        ours = top - np.array([run.y for run in runs])
        peers = top - np.array(
            [
                gaussian_process.maximize(f, np.array(bounds), run.x[:10], 250, EXPLORATION, seed)
                for seed, run in zip(seeds, runs, strict=True)
            ]
        )
        chance = [top - random_best(f, bounds, 100, seed) for seed in seeds]
        row(name, ours.mean(1), peers.mean(1), ours[:, :100].min(1), peers[:, :100].min(1), chance)


def untuned(seeds: Sequence[int]) -> None:
    print("best regret after 100: sspmap, random search")
    for name, (f, bounds, top) in UNTUNED.items():
        ours = [top - maximize(f, bounds, 100, seed=seed).best_y for seed in seeds]
        row(name, ours, [top - random_best(f, bounds, 100, seed) for seed in seeds])


def pace(seeds: Sequence[int]) -> None:
    print("CPU milliseconds a sample on Branin-Hoo, for samples 11 to 100, 101 to 500 and 501 to 1,000")
    f, bounds, _ = PROBLEMS["branin"]
    clocks = np.zeros((len(seeds), 1000))
    for clock, seed in zip(clocks, seeds, strict=True):
        optimizer = Optimizer(bounds, seed=seed)
        for sample in range(len(clock)):
            x = optimizer.ask()
            optimizer.tell(x, f(x))
            clock[sample] = 1e3 * time.process_time()
    row("branin", *(part.mean(1) for part in np.split(np.diff(clocks), [9, 99, 499], axis=1)[1:]))


def targets(seeds: Sequence[int]) -> None:
    print("Branin-Hoo after 60: best regret, and the chip's milliseconds and millijoules for each search")
    f, bounds, top = PROBLEMS["branin"]
    for target in ("loihi2", "loihi", "spinnaker"):
        runs = [maximize(f, bounds, 60, target, seed) for seed in seeds]
        spent = 1e3 / 50 * np.array([(run.cost.chip_seconds, run.cost.energy_joules) for run in runs])
        size = f"{target} | {runs[0].cost.neurons} | {runs[0].cost.cores}"
        row(size, [top - run.best_y for run in runs], *spent.T)


def planning(seeds: Sequence[int]) -> None:
    print("after 300: sspmap's score and clearance, random search's score, and the evaluations to reach that")
    for name, scene in SCENES.items():
        plans = [plan(scene, 300, seed=seed) for seed in seeds]
        score = lambda x, scene=scene: scene.score(scene.paths(x))  # noqa: E731
        chance = [random_best(score, scene.bounds(), 300, seed) for seed in seeds]
        # 301 stands for never.
        reached = [
            np.append(p.trials.y >= best, True).argmax() + 1 for p, best in zip(plans, chance, strict=True)
        ]
        row(
            name,
            [scene.score(p.paths) for p in plans],
            [scene.clearance(p.paths) for p in plans],
            chance,
            reached,
        )
        print(plans[0].trials.cost)


def main() -> None:
    sections = {section.__name__: section for section in (regret, untuned, pace, targets, planning)}
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark.apps")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(sections)} (all)")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    if set(options.sections) - set(sections) or options.seeds < 1:
        parser.error(f"give at least one seed, and sections among {', '.join(sections)}")
    for name in options.sections or sections:
        sections[name](range(options.seeds))


if __name__ == "__main__":
    main()
