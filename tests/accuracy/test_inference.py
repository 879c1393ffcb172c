"""Symbols, marginals, information, sampling, forgetting and learning, against direct estimates."""

import numpy as np
import pytest

from tests.support import models
from tests.support.examples import ROOT
from tests.support.models import TARGETS, kernel, l1, mixture, run_model, shares

pytestmark = pytest.mark.parametrize("target", TARGETS)
GRID = np.linspace(0, 1, 128)
SCALES = (0.08, 0.08)


def entropy(density, cell):
    p = density[density > 0] / density.sum()
    return -(p * np.log(p / cell)).sum()


def ks_distance(draws, density):
    cumulative = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    expected = np.interp(np.sort(draws), GRID, cumulative / cumulative[-1])
    ranks = np.arange(len(draws)) / len(draws)
    return max((expected - ranks).max(), (ranks + 1 / len(draws) - expected).max())


def test_penguin_species_follow_the_kernel_classifier(tmp_path, target):
    file = ROOT / "examples/data/penguins.csv"
    birds = np.genfromtxt(file, delimiter=",", names=True, dtype=None, encoding="utf-8", missing_values="NA")
    birds = birds[np.isfinite(birds["bill_length_mm"])]
    length, depth = birds["bill_length_mm"][::17], birds["bill_depth_mm"][::17]
    query = {"bill_length_mm": length, "bill_depth_mm": depth}
    result = run_model(tmp_path, ROOT / "examples/penguins_species.json", file, query, target)
    near = kernel(length, birds["bill_length_mm"], 2.5) * kernel(depth, birds["bill_depth_mm"], 1)
    expected = np.stack(
        [near[:, birds["species"] == name].sum(axis=1) for name in ("Adelie", "Chinstrap", "Gentoo")], 1
    )
    assert l1(result.densities("p"), expected).mean() < 0.08


def test_marginals_boxes_and_expectations(tmp_path, target):
    x, y = mixture(11, 100)
    nodes = {
        "of_x": {"op": "marginal", "of": "joint", "keep": "x"},
        "p": {"op": "density", "of": "of_x", "over": "x", "points": 128},
        "box": {"op": "probability", "of": "joint", "box": {"x": [0, 0.5], "y": [0.4, 1]}},
        "mean": {"op": "expectation", "of": "joint", "over": ["x", "y"], "expr": ["x0 * x1"]},
    }
    result = run_model(
        tmp_path, models.joint_model(nodes, ["p", "box", "mean"], SCALES), {"x": x, "y": y}, target=target
    )
    joint = kernel(GRID, x, SCALES[0]) @ kernel(GRID, y, SCALES[1]).T
    joint /= joint.sum()
    assert l1(result.densities("p")[0], joint.sum(axis=1)) < 0.03
    assert result.columns("box")[0, 0] == pytest.approx(joint[GRID <= 0.5][:, GRID >= 0.4].sum(), abs=0.025)
    assert result.columns("mean")[0, 0] == pytest.approx(GRID @ joint @ GRID, abs=0.015)


def test_entropy_and_mutual_information(tmp_path, target):
    x, y = mixture(12, 100)
    nodes = {
        "p": {"op": "density", "of": "joint", "over": ["x", "y"], "points": 128},
        "px": {"op": "density", "of": "joint", "over": "x", "points": 128},
        "h": {"op": "entropy", "of": "p"},
        "hx": {"op": "entropy", "of": "px"},
        "i": {"op": "mutual_information", "of": "p"},
    }
    result = run_model(
        tmp_path, models.joint_model(nodes, ["h", "hx", "i"], SCALES), {"x": x, "y": y}, target=target
    )
    joint = kernel(GRID, x, SCALES[0]) @ kernel(GRID, y, SCALES[1]).T
    h, hx, hy = (
        entropy(joint, GRID[1] ** 2),
        entropy(joint.sum(axis=1), GRID[1]),
        entropy(joint.sum(axis=0), GRID[1]),
    )
    found = [result.columns(name)[0, 0] for name in ("h", "hx", "i")]
    assert found == pytest.approx([h, hx, hx + hy - h], abs=0.05)


@pytest.mark.parametrize(("centre", "spread"), [(0.5, 0.4), (0.5, 0), (0.08, 0.1)])
def test_entropy_under_a_sinc_kernel_takes_glads_correction(tmp_path, target, centre, spread):
    model = models.density_model(length_scale=0.08)
    model["spaces"]["x"]["kernel"] = "sinc"
    model["nodes"]["h"] = {"op": "entropy", "of": "p"}
    model["outputs"] = ["h"]
    x = centre + spread * (mixture(13, 60)[0] - 0.5)
    field = np.sinc(np.subtract.outer(GRID, x) / 0.08).sum(axis=1)
    mass = len(x) * 0.08 / GRID[1]
    offset = max(((np.cumsum(np.sort(field)[::-1]) - mass) / np.arange(1, 129)).max(), 0)
    found = run_model(tmp_path, model, {"x": x}, target=target).columns("h")[0, 0]
    assert found == pytest.approx(entropy(np.maximum(field - offset, 0), GRID[1]), abs=0.05)


