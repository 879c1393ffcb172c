"""The installed command and C++ package, used from outside the checkout."""

import csv
import re
import subprocess

import pytest
from support.examples import ROOT, SSPMAP, run

BUILD = SSPMAP.parent
MODEL = ROOT / "examples/penguins_density.json"
DATA = ROOT / "examples/data/penguins.csv"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_another_project_finds_the_package_and_gets_the_commands_answer(prefix, tmp_path):
    run("cmake", "-S", ROOT / "examples/cpp", "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    run(prefix / "bin/sspmap", "run", MODEL, "--data", DATA, "-o", tmp_path / "out")
    with open(tmp_path / "out/p.csv") as file:
        peak = max(csv.DictReader(file), key=lambda row: float(row["density"]))["flipper_mm"]
    assert float(run(tmp_path / "peak", MODEL, DATA).stdout) == pytest.approx(float(peak), abs=1e-3)
    assert "absent.csv" in run(tmp_path / "peak", MODEL, "absent.csv", status=2).stderr


def test_every_installed_header_has_what_it_includes(prefix):
    root = prefix / "include/sspmap"
    wanted = {
        name for file in root.rglob("*.hpp") for name in re.findall('#include "(.*)"', file.read_text())
    }
    assert len(wanted) > 20 and {name for name in wanted if not (root / name).exists()} == set()


def test_the_deb_runs_the_main_job_and_needs_nothing_gpl(tmp_path):
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path], check=True)
    (package,) = tmp_path.glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ("libcsv", "libhdf5", "libhwy", "libmuparser", "libtbb"))
    assert "unicorn" not in depends and "-dev" not in depends

    run("dpkg-deb", "--extract", package, tmp_path / "root")
    (command,) = (tmp_path / "root/usr/bin").iterdir()
    assert command.name == "sspmap"
    run(command, "compile", MODEL, "--data", DATA, "-o", tmp_path / "chip")
    assert "neurons" in run(command, "run", tmp_path / "chip", "--data", DATA).stdout
    run(command, "export", tmp_path / "chip", "--format", "nir", "-o", tmp_path / "nir")
    assert (tmp_path / "nir/model.nir").stat().st_size > 0
