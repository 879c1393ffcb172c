"""What `sspmap run` writes and says."""

import math
import os

import pytest

TOTALS = (
    "dimensions neurons synapses cores chips steps spikes synaptic_events chip_seconds energy_joules "
    "compile_seconds emulate_seconds"
)


def readings(table):
    """The last column of each reading."""
    grouped = {}
    for row in table[1:]:
        grouped.setdefault(int(row[0]), []).append(float(row[-1]) if row[-1] else None)
    return list(grouped.values())


def l1(first, second):
    return sum(abs(a / sum(first) - b / sum(second)) for a, b in zip(first, second, strict=True))


def kernel_estimate(points):
    return [sum(math.exp(-(((step / 4 - x) / 0.8) ** 2) / 2) for x, _ in points) for step in range(41)]


@pytest.mark.parametrize("level", ["exact", "rate", "chip"])
def test_a_density_has_a_row_for_each_grid_point(desk, level):
    desk.sspmap("run", "density.json", "--data", "data.csv", "--level", level, "-o", "out")
    table = desk.table("out/p.csv")
    assert table[0] == ["reading", "x", "density"]
    assert [(row[0], float(row[1])) for row in table[1:]] == [("0", step / 4) for step in range(41)]
    assert l1(readings(table)[0], kernel_estimate(desk.points)) < 0.06
    assert desk.json("out/summary.json")["level"] == level


def test_the_summary_counts_the_run_and_its_error_matches_the_files(desk, any_target):
    job = ["run", "bind.json", "--query", "queries.csv", "--target", any_target]
    desk.sspmap(*job, "-o", "chip")
    desk.sspmap(*job, "--level", "exact", "-o", "exact")
    chip, exact = (desk.table(f"{name}/ab.csv") for name in ("chip", "exact"))
    assert chip[0] == ["reading"] + [f"v{index}" for index in range(32)]
    vectors = [[[float(cell) for cell in row[1:]] for row in table[1:]] for table in (chip, exact)]
    errors = [math.dist(got, want) / math.hypot(*want) for got, want in zip(*vectors, strict=True)]

    summary = desk.json("chip/summary.json")
    assert len(errors) == summary["query_rows"] == 3
    assert summary["errors"] == {"ab": pytest.approx(sum(errors) / 3)}
    assert (summary["target"], summary["overflows"], summary["overruns"]) == (any_target, 0, 0)
    assert [key for key in TOTALS.split() if not summary[key] > 0] == []
    for key in ("neurons", "spikes", "synaptic_events"):
        assert sum(node[key] for node in summary["nodes"].values()) == summary[key]
    assert summary["per_query"]["energy_joules"] == pytest.approx(summary["energy_joules"] / 3)
    assert summary["error_budget"]["ab"]["largest_node"] in summary["nodes"]
    assert summary["host"]["work"] and summary["host"]["messages_from_host"] > 0


def test_files_are_fed_in_the_order_given(desk):
    desk.write_table("first.csv", ["x", "y"], desk.points[0::2])
    desk.write_table("second.csv", ["x", "y"], desk.points[1::2])
    desk.write_table("once.csv", ["y"], [[0]])
    order = "--data first.csv --query once.csv --data second.csv --query once.csv"
    desk.sspmap("run", "conditional.json", *order.split(), "--level", "exact", "-o", "out")
    before, after = readings(desk.table("out/p.csv"))
    assert sum(before[24:]) / sum(before) < 0.03
    assert sum(after[24:]) / sum(after) > 0.3


def test_every_counts_rows_across_files(desk):
    desk.write_table("first.csv", ["x", "y"], desk.points[:13])
    desk.write_table("second.csv", ["x", "y"], desk.points[13:])
    job = "run density.json --data first.csv --data second.csv --every 9 --level exact -o out"
    desk.sspmap(*job.split())
    found = readings(desk.table("out/p.csv"))
    assert len(found) == 4
    for index, density in enumerate(found):
        assert l1(density, kernel_estimate(desk.points[: 9 * (index + 1)])) < 0.02


def test_a_timed_signal_is_read_at_the_end_of_each_interval(desk):
    nodes = {
        "u": {"op": "value", "column": "u", "range": [-1, 1]},
        "x": {"op": "dynamics", "of": "u", "state": [[-1, 1]], "expr": ["u0"], "start": [0]},
    }
    desk.write_json("sum.json", {"sspmap": 1, "nodes": nodes, "outputs": ["x"]})
    desk.write_table("signal.csv", ["t", "u"], [(step / 10, 0.8) for step in range(10)])
    desk.sspmap("run", "sum.json", "--data", "signal.csv", "--time", "t", "--every", 2, "-o", "out")
    table = desk.table("out/x.csv")
    assert table[0] == ["reading", "value"]
    assert [float(row[1]) for row in table[1:]] == pytest.approx([0.16, 0.32, 0.48, 0.64, 0.8], abs=0.05)