def test_draws_from_a_joint_and_a_conditional(tmp_path, target):
    x, y = mixture(14, 100)
    nodes = {
        "both": {"op": "sample", "of": "joint", "over": ["x", "y"], "count": 1000},
        "one": {"op": "sample", "of": "slice", "over": "x", "count": 1000},
    }
    given = np.quantile(y, [0.4])
    model = models.joint_model(nodes, ["both", "one"], SCALES)
    result = run_model(tmp_path, model, {"x": x, "y": y}, {"y": given}, target)
    joint = kernel(GRID, x, SCALES[0]) @ kernel(GRID, y, SCALES[1]).T
    both = result.columns("both")
    for draws, density in [
        (both[:, 0], joint.sum(axis=1)),
        (both[:, 1], joint.sum(axis=0)),
        (result.columns("one")[:, 0], models.conditional_estimate(x, y, given, SCALES)[0]),
    ]:
        assert len(draws) == 1000
        assert ks_distance(draws, density) < 0.07
        assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.2


def test_draws_of_symbols_do_not_take_turns(tmp_path, target):
    model = {
        "spaces": {"side": {"symbols": ["heads", "tails"]}},
        "nodes": {
            "toss": {"op": "input", "space": "side", "column": "side"},
            "seen": {"op": "memory", "of": "toss"},
            "draws": {"op": "sample", "of": "seen", "over": "side", "count": 1000},
        },
        "outputs": ["draws"],
    }
    result = run_model(tmp_path, model, {"side": ["heads"] * 24 + ["tails"] * 16}, target=target)
    heads = result.table("draws")["side"] == "heads"
    assert heads.mean() == pytest.approx(0.6, abs=0.04)
    assert abs(np.corrcoef(heads[1:], heads[:-1])[0, 1]) < 0.2


def test_a_decode_on_the_chip_feeds_other_nodes(tmp_path, target):
    model = models.density_model(length_scale=0.08)
    model["nodes"] |= {
        "peak": {"op": "decode", "of": "seen", "over": "x"},
        "probe": {"op": "input", "space": "x", "column": "x", "from": "query"},
        "match": {"op": "similarity", "of": ["peak", "probe"]},
        "twice": {"op": "function", "of": "peak", "expr": ["2 * x0"]},
    }
    model["outputs"] = ["peak", "match", "twice"]
    x = np.concatenate([np.linspace(0.55, 0.75, 35), np.linspace(0.1, 0.3, 25)])
    probes = np.array([0.65, 0.7, 0.2])
    result = run_model(tmp_path, model, {"x": x}, {"x": probes}, target)
    assert result.columns("peak")[:, 0] == pytest.approx(0.65, abs=0.005)
    assert result.columns("match")[:, 0] == pytest.approx(kernel(probes, 0.65, 0.08), abs=0.12)
    assert result.columns("twice")[:, 0] == pytest.approx(1.3, abs=0.06)


def test_a_forgetting_memory_follows_a_moving_stream(tmp_path, target):
    model = models.density_model(length_scale=0.08)
    model["nodes"]["seen"]["forget"] = 0.03
    x = np.linspace(0.25, 0.75, 300) + np.random.default_rng(15).uniform(-0.2, 0.2, 300)
    found = run_model(tmp_path, model, {"x": x}, target=target, flags=["--every", "100"]).densities("p")
    expected = [kernel(GRID, x[:rows], 0.08) @ 0.97 ** np.arange(rows)[::-1] for rows in (100, 200, 300)]
    assert l1(found, np.array(expected)).max() < 0.05


def test_a_memory_of_a_memory_sees_each_row_after_it_is_added(tmp_path, target):
    model = models.density_model(length_scale=0.1)
    model["nodes"] |= {"first": model["nodes"]["seen"], "seen": {"op": "memory", "of": "first"}}
    x = np.array([0.2, 0.8, 0.5, 0.3, 0.9, 0.7])
    found = run_model(tmp_path, model, {"x": x}, target=target).densities("p")[0]
    assert l1(found, shares(kernel(GRID, x, 0.1) @ np.arange(6, 0, -1))) < 0.04


def association_model(count):
    place = {"range": [0, 1], "length_scale": 0.12}
    return {
        "spaces": {"name": {"symbols": [f"s{index}" for index in range(count)]}, "x": place, "y": place},
        "nodes": {
            "key": {"op": "input", "space": "name", "column": "name"},
            "place": {"op": "input", "space": ["x", "y"], "column": ["x", "y"]},
            "cue": {"op": "input", "space": "name", "column": "name", "from": "query"},
            "map": {"op": "associate", "of": ["key", "place", "cue"]},
            "where": {"op": "decode", "of": "map", "over": ["x", "y"]},
        },
        "outputs": ["where"],
    }


def test_twenty_places_are_learned_saved_and_reloaded(tmp_path, target):
    names = [f"s{index}" for index in range(20)]
    places = np.random.default_rng(16).uniform(0, 1, (20, 2))
    data = {"name": names, "x": places[:, 0], "y": places[:, 1]}
    weights = tmp_path / "weights"
    learned = run_model(
        tmp_path, association_model(20), data, {"name": names}, target, ["--save-weights", weights]
    )
    reloaded = run_model(
        tmp_path, association_model(20), None, {"name": names}, target, ["--load-weights", weights]
    )
    for result in (learned, reloaded):
        assert np.linalg.norm(result.columns("where") - places, axis=1).max() < 0.02
