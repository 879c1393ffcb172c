"""Writes the synthetic tables that the examples read."""

import csv
import math
import random
from collections.abc import Iterable, Sequence
from pathlib import Path


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[float | str]]) -> None:
    with (Path(__file__).parent / name).open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(header)
        table.writerows([cell if isinstance(cell, str) else f"{cell:.4g}" for cell in row] for row in rows)


def figure_of_eight(seconds: float) -> tuple[float, float]:
    return 0.5 + 0.4 * math.sin(0.6 * seconds), 0.5 + 0.3 * math.sin(1.2 * seconds)


def velocity(seconds: float, interval: float) -> list[float]:
    ends = zip(figure_of_eight(seconds), figure_of_eight(seconds + interval), strict=True)
    return [(after - before) / interval for before, after in ends]


def main() -> None:
    noise = random.Random(0)
    write("sensor.csv", ["celsius"], ([15 + row / 30 + noise.gauss(0, 1)] for row in range(300)))
    write("walk.csv", ["t", "vx", "vy"], ([row / 10, *velocity(row / 10, 0.1)] for row in range(100)))
    write("clock.csv", ["t"], ([row / 50] for row in range(500)))


if __name__ == "__main__":
    main()
