"""Python against the command: the same arrays, files and messages."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
import sspmap as sm

pytestmark = pytest.mark.filterwarnings("ignore::sspmap.RunWarning")
TIMES = ("compile_seconds", "emulate_seconds")


def read_csv(path):
    return pd.read_csv(path)


def timeless(summary):
    return {key: value for key, value in summary.items() if key not in TIMES}


@pytest.fixture
def here(desk, monkeypatch):
    monkeypatch.chdir(desk.folder)
    return desk


def test_arrays_and_summary_equal_the_commands(here, any_target):
    rows = ["--data", "data.csv", "--query", "queries.csv"]
    here.sspmap("run", "conditional.json", "--target", any_target, *rows, "-o", "out")
    result = sm.compile("conditional.json", target=any_target).run("data.csv", "queries.csv", out="mine")
    assert result["p"].shape == (3, 41)
    pd.testing.assert_frame_equal(result.frame("p"), read_csv("out/p.csv"), check_exact=True)
    assert timeless(result.summary) == timeless(here.json("out/summary.json"))
    assert here.files("mine")["p.csv"] == here.files("out")["p.csv"]


def test_a_saved_program_is_the_commands_folder(here):
    here.sspmap("compile", "density.json", "-o", "theirs")
    program = sm.compile("density.json")
    program.save("mine")
    assert here.files("mine") == here.files("theirs")
    assert np.array_equal(sm.load("theirs").run("data.csv")["p"], program.run("data.csv")["p"])


@pytest.mark.parametrize("format", ["lava", "nir"])
def test_an_export_is_the_commands(here, format):
    here.write_table("few.csv", ["x"], [(3,), (7,)])
    here.sspmap("export", "density.json", "--format", format, "--data", "few.csv", "-o", "theirs")
    sm.compile("density.json").export(format, "mine", {"x": [3, 7]})
    assert here.files("mine") == here.files("theirs")


FORMS = {
    "dict": lambda frame: frame.to_dict("list"),
    "frame": lambda frame: frame.assign(note="word", day=pd.Timestamp("2020-01-01"))[
        ["day", "y", "note", "x"]
    ],
    "indexed frame": lambda frame: frame.set_index("x"),
    "unnamed frame": lambda frame: pd.DataFrame(frame.to_numpy()),
    "nullable frame": lambda frame: frame.astype("Float64"),
    "object frame": lambda frame: frame.astype("Float64").astype(object),
    "array": lambda frame: np.ascontiguousarray(frame.to_numpy()),
    "strided big-endian array": lambda frame: frame.to_numpy().astype(">f8").repeat(2, axis=0)[::2],
    "masked array": lambda frame: np.ma.masked_equal(frame.fillna(2.0).to_numpy(), 2.0),
    "structured array": lambda frame: frame.to_records(),
    "lists": lambda frame: [[None if np.isnan(x) else x, y] for x, y in frame.to_numpy().tolist()],
    "records": lambda frame: frame.to_dict("records"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_rows_gives_the_files_result(here, form):
    here.write_table("gaps.csv", ["x", "y"], [*here.points, ("NA", 1.0)])
    program = sm.compile("conditional.json", level="exact")
    expected = program.run("gaps.csv", "queries.csv")["p"]
    with pytest.warns(sm.RunWarning, match="silenced an input in 1 of 41 rows"):
        result = program.run(FORMS[form](read_csv("gaps.csv")), {"y": [-1, 0.5, 1]})
    assert np.array_equal(result["p"], expected)


def test_one_row_may_be_cells_or_a_row_of_a_frame(here):
    program = sm.compile("bind.json", level="exact")
    expected = program.run(query="queries.csv")["ab"][:1]
    for row in ({"x": 1, "y": -1.0}, {"x": "1", "y": np.float32(-1)}, read_csv("queries.csv").iloc[0]):
        assert np.array_equal(program.run(query=row)["ab"], expected)


def test_symbols_come_back_by_name_as_in_the_file(here):
    kind, x = sm.Space("kind"), sm.Space("x", (0, 10), 1)
    asked = sm.memory(kind.input() * x.input()) * ~x.query()
    sm.Model({"p": sm.density(asked), "best": sm.decode(asked), "draws": sm.sample(asked, count=5)}).save(
        "m.json"
    )
    data = pd.DataFrame({"kind": pd.Categorical(["cat", "dog", None]), "x": [1, 3, 2]})
    data.to_csv("pets.csv")
    here.write_table("ask.csv", ["x"], [(1,), (3,), (10,)])
    here.sspmap("run", "m.json", "--level", "exact", "--data", "pets.csv", "--query", "ask.csv", "-o", "out")
    result = sm.compile("m.json", data, level="exact").run(data, [1, 3, 10])
    assert list(result.frame("best")["kind"][:2]) == ["cat", "dog"]
    assert np.isnan(result["p"][2]).all()
    for name in result:
        pd.testing.assert_frame_equal(result.frame(name), read_csv(f"out/{name}.csv"), check_exact=True)


def test_errors_carry_the_commands_messages(here):
    (here / "bad.json").write_text((here / "density.json").read_text().replace('"memory"', '"memroy"'))
    here.write_table("far.csv", ["x"], [(3,), (99,)])
    for model, data in [("bad.json", "data.csv"), ("density.json", "far.csv"), ("absent.json", "data.csv")]:
        with pytest.raises(sm.UserError) as raised:
            sm.compile(model).run(data)
        assert str(raised.value) == here.refusal("run", model, "--data", data).strip()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"x": [1, 99]}, "outside the range"),
        ({"x": [1, np.inf]}, "inf"),
        ({"x": [1 + 2j]}, "2j"),
        ({"x": np.array([5], dtype="m8[ns]")}, "nanoseconds"),
        ({"z": [1]}, 'no column "x"'),
        ({"x": [1, 2], "y": [1]}, "same length"),
        ([[1], [1, 2]], "differ in length"),
        (np.ones((2, 2, 2)), "3 axes"),
        (np.ones((2, 3)), "3 unnamed columns"),
        (np.ones(61), "capacity"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "same name"),
    ],
)
def test_bad_rows_are_refused(here, rows, message):
    with pytest.raises(sm.UserError, match=message):
        sm.compile("density.json", level="exact").run(rows)


def test_a_warning_points_at_the_callers_line(here):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sm.compile("density.json", level="exact").run([1, None])
    assert [warning.filename for warning in caught] == [__file__]


def test_progress_ends_at_the_total_and_can_cancel(here):
    program = sm.compile("density.json", level="exact")
    seen = []
    program.run("data.csv", progress=lambda done, total: seen.append((done, total)))
    assert seen[-1] == (40, 40)
    with pytest.raises(ZeroDivisionError):
        program.run("data.csv", out="out", progress=lambda done, total: 1 / 0)
    assert not (here / "out").exists()


def test_the_notebook_shows_the_report_with_names_as_text(here):
    model = json.loads((here / "density.json").read_text().replace('"p"', '"</iframe><b>"'))
    result = sm.compile(model).run("data.csv", report=True, out="out")
    assert result.report().html == (here / "out/report.html").read_text()
    shown = result._repr_html_()
    assert shown.startswith("<iframe") and shown.count("<") == 2 and "spike raster" in shown
