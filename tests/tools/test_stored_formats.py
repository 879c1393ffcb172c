"""Compiled folders of each format version still open, and give the results that they gave when new."""

import numpy as np
import pytest

from tests.support.examples import ROOT, SSPMAP, run
from tests.support.models import run_model

FOLDERS = sorted(file.parent for file in (ROOT / "tests/fixtures").glob("*/*/program.json"))
assert len(FOLDERS) >= 3


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_stored_folder_gives_the_same_results(tmp_path, folder):
    version, target = folder.parent, folder.name
    run(SSPMAP, "check", version / target)
    result = run_model(tmp_path, version / target, version / "rows.csv", version / "rows.csv", target)
    for output in ("p", "y"):
        expected = np.loadtxt(version / f"{target}-{output}.csv", delimiter=",", skiprows=1)[:, 1:]
        assert result.columns(output) == pytest.approx(expected, abs=1e-9)
