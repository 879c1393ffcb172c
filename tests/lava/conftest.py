import os

import pytest

from tests.support.examples import ROOT, run


@pytest.fixture(scope="session")
def python():
    """An interpreter that has Lava."""
    return os.environ.get("SSPMAP_PYTHON") or run(ROOT / "tools/setup/lava-env").stdout.strip()
