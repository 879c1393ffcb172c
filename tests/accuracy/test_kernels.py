"""The worked kernels on structures give what their comments promise."""

import numpy as np
import pytest

from tests.support.examples import ROOT
from tests.support.models import TARGETS, kernel, run_model


def trajectory_kernel(places):
    return (kernel(np.arange(3), np.arange(3), 0.5) * kernel(np.array(places), np.array([1, 2, 4]), 1)).sum()


KERNELS = {
    "record": ("records", [2, 1 + np.exp(-2), 1, np.exp(-9 / 8)]),
    "sequence": ("sequences", [3, 2, 1, 0]),
    "trajectory": ("trajectories", [trajectory_kernel(x) for x in ([1, 2, 4], [1.5, 2.5, 4], [4, 2, 1])]),
    "tree": ("trees", [3, 1, 2, 0]),
    "graph": ("graphs", [2, 2, 1, 0]),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("structure", KERNELS)
def test_a_composite_kernel(tmp_path, target, structure):
    table, expected = KERNELS[structure]
    query = ROOT / f"examples/data/{table}.csv"
    result = run_model(tmp_path, ROOT / f"examples/kernels/{structure}.json", query=query, target=target)
    assert result.columns("kernel")[:, 0] == pytest.approx(expected, abs=0.12)
