"""Runs this folder's job on a SpiNNaker machine, and writes recording.npy for `sspmap run --recording`.

    pip install -r requirements.txt
    python run_spinnaker.py run HOST

It has run on sspmap's virtual board, and on no physical one.
Exit status: 0 for success, 2 for something that you can mend, and 1 for anything else.
"""

import argparse
import contextlib
import json
import logging
import signal
import sys
import time
from pathlib import Path
from typing import Any

try:
    from application import Application, Report
    from board import Board, describe, misfits
    from job import Job, Recording, Refusal, Request, Segment, Transfer
    from spinn_machine.exceptions import SpinnMachineException
    from spinnman.exceptions import SpinnmanException
    from spinnman.model.enums import CPUState
except ImportError as error:
    print(f"{sys.executable} lacks {error.name}; install SpiNNMan==1!7.4.1 into it", file=sys.stderr)
    sys.exit(2)

FOLDER = Path(__file__).resolve().parent
CYCLES_PER_US = 200
PROGRESS_SECONDS = 0.2
IN_USE = ("RUNNING", "SYNC0", "SYNC1", "RUN_TIME_EXCEPTION", "WATCHDOG", "READY", "PAUSED", "FINISHED")


class Progress:
    def __init__(self, total: int) -> None:
        self.total, self.done, self._shown, self._shown_at = total, 0, 0, 0.0

    def show(self, ticks_in_run: int) -> None:
        self._shown = max(self._shown, self.done + ticks_in_run)
        if time.monotonic() - self._shown_at > PROGRESS_SECONDS:
            self._shown_at = time.monotonic()
            print(f"step {self._shown} of {self.total}", flush=True)


def require_on_time(reports: list[Report], dropped: int) -> None:
    """A late value makes every later one wrong, so none is ever handed on."""
    for report in reports:
        if report.overruns or report.late_packets:
            raise RuntimeError(
                f"{report.core} overran {report.overruns} ticks and missed {report.late_packets} packets, "
                f"and the routers dropped {dropped}; the results would be wrong, so none were kept"
            )


def self_test(job: Job, application: Application) -> None:
    dropped_before = application.dropped_packets()
    reports = application.self_test()
    dropped = application.dropped_packets() - dropped_before
    busiest = max(reports, key=lambda report: report.longest_compute_cycles)
    print(
        f"self-test: {busiest.core} is the busiest of {len(reports)}, and computed for "
        f"{busiest.longest_compute_cycles} cycles of a {job.manifest['tick_us'] * CYCLES_PER_US}-cycle tick "
        f"({busiest.core.compute_cycles} predicted); {sum(report.overruns for report in reports)} overruns, "
        f"{sum(report.late_packets for report in reports)} packets late or lost, {dropped} dropped",
        flush=True,
    )
    require_on_time(reports, dropped)


def record_run(application: Application, segments: list[Segment], recording: Recording) -> None:
    sums = application.read_probes(sum(segment.ticks for segment in segments if segment.recorded))
    for segment in segments:
        if segment.stamp is not None:
            recording.add(segment.stamp)
        if segment.recorded:
            recording.add(sums[: segment.ticks])
            sums = sums[segment.ticks :]


def carry_out(job: Job, application: Application, recording: Recording) -> None:
    progress = Progress(job.total(Request.RUN, Request.RECORD))
    application.on_progress = lambda _: progress.show(0)
    application.load()
    self_test(job, application)
    application.on_progress = progress.show
    dropped_before = application.dropped_packets()
    for step in job.steps(application.room):
        if isinstance(step, Transfer):
            recording.add(step.stamp)
            recording.add(application.transfer(step))
        else:
            require_on_time(application.run(step), application.dropped_packets() - dropped_before)
            progress.done += sum(segment.ticks for segment in step)
            record_run(application, step, recording)
    recording.finish()


def require_fit(job: Job, board: Board, machine: Any) -> None:
    if any(board.count(CPUState[state]) for state in IN_USE):
        raise Refusal(
            "another sspmap job is on this machine; wait for it, or if it was killed, clear it with "
            "`run_spinnaker.py stop HOST` from any export"
        )
    if found := misfits(job, machine):
        more = f", and {len(found) - 3} more" if len(found) > 3 else ""
        raise Refusal(
            f"the mapping does not fit this machine: {'; '.join(found[:3])}{more}. Save its description with "
            "`run_spinnaker.py describe HOST > machine.json` from any export, and compile with "
            "--machine machine.json"
        )


def run(job: Job, board: Board, options: argparse.Namespace) -> None:
    machine = board.discover()
    require_fit(job, board, machine)
    partial = options.output.with_name(options.output.name + ".partial")
    try:
        board.stop()  # frees what a job that was killed while loading may have left
        with partial.open("wb") as file:
            carry_out(job, Application(board, machine, job, options.sdram_per_core), Recording(job, file))
        partial.replace(options.output)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        partial.unlink(missing_ok=True)
        board.stop()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("action", choices=["run", "describe", "stop"], help="describe prints a file for `sspmap --machine`")
    add("host", help="the board's name or address")
    add("--port", type=int, default=17893)
    add("-o", "--output", type=Path, default=FOLDER / "recording.npy")
    add(
        "--sdram-per-core",
        type=int,
        default=4 << 20,
        metavar="BYTES",
        help="longer jobs run in several parts",
    )
    add(
        "--retry-after",
        type=float,
        metavar="SECONDS",
        help="resend sooner than SpiNNMan's 1 s, then back off",
    )
    return parser.parse_args()


def act(options: argparse.Namespace) -> None:
    job = Job(FOLDER)
    board = Board(options.host, options.port, job.manifest["machine"]["width"], options.retry_after)
    with contextlib.closing(board.link):
        if options.action == "run":
            run(job, board, options)
        elif options.action == "describe":
            print(json.dumps(describe(board.discover())))
        else:
            board.stop()


def main() -> int:
    options = parse_options()
    logging.disable(logging.WARNING)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        act(options)
    except (Refusal, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except (RuntimeError, SpinnmanException, SpinnMachineException) as error:
        print(str(error).strip(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