def test_silenced_rows_are_counted(desk):
    desk.write_table("gaps.csv", ["x", "y"], desk.points + [("NA", 0)] * 5)
    done = desk.sspmap("run", "density.json", "--data", "gaps.csv", "-o", "out")
    assert "gaps.csv: warning: an empty or NA cell silenced an input in 5 of 45 rows" in done.stderr
    assert desk.json("out/summary.json")["silenced_rows"] == 5


def test_a_query_without_support_is_left_empty_and_named(desk):
    desk.write_table("narrow.csv", ["x", "y"], [(3, -3.5)] * 40)
    desk.write_table("far.csv", ["y"], [[-3.5], [3]])
    done = desk.sspmap("run", "conditional.json", "--data", "narrow.csv", "--query", "far.csv", "-o", "out")
    near, far = readings(desk.table("out/p.csv"))
    assert None not in near and far == [None] * 41
    assert 'far.csv:3: warning: reading 1 of "p" has no support in the data' in done.stderr
    assert desk.json("out/summary.json")["outputs"]["p"]["unsupported_readings"] == [1]


def test_a_reading_past_its_tolerance_is_flagged(desk):
    desk.write_table("edge.csv", ["y"], [[step / 4] for step in range(17)])
    job = ["run", "conditional.json", "--data", "data.csv", "--query", "edge.csv", "-q"]
    done = desk.sspmap(*job, "-o", "chip")
    desk.sspmap(*job, "--level", "exact", "-o", "exact")
    outcome = desk.json("chip/summary.json")["outputs"]["p"]
    pairs = enumerate(
        zip(*(readings(desk.table(f"{name}/p.csv")) for name in ("chip", "exact")), strict=True)
    )
    poor = [
        n for n, (got, want) in pairs if None not in got + want and l1(got, want) > 1.1 * outcome["tolerance"]
    ]
    assert poor and set(poor) <= set(outcome["flagged_readings"]) and outcome["flagged"] < 17
    assert f'edge.csv:{poor[0] + 2}: warning: reading {poor[0]} of "p" has a measured error' in done.stderr
    assert done.stdout == ""


def test_a_default_tolerance_that_is_out_of_reach_is_named(desk):
    job = ["run", "bind.json", "--query", "queries.csv"]
    assert "out of reach" in desk.sspmap(*job, "--weight-bits", 2).stderr
    assert "out of reach" not in desk.sspmap(*job).stderr


def test_inputs_that_no_table_drives_are_named(desk):
    done = desk.sspmap("run", "bind.json", "--data", "queries.csv")
    assert "is silent throughout, since there are no --query rows" in done.stderr


def test_fitted_values_are_printed(desk):
    desk.write_json("bare.json", desk.json("density.json") | {"spaces": {"x": {}}})
    done = desk.sspmap("compile", "bare.json", "--data", "data.csv", "-o", "chip")
    assert "range" in done.stdout and "length_scale" in done.stdout


def test_without_a_folder_the_result_is_plotted_and_nothing_is_written(desk):
    before = desk.files()
    shown = desk.sspmap("run", "density.json", "--data", "-", stdin=(desk / "data.csv").read_text()).stdout
    assert desk.files() == before
    for part in ("p: density over x", "█", "exact", "error budget", "neurons", "chip cost"):
        assert part in shown
    assert "\x1b" not in shown and max(map(len, shown.splitlines())) <= 80


def test_a_plot_names_the_query_that_it_answers(desk):
    shown = desk.sspmap("run", "conditional.json", "--data", "data.csv", "--query", "queries.csv").stdout
    assert "reading 1, y = 0.5: error" in shown


def test_a_probe_reads_a_node_that_is_no_output(desk):
    desk.sspmap("run", "density.json", "--data", "data.csv", "--probe", "seen", "-o", "out")
    summary = desk.json("out/summary.json")
    assert len(desk.table("out/seen.csv")[1]) == 1 + summary["dimensions"]
    assert summary["errors"]["seen"] < 0.1


def test_memory_does_not_grow_with_the_readings(desk):
    def peak_kilobytes(rows):
        desk.write_table("many.csv", ["x", "y"], [(row % 10, 0) for row in range(rows)])
        child = desk.start("run", "bind.json", "--query", "many.csv", "--level", "exact", "-o", "out", "-q")
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        assert status == 0
        return usage.ru_maxrss

    few, many = peak_kilobytes(1000), peak_kilobytes(80_000)
    assert (desk / "out/ab.csv").stat().st_size > 45e6
    assert many - few < 10_000
