"""report.html as a browser sees it, and users' names wherever they are written."""

import re
import subprocess
from html.parser import HTMLParser

import pytest

MARKUP = "</script><b>"
FORMULA = "=1+1"


class Page(HTMLParser):
    """The report after headless Chromium has parsed it."""

    def __init__(self, desk, name):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], []
        # Chromium has no sandbox as root, and every host name is made to fail.
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += [
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--no-proxy-server",
            f"--user-data-dir={desk / 'browser'}",
        ]
        command = ["chromium", *flags, "--dump-dom", (desk / name).as_uri()]
        self.feed(subprocess.run(command, capture_output=True, text=True, check=True, timeout=600).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text.append(data.strip())


@pytest.fixture
def odd_names(desk):
    nodes = {
        "in\x1b[2J": {"op": "input", "space": [FORMULA, MARKUP], "column": [FORMULA, MARKUP]},
        MARKUP: {"op": "memory", "of": "in\x1b[2J"},
        "../x": {"op": "density", "of": MARKUP, "over": FORMULA},
        FORMULA: {"op": "density", "of": MARKUP, "over": MARKUP},
        "\x1b[31m": {"op": "decode", "of": MARKUP, "over": FORMULA},
    }
    symbols = ["@SUM(A1)", 'a,"b"', "-1", "<img src=x>"]
    spaces = {FORMULA: {"symbols": symbols}, MARKUP: {"range": [0, 10], "length_scale": 1}}
    outputs = ["../x", FORMULA, "\x1b[31m"]
    desk.write_json("odd.json", {"sspmap": 1, "spaces": spaces, "nodes": nodes, "outputs": outputs})
    desk.write_table("odd.csv", [FORMULA, MARKUP], [(symbol, 4) for symbol in symbols + symbols[:1] * 3])
    return desk


def test_names_stay_text_in_tables_and_file_names(odd_names):
    odd_names.sspmap("run", "odd.json", "--data", "odd.csv", "-o", "deep/out")
    written = {name for name in odd_names.files("deep") if name.endswith(".csv")}
    assert written == {"out/%2E.%2Fx.csv", "out/=1+1.csv", "out/%1B[31m.csv"}
    assert odd_names.json("deep/out/summary.json")["outputs"]["../x"]["file"] == "%2E.%2Fx.csv"
    column = [row[1] for row in odd_names.table("deep/out/%2E.%2Fx.csv")]
    assert column == ["'=1+1", "'@SUM(A1)", 'a,"b"', "-1", "<img src=x>"]
    assert odd_names.table("deep/out/=1+1.csv")[0] == ["reading", MARKUP, "density"]
    assert odd_names.table("deep/out/%1B[31m.csv")[1] == ["0", "'@SUM(A1)"]


def test_names_stay_text_in_the_terminal(odd_names):
    done = odd_names.sspmap("run", "odd.json", "--data", "odd.csv")
    assert "\x1b" not in done.stdout + done.stderr and "\\x1b[31m" in done.stdout


def test_the_report_has_every_part_loads_nothing_and_keeps_names_as_text(odd_names):
    odd_names.sspmap("run", "odd.json", "--data", "odd.csv", "-o", "out", "--report")
    page = Page(odd_names, "out/report.html")
    headings = {
        "Outputs",
        "Error budget",
        "Operator graph",
        "Floor plan",
        "Time and energy by node",
        "Spikes",
    }
    assert headings | {MARKUP, FORMULA, "../x"} <= set(page.text)
    assert page.tags.count("svg") == 6
    assert not {"script", "b", "img", "link", "iframe"} & set(page.tags)
    assert not {"src", "href"} & {name for name, _ in page.attributes}
    assert not [value for _, value in page.attributes if re.search(r"\b(nan|inf)\b", value or "")]
    for node in odd_names.json("out/summary.json")["nodes"].values():
        assert set(node["neurons_by_role"]) <= set(page.text)


def test_the_drawn_curve_is_the_density_in_the_table(desk, any_target):
    desk.sspmap("run", "density.json", "--data", "data.csv", "--target", any_target, "-o", "out", "--report")
    outline = re.search(r'<path d="([^"]*)" class="result"', (desk / "out/report.html").read_text())[1]
    depths = [float(y) for y in re.findall(r"[ML][\d.]+ ([\d.]+)", outline)]
    values = [float(row[2]) for row in desk.table("out/p.csv")[1:]]
    drawn = [(max(depths) - depth) / (max(depths) - min(depths)) for depth in depths]
    assert drawn == pytest.approx([(v - min(values)) / (max(values) - min(values)) for v in values], abs=0.01)


@pytest.mark.parametrize("level", ["exact", "rate"])
def test_a_report_without_a_chip_shows_none(desk, level):
    desk.sspmap("run", "bind.json", "--query", "queries.csv", "--level", level, "-o", "out", "--report")
    page = (desk / "out/report.html").read_text()
    assert "Operator graph" in page and "Floor plan" not in page
