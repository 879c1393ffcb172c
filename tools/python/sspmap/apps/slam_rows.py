"""Reads a recording, and cuts it into the rows that the chip takes."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import Model, Rows, RunWarning, Space, compile, decode, value
from .._common import Array, refusal

# A sighting goes on correcting for this many legs, so that rare sightings close the whole gap too.
LEGS_PER_SIGHTING = 6


class Table(NamedTuple):
    where: str
    numbers: Array
    symbols: NDArray[np.int64]
    names: tuple[str, ...]


def read_table(rows: Rows, role: str, columns: Sequence[str], symbol_column: str | None = None) -> Table:
    """Passes rows through a model that only copies them, so that they are read as any other table is."""
    outputs = {"numbers": value(columns)}
    if symbol_column:
        outputs["symbols"] = decode(Space(symbol_column, symbols=[]).input())
    program = compile(Model(outputs), rows, level="exact")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RunWarning)
        result = program.run(rows, every=1, threads=1)
    where = str(rows) if isinstance(rows, str | PathLike) else f"<{role}>"
    if silenced := result.summary["silenced_rows"]:
        raise refusal(
            f"cells are missing in {silenced} of the rows", "fill them in, or delete those rows", where
        )
    if not symbol_column:
        return Table(where, result["numbers"], np.zeros(0, np.int64), ())
    names = tuple(program.spaces[symbol_column].symbols or ())
    return Table(where, result["numbers"], result["symbols"][:, 0].astype(np.int64), names)


def read_signal(rows: Rows, role: str, columns: Sequence[str]) -> tuple[Array, Array]:
    """The rising stamps in the column t, and the other columns."""
    table = read_table(rows, role, ["t", *columns])
    t = table.numbers[:, 0]
    if len(t) < 2:
        raise refusal(f"the {role} has fewer than two rows", "give a longer recording", table.where)
    if (stalls := np.flatnonzero(np.diff(t) <= 0)).size:
        problem = f"t does not rise in row {stalls[0] + 2}"
        raise refusal(problem, "sort the rows by t, with one row for each stamp", table.where)
    return t, table.numbers[:, 1:]


def interpolate(at: Array, knots: Array, points: Array) -> Array:
    return np.stack([np.interp(at, knots, axis) for axis in points.T], axis=-1)


@dataclass(frozen=True, eq=False)
class Recording:
    """A path and its sightings, placed by dead reckoning alone."""

    t: Array
    reckoned: Array
    names: tuple[str, ...]
    sighting_t: Array
    sighting_landmark: NDArray[np.int64]
    sighting_offset: Array

    @classmethod
    def read(cls, odometry: Rows, sightings: Rows, start: Array) -> Recording:
        stamps, velocity = read_signal(odometry, "odometry", ["vx", "vy"])
        t = np.append(stamps, stamps[-1] + (stamps[-1] - stamps[-2]))
        reckoned = np.cumsum([start, *(velocity * np.diff(t)[:, None])], axis=0)
        seen = read_table(sightings, "sightings", ["t", "dx", "dy"], "landmark")
        times = seen.numbers[:, 0]
        slack = 0.01 * (t[-1] - t[-2])
        if (outside := np.flatnonzero((times < t[0] - slack) | (times > t[-1] + slack))).size:
            problem = f"row {outside[0] + 1} is outside the odometry's time, {t[0]:.15g} to {t[-1]:.15g}"
            raise refusal(problem, "stamp both tables by one clock, or delete the row", seen.where)
        order = np.argsort(times, kind="stable")
        return cls(t, reckoned, seen.names, times[order], seen.symbols[order], seen.numbers[order, 1:])

    def reckoned_at(self, t: Array) -> Array:
        return interpolate(t, self.t, self.reckoned)

    def sighting_places(self) -> Array:
        return self.reckoned_at(self.sighting_t) + self.sighting_offset

    def travelled(self) -> Array:
        return np.append(0, np.cumsum(np.linalg.norm(np.diff(self.reckoned, axis=0), axis=1)))


class Sighting(NamedTuple):
    landmark: str
    offset: Array


class Leg(NamedTuple):
    """A short piece of the path."""

    end_t: float
    move: Array
    known: Sighting | None
    """A landmark that is on the map already, as seen from the leg's middle."""
    new: list[Sighting]
    """Those met for the first time, as seen from its end."""


def cut_into_legs(recording: Recording, longest: float) -> list[Leg]:
    """Legs of equal length bound the chip's speed, whatever the recording's units, rate and pauses."""
    travelled = recording.travelled()
    count = max(int(np.ceil(travelled[-1] / longest)), 1)
    marks = np.linspace(0, travelled[-1], count + 1)
    times = np.interp(marks, travelled, recording.t)
    ends = interpolate(marks, travelled, recording.reckoned)
    firsts = [0, *np.searchsorted(recording.sighting_t, times[1:-1], "right"), len(recording.sighting_t)]
    places = recording.sighting_places()

    legs = []
    rank: dict[int, int] = {}
    guide, guide_place, guide_age = "", ends[0], LEGS_PER_SIGHTING
    for leg in range(count):
        rows = slice(firsts[leg], firsts[leg + 1])
        landmarks = recording.sighting_landmark[rows]
        seen = {
            index: places[rows][landmarks == index].mean(axis=0) for index in np.unique(landmarks).tolist()
        }
        if mapped := [index for index in seen if index in rank]:
            # The landmark that was mapped first has the least drift in its place.
            oldest = min(mapped, key=rank.__getitem__)
            guide, guide_place, guide_age = recording.names[oldest], seen[oldest], 0
        middle = (ends[leg] + ends[leg + 1]) / 2
        known = Sighting(guide, guide_place - middle) if guide_age < LEGS_PER_SIGHTING else None
        guide_age += 1
        fresh = [index for index in seen if index not in rank]
        rank |= dict.fromkeys(fresh, leg)
        new = [Sighting(recording.names[index], seen[index] - ends[leg + 1]) for index in fresh]
        legs.append(Leg(float(times[leg + 1]), ends[leg + 1] - ends[leg], known, new))
    return legs
