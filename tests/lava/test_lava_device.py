"""`--device lava` and `--recording`, when all goes well and when it does not."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.examples import SSPMAP, read_results, run

MODEL = """{"sspmap": 1, "steps_per_row": %d,
  "spaces": {"x": {"range": [0, 10], "length_scale": 2}},
  "nodes": {"x": {"op": "input", "space": "x", "column": "x"},
            "seen": {"op": "memory", "of": "x", "capacity": 200},
            "p": {"op": "density", "of": "seen", "over": "x", "points": 16}},
  "outputs": ["p"], "dimensions": %d}"""


def compile_model(folder, dimensions=15):
    (folder / "model.json").write_text(MODEL % (20, dimensions))
    run(SSPMAP, "compile", folder / "model.json", "-o", folder / "chip")
    return folder / "chip"


def write_rows(folder, *values):
    (folder / "rows.csv").write_text("x\n" + "".join(f"{value}\n" for value in values))
    return ["--data", folder / "rows.csv"]


@pytest.fixture(scope="module")
def job(tmp_path_factory, python):
    folder = tmp_path_factory.mktemp("job")
    chip, rows = compile_model(folder), write_rows(folder, 3, 4, 8)
    run(SSPMAP, "run", chip, *rows, "-o", folder / "emulated")
    run(SSPMAP, "export", chip, "--format", "lava", *rows, "-o", folder / "export")
    lab = (folder / "export").rename(folder / "another machine")
    run(python, lab / "run_lava.py")
    results = read_results(folder / "emulated")
    return SimpleNamespace(chip=chip, rows=rows, recording=lab / "recording.events", results=results)


def on_lava(job, interpreter, *flags, device="lava", patience_s=500, status):
    words = ["run", job.chip, *job.rows, "--device", device, "--device-timeout", patience_s, *flags]
    return run(SSPMAP, *words, status=status, SSPMAP_PYTHON=str(interpreter)).stderr


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def require_gone(pids):
    deadline = time.monotonic() + 60
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert pids
    assert not any(map(is_running, pids))


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in lists for child in file.read_text().split()]


def test_the_device_writes_the_emulators_results(job, python, tmp_path):
    on_lava(job, python, "-o", tmp_path / "out", status=0)
    assert read_results(tmp_path / "out") == job.results


def test_a_poor_reading_in_a_recording_is_measured_and_flagged(job):
    said = run(SSPMAP, "run", job.chip, *job.rows, "--recording", job.recording).stderr
    assert 'reading 0 of "p" has a measured error' in said  # three rows leave the memory nearly empty


def test_an_export_with_no_rows_runs_a_test_pattern(job, python, tmp_path):
    run(SSPMAP, "export", job.chip, "--format", "lava", "-o", tmp_path / "lab")
    assert "same as the emulator" in run(python, tmp_path / "lab/run_lava.py").stdout


def test_a_board_without_intels_extension_says_what_is_missing(job, python):
    said = on_lava(job, python, device="lava-loihi2", status=2)
    assert "Intel's Lava extension" in said
    assert "lava.proc.embedded_io.spike" in said


def test_a_missing_interpreter_is_named(job, tmp_path):
    said = on_lava(job, tmp_path / "absent", status=2)
    assert str(tmp_path / "absent") in said
    assert "SSPMAP_PYTHON" in said


def test_an_interpreter_without_lava_is_named(job, tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    said = on_lava(job, bare, status=2)
    assert "lava-nc 0.10.0" in said
    assert "tools/setup/lava-env" in said


@pytest.mark.parametrize(
    ("ending", "message"),
    [("wait", "no progress"), ("kill -9 $$", "signal"), ("exit 0", "without a recording")],
)
def test_a_hanging_or_dying_loader_leaves_no_process_and_no_results(job, tmp_path, ending, message):
    fake = tmp_path / "python"
    fake.write_text(f'#!/bin/sh\nsleep 100 &\necho $$ $! > "{tmp_path}/pids"\n{ending}\n')
    fake.chmod(0o755)
    patience_s = 5 if ending == "wait" else 500
    assert message in on_lava(job, fake, "-o", tmp_path / "out", patience_s=patience_s, status=1)
    require_gone((tmp_path / "pids").read_text().split())
    assert not (tmp_path / "out").exists()


def test_the_loader_ends_when_one_of_lavas_processes_dies(job, python, tmp_path):
    run(
        SSPMAP,
        "export",
        job.chip,
        "--format",
        "lava",
        *write_rows(tmp_path, *[5] * 200),
        "-o",
        tmp_path / "lab",
    )
    command = [python, tmp_path / "lab/run_lava.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as loader:
        assert any(line.startswith("step") for line in loader.stdout)
        started = children(loader.pid)
        os.kill(started[len(started) // 2], signal.SIGKILL)
        said = loader.communicate(timeout=500)[1]
    assert loader.returncode == 1
    assert "one of Lava's processes died" in said
    require_gone(started)
    assert not (tmp_path / "lab/recording.events").exists()


def refusal(chip, rows, recording):
    said = run(SSPMAP, "run", chip, *rows, "--recording", recording, status=2).stderr
    assert str(recording) in said
    return said


def test_a_recording_of_other_rows_is_refused(job, tmp_path):
    assert "another stimulus" in refusal(job.chip, write_rows(tmp_path, 3, 4, 7), job.recording)
    assert "stimulus" in refusal(job.chip, write_rows(tmp_path, 3, 4, 8, 1), job.recording)


def test_a_recording_of_another_configuration_is_refused(job, tmp_path):
    assert "another configuration" in refusal(compile_model(tmp_path, 17), job.rows, job.recording)


def repack(change):
    return lambda packed: gzip.compress(change(gzip.decompress(packed)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda packed: b"", "not a whole recording"),
        (lambda packed: packed[:-3], "not a whole recording"),
        (lambda packed: packed[: len(packed) // 2], "not a whole recording"),
        (lambda packed: packed[:99] + bytes([packed[99] ^ 1]) + packed[100:], "recording"),
        (gzip.decompress, "not a whole recording"),
        (repack(lambda words: words[:20] + b"\xff\xff\xff\x7f" + words[24:]), "not a whole recording"),
        (repack(lambda words: words[:12]), "ends after 0 steps"),
        (repack(lambda words: words[:4] + b"\x02" + words[5:]), "format version 2"),
    ],
)
def test_a_damaged_or_newer_recording_is_refused(job, tmp_path, damage, message):
    (tmp_path / "damaged").write_bytes(damage(job.recording.read_bytes()))
    assert message in refusal(job.chip, job.rows, tmp_path / "damaged")


def test_the_stimulus_is_not_taken_for_a_recording(job, tmp_path):
    shutil.copy(job.recording.with_name("stimulus.events"), tmp_path / "stimulus")
    assert "another kind of file" in refusal(job.chip, job.rows, tmp_path / "stimulus")
