"""SLAM against the true paths and landmarks that its recordings were made from."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from sspmap import RunWarning, UserError
from sspmap.apps.__main__ import main
from sspmap.apps.slam import Slam, looping_path, simulate

CORNERS = {"A": (0, 0), "B": (10, 0), "C": (10, 10), "D": (0, 10)}


def square(slip=0.0, laps=1, names="ABCD"):
    """Laps of a square at one unit a second, with a landmark seen from near each corner.

    After the first lap the odometry slips sideways by `slip`, along the first side.
    """
    velocity = np.tile(np.repeat([(1.0, 0), (0, 1), (-1, 0), (0, -1)], 10, axis=0), (laps, 1))
    path = np.cumsum([(0, 0), *velocity], axis=0)
    velocity[43:47, 1] += slip / 4
    sightings = [
        {"t": t, "landmark": name, "dx": x - at[0], "dy": y - at[1]}
        for t, at in enumerate(path)
        for name, (x, y) in zip(names, CORNERS.values(), strict=True)
        if np.hypot(x - at[0], y - at[1]) < 2.5
    ]
    return {"t": np.arange(len(velocity)), "vx": velocity[:, 0], "vy": velocity[:, 1]}, sightings


def write(file, rows):
    with open(file, "w", newline="", encoding="utf-8") as stream:
        table = csv.DictWriter(stream, rows[0], delimiter=";")
        table.writeheader()
        table.writerows(rows)


def write_square(folder, **options):
    odometry, sightings = square(**options)
    rows = zip(*odometry.values(), strict=True)
    write(folder / "o.csv", [dict(zip(odometry, row, strict=True)) for row in rows])
    write(folder / "s.csv", sightings)
    return ["slam", str(folder / "o.csv"), str(folder / "s.csv"), "--level", "exact"]


def test_the_chip_corrects_drift_and_answers_from_its_map(any_target):
    trial = simulate(*looping_path(10), landmarks=20, drift=0.1, seed=1)
    slam = Slam(trial.odometry, trial.sightings, start=trial.path[0], target=any_target, threads=1)
    assert trial.error(slam.recording.t, slam.recording.reckoned) == pytest.approx(0.1, abs=0.002)
    assert trial.error(slam.t, slam.path) < 0.05
    assert trial.recalled(slam.places(), slam.length_scale) == len(slam.landmarks) > 5
    assert slam.landmarks[0] in slam.what_is_at(trial.landmarks[slam.landmarks[0]])
    assert slam.usage.overflows == 0


@pytest.mark.filterwarnings("ignore:.*no support")
def test_a_loop_closes_by_the_learned_synapses():
    slam = Slam(*square(slip=1.2, laps=2), length_scale=1.5, target="loihi2", threads=1)
    assert slam.recording.reckoned[-1] == pytest.approx([0, 1.2])
    assert slam.path[-1] == pytest.approx([0, 0], abs=0.2)
    assert slam.where_is("c") == pytest.approx([10, 10], abs=0.2)
    slam.simulator.set_weights("map", [0 * matrix for matrix in slam.simulator.weights("map")])
    assert np.isnan(slam.where_is("C")).all()


def test_a_point_far_from_every_landmark_holds_nothing():
    slam = Slam(*square(), level="exact")
    assert slam.what_is_at((10.5, 0)) == pytest.approx({"B": np.exp(-0.125)}, abs=0.02)
    assert [x for x in range(-40, 40, 2) if slam.what_is_at((x + 0.1, 0))] == [0, 10]


def test_units_origin_and_clock_do_not_matter():
    odometry, sightings = square()
    odometry = {"t": 1.7e9 + 60 * odometry["t"], "vx": 5 * odometry["vx"], "vy": 5 * odometry["vy"]}
    sightings = [
        row | {"t": 1.7e9 + 60 * row["t"], "dx": 300 * row["dx"], "dy": 300 * row["dy"]} for row in sightings
    ]
    slam = Slam(odometry, sightings[::-1], start=(5e5, -4e6), level="exact")
    assert slam.where_is("C") == pytest.approx([5e5 + 3000, -4e6 + 3000], abs=30)


def test_a_loop_that_cannot_close_is_flagged():
    with pytest.warns(RunWarning, match="a loop did not close"):
        Slam(*square(slip=5, laps=2), length_scale=1, level="exact")


@pytest.mark.parametrize(("side", "message"), [(6, "more than the arena"), (101, "longer than 100 length")])
def test_an_arena_that_is_too_small_or_large_is_refused(side, message):
    with pytest.raises(UserError, match=message):
        Slam(*square(), size=(side, side), length_scale=1, level="exact")


@pytest.mark.parametrize(
    ("column", "cell", "message"), [("t", 2, "does not rise in row 4"), ("vx", np.nan, "cells are missing")]
)
def test_faulty_odometry_is_refused(column, cell, message):
    odometry, sightings = square()
    odometry[column][3] = cell
    with pytest.raises(UserError, match=message):
        Slam(odometry, sightings, level="exact")


def test_a_sighting_by_another_clock_is_refused():
    odometry, sightings = square()
    with pytest.raises(UserError, match="outside the odometry's time"):
        Slam(odometry, [*sightings, sightings[0] | {"t": 99}], level="exact")


def test_the_command_answers_and_writes_names_as_text(tmp_path, capsys):
    command = write_square(tmp_path, names=["=1+1", "</text><b>", "well", "7"])
    assert main([*command, "--where", "well", "--at", "0", "10", "-o", str(tmp_path / "out")]) == 0
    where, what = capsys.readouterr().out.splitlines()[-2:]
    assert [float(word) for word in where.split()[-2:]] == pytest.approx([10, 10], abs=0.1)
    assert what.startswith("at 0 10: 7 (")
    assert "\n'=1+1," in (tmp_path / "out/slam_map.csv").read_text()
    assert "</text><b>" in ElementTree.parse(tmp_path / "out/slam.svg").getroot().itertext()
    path = np.loadtxt(tmp_path / "out/slam_path.csv", delimiter=",", skiprows=1)
    assert path[-1] == pytest.approx([40, 0, 0], abs=0.1)


def test_the_command_refuses_an_unknown_landmark(tmp_path, capsys):
    assert main([*write_square(tmp_path), "--where", "moon", "-o", str(tmp_path / "out")]) == 2
    assert "moon" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
