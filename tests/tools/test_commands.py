"""init, compare and the help."""

import json
import re

import pytest

from tests.support.models import TARGETS


def test_the_version_and_each_commands_help(desk):
    assert re.fullmatch(r"sspmap \d+\.\d+\.\d+\n", desk.sspmap("--version").stdout)
    for command in ("init", "run", "compile", "check", "export", "compare"):
        assert command in desk.sspmap("--help").stdout
        assert f"Examples:\n  sspmap {command} " in desk.sspmap(command, "--help").stdout


@pytest.fixture
def survey(desk):
    rows = [(n, "low" if y < 0 else "high", x, y, x + y) for n, (x, y) in enumerate(desk.points)]
    desk.write_table("survey.csv", ["id", "kind", "x", "y", "sum"], rows)
    return desk


@pytest.mark.parametrize(
    ("flags", "file", "header"),
    [
        ([], "p.csv", ["reading", "x", "y", "density"]),
        (["--columns", "Y"], "p.csv", ["reading", "y", "density"]),
        (["--columns", "kind,x,y"], "p_kind.csv", ["reading", "kind", "density"]),
    ],
)
def test_init_writes_a_model_that_runs(survey, flags, file, header):
    survey.sspmap("init", "survey.csv", *flags, "-o", "model.json")
    assert json.loads(survey.sspmap("init", "survey.csv", *flags).stdout) == survey.json("model.json")
    survey.sspmap("run", "model.json", "--data", "survey.csv", "-o", "out")
    assert survey.table(f"out/{file}")[0] == header
    assert max(survey.json("out/summary.json")["errors"].values()) < 0.15


def test_init_writes_a_classifier(survey):
    survey.sspmap("init", "survey.csv", "--columns", "kind", "--given", "x", "-o", "model.json")
    survey.write_table("ask.csv", ["x"], [[3], [7]])
    survey.sspmap("run", "model.json", "--data", "survey.csv", "--query", "ask.csv", "-o", "out")
    likely = [row[:2] for row in survey.table("out/p.csv")[1:] if float(row[2]) > 0.8]
    assert likely == [["0", "low"], ["1", "high"]]


def comparison(text):
    header, *rows = (re.split(r"\s{2,}", line.strip()) for line in text.split("\n\n")[0].splitlines())
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_compare_agrees_with_a_run_on_each_target(desk):
    table = comparison(desk.sspmap("compare", "bind.json", "--query", "queries.csv").stdout)
    assert list(table) == TARGETS
    for target, row in table.items():
        desk.sspmap("run", "bind.json", "--query", "queries.csv", "--target", target, "-o", "out")
        summary = desk.json("out/summary.json")
        assert float(row["error of ab"]) == pytest.approx(summary["errors"]["ab"], rel=0.05)
        assert (row["neurons"], row["cores"]) == (f"{summary['neurons']:,}", str(summary["cores"]))
        assert row["energy/query"].startswith("~") == summary["costs_estimated"]


def test_compare_makes_up_the_rows_that_it_is_not_given(desk):
    shown = desk.sspmap("compare", "conditional.json").stdout
    assert "60 seeded rows were made up" in shown and "8 seeded queries were made up" in shown
    assert all(0 < float(row["error of p"]) < 0.2 for row in comparison(shown).values())


def test_nef_replaces_graded_neurons_with_ensembles(desk):
    for name, flags in {"graded": [], "nef": ["--nef"]}.items():
        desk.sspmap("run", "bind.json", "--query", "queries.csv", "--target", "loihi2", *flags, "-o", name)
    assert desk.json("nef/summary.json")["neurons"] > 3 * desk.json("graded/summary.json")["neurons"]
