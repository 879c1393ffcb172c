"""Each stage includes only itself and the stages before it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = ["frontend", "nef", "mapping", "backends", "emulator", "tools", "tests"]


def includes():
    for layer in LAYERS:
        for file in sorted((ROOT / layer).rglob("*")):
            if file.suffix in {".c", ".cpp", ".h", ".hpp"}:
                for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', file.read_text(), re.MULTILINE):
                    yield file.relative_to(ROOT), Path(name)


def test_dependencies_point_one_way():
    own = [(file, name) for file, name in includes() if name.parts[0] in LAYERS]
    assert len(own) > 100
    assert [(f, n) for f, n in own if LAYERS.index(n.parts[0]) > LAYERS.index(f.parts[0])] == []


def test_no_include_climbs_out_of_its_folder():
    assert [(file, name) for file, name in includes() if ".." in name.parts] == []
