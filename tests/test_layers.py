"""The build refuses a stage that includes a later one."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PARTS = ["cmake", "frontend", "nef", "mapping", "backends", "emulator", "tools"]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for part in PARTS:
        shutil.copytree(ROOT / part, copy / part)
    shutil.copy(ROOT / "CMakeLists.txt", copy)
    subprocess.run(["cmake", "-B", "build", "-G", "Ninja", "-DSSPMAP_TESTS=OFF"], cwd=copy, check=True)
    return copy


@pytest.mark.parametrize(
    ("include", "allowed"),
    [
        ('"frontend/graph.hpp"', True),
        ('"emulator/chip.hpp"', False),
        ("<backends/resources.hpp>", False),
        ('"../emulator/chip.hpp"', False),
    ],
)
def test_the_mapper_may_include_only_earlier_stages(checkout, include, allowed):
    (checkout / "mapping/planted.hpp").write_text(f"#include {include}\n")
    build = ["cmake", "--build", "build", "--target", "sspmap_mapping_includes"]
    done = subprocess.run(build, cwd=checkout, capture_output=True, text=True)
    assert (done.returncode == 0) == allowed, done.stdout
    assert (f"mapping/planted.hpp includes {include[1:-1]}" in " ".join(done.stdout.split())) != allowed


def test_building_a_stage_runs_the_check(checkout):
    plan = subprocess.check_output(["ninja", "-C", "build", "-t", "commands", "sspmap_mapping"], cwd=checkout)
    assert b"-DFOLDER=mapping" in plan
