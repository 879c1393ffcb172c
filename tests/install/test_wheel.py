"""Builds the wheel and tries it in a new environment. Without ccache this compiles the project again."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
from support.examples import ROOT, SSPMAP, run

JOB = """
import importlib.metadata, importlib.resources, sys
import sspmap
assert sspmap.__file__.startswith(sys.prefix)
assert sspmap.__version__ == importlib.metadata.version("sspmap")
assert (importlib.resources.files("sspmap") / "py.typed").is_file()
program = sspmap.compile("penguins_density.json", "penguins.csv")
program.run("penguins.csv", out="python")
program.export("nir", "python_nir")
"""


def test_the_wheel_gives_the_package_and_the_command(tmp_path):
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    # ccache tells c++ from g++, so name the compiler as the build tree does.
    compiler = re.search("CMAKE_CXX_COMPILER:.*=(.*)", (SSPMAP.parent / "CMakeCache.txt").read_text())[1]
    run(*pip, "wheel", "--no-build-isolation", "--no-deps", "--no-index", "-w", tmp_path, ROOT, CXX=compiler)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    for file in ("penguins_density.json", "data/penguins.csv"):
        shutil.copy(ROOT / "examples" / file, tmp_path)
    # NumPy is borrowed, so that the test downloads nothing.
    borrowed = tmp_path / "borrowed"
    borrowed.mkdir()
    for folder in Path(numpy.__file__).parents[1].glob("numpy*"):
        (borrowed / folder.name).symlink_to(folder)

    def outside(*words):
        subprocess.run(words, cwd=tmp_path, env={"PATH": "/usr/bin:/bin", "PYTHONPATH": borrowed}, check=True)

    outside(programs / "pip", "install", "--no-index", *tmp_path.glob("*.whl"))
    outside(programs / "python", "-c", JOB)
    job = ["penguins_density.json", "--data", "penguins.csv"]
    outside(programs / "sspmap", "run", *job, "-o", "command")
    outside(programs / "sspmap", "compile", *job, "-o", "chip")
    outside(programs / "sspmap", "export", "chip", "--format", "nir", "-o", "command_nir")
    outside(SSPMAP, "run", *job, "-o", "checkout")
    assert len({(tmp_path / each / "p.csv").read_bytes() for each in ("python", "command", "checkout")}) == 1
    assert len({(tmp_path / each / "model.nir").read_bytes() for each in ("python_nir", "command_nir")}) == 1
