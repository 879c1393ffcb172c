"""Starts virtual boards on the loopback address. No test talks to any other."""

import json
import subprocess
import sys

import pytest
from support.examples import SSPMAP, run

BOARD = SSPMAP.parent / "sspmap-board"
NETWORKS = SSPMAP.parent / "spinnaker_networks"


class Lab:
    """A scratch folder, and the boards that a test has started."""

    def __init__(self, folder):
        self.folder = folder
        self.boards = []

    def machine(self, width=8, height=None, **more):
        file = self.folder / f"machine{len(list(self.folder.glob('machine*')))}.json"
        file.write_text(json.dumps({"sspmap_machine": 1, "width": width, "height": height or width, **more}))
        return file

    def board(self, *flags):
        """Returns its port."""
        self.boards.append(
            subprocess.Popen([BOARD, "--port", "0", *map(str, flags)], stdout=subprocess.PIPE, text=True)
        )
        address, port = self.boards[-1].stdout.readline().rsplit(":", 1)
        assert address.endswith("//127.0.0.1")
        return int(port)

    def export(self, kind="tangled", seed=1, size=20, machine=None):
        folder = self.folder / f"{kind}-{seed}-{size}"
        run(NETWORKS, "export", folder, kind, seed, size, machine or self.machine())
        return folder

    def command(self, export, action, port, *flags):
        words = [sys.executable, export / "run_spinnaker.py", action, "127.0.0.1", "--port", port, *flags]
        return [str(word) for word in words]

    def loader(self, export, action, port, *flags, status=0):
        return run(*self.command(export, action, port, *flags), status=status)

    def describe(self, export, port):
        return json.loads(self.loader(export, "describe", port).stdout)

    def compare(self, export, *job_seed, status=0):
        """Requires that the recording equals the fast emulator's run."""
        return run(NETWORKS, "compare", export, export / "recording.npy", *job_seed, status=status)


@pytest.fixture
def lab(tmp_path):
    made = Lab(tmp_path)
    yield made
    for board in made.boards:
        board.kill()
        board.communicate()
