"""Runs the network in this folder in Lava, and compares every spike with sspmap's emulator.

    python3.10 -m venv env && env/bin/pip install -r requirements.txt
    env/bin/python run_lava.py [--board]

Take recording.events back to `sspmap run --recording`. The exit status is 0 if all is the same,
2 if something must be installed, 3 if Lava differs, and 1 for any other failure.
"""

import argparse
import importlib
import itertools
import json
import multiprocessing.connection
import os
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

FAILED, MISSING, DIFFERENT = 1, 2, 3
FOLDER = Path(__file__).resolve().parent
STIMULUS = FOLDER / "stimulus.events"
BOARD_MODULES = ("lava.proc.embedded_io.spike", "lava.magma.core.model.nc.model")
ABANDONING = threading.RLock()


def abandon(status: int, message: str) -> NoReturn:
    """Lava's own way to stop waits for ever once one of its processes has failed."""
    ABANDONING.acquire()  # or the watchdog would report the children that are killed here
    print(message, file=sys.stderr, flush=True)
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(status)


try:
    import events
    import numpy as np
    from lava.magma.core.learning.learning_rule import Loihi3FLearningRule
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2HwCfg, Loihi2SimCfg
    from lava.proc.dense.process import LearningDense
    from lava.proc.graded.process import GradedVec
    from lava.proc.io.dataloader import PySpikeModelFixed, SpikeDataloader
    from lava.proc.io.extractor import Extractor, PyLoihiExtractorModel
    from lava.proc.lif.process import LIF
    from lava.proc.prodneuron.process import ProdNeuron
    from lava.proc.sparse.process import DelaySparse, Sparse
    from lava.utils.weightutils import SignMode, clip_weights, truncate_weights
    from numpy.typing import NDArray
    from scipy.sparse import csr_matrix
except ImportError as error:
    abandon(MISSING, f"Lava (lava-nc 0.10.0, on Python 3.10) is not in {sys.executable}: {error}")

Spec = dict[str, Any]


class Dataset:
    """The stimulus in chunks. A SpikeDataloader starts with the first, and asks for the rest."""

    def __init__(self, sources: NDArray[Any], source_count: int) -> None:
        self.sources, self.source_count = sources, source_count
        self.interval = max(1, min(64, 2**21 // len(sources)))

    def chunks(self) -> Iterator[NDArray[np.int32]]:
        steps = (record for record in events.read(STIMULUS) if record.block == events.STEP)
        while True:
            chunk = np.zeros((self.interval, len(self.sources)), np.int32)
            for row, record in zip(chunk, steps, strict=False):
                row[:] = record.dense(self.source_count)[self.sources]
            yield chunk.T

    def __getitem__(self, index: int) -> tuple[NDArray[np.int32], int]:
        if index == 0:  # Lava has forked since it last asked, so the file is opened again.
            self.rest = itertools.islice(self.chunks(), 1, None)
        return next(self.rest), 0

    def __len__(self) -> int:
        return sys.maxsize


def make_source(spec: Spec, source_count: int) -> Any:
    dataset = Dataset(spec["sources"], source_count)
    source = SpikeDataloader(dataset=dataset, interval=dataset.interval, offset=-1)
    source.data.init = next(dataset.chunks())
    return source


def make_neurons(spec: Spec) -> Any:
    shape = (spec["size"],)
    arguments = {key: value for key, value in spec.items() if key not in ("type", "size")}
    classes = {"LIF": LIF, "GradedVec": GradedVec, "ProdNeuron": ProdNeuron}
    neurons = classes[spec["type"]](shape=shape, **arguments)
    for key, value in arguments.items():
        if isinstance(value, np.ndarray):  # Lava's CPU models take any parameter per neuron.
            getattr(neurons, key).shape = shape
    return neurons


def make_connection(spec: Spec) -> Any:
    mode = SignMode[spec["sign_mode"]]
    arguments = {key: spec[key] for key in ("weight_exp", "num_message_bits")}
    arguments.update(sign_mode=mode, num_weight_bits=8)
    if spec["type"] == "LearningDense":
        rule = Loihi3FLearningRule(dw=spec["dw"], t_epoch=1, rng_seed=0)
        rule.y1_tau = rule.y2_tau = 2**62  # The teachers' traces must not decay within the step.
        zeros = np.zeros((len(spec["post"]), len(spec["pre"])), np.int32)
        return LearningDense(weights=zeros, learning_rule=rule, **arguments)

    # These are the functions that Lava's models apply to the weights before their first step.
    kept = truncate_weights(clip_weights(spec["weights"], mode, num_bits=8), mode, 8)
    for at in np.flatnonzero(kept != spec["weights"])[:1]:
        place = f"from {spec['pre'][at]} to {spec['post'][at]}"
        abandon(DIFFERENT, f"Lava changes the weight {spec['weights'][at]} {place} to {kept[at]}")
    places, shape = (spec["post"], spec["pre"]), (spec["rows"], spec["columns"])
    weights = csr_matrix((spec["weights"], places), shape)
    if spec["type"] == "Sparse":
        return Sparse(weights=weights, **arguments)
    delays = csr_matrix((spec["delays"], places), shape, dtype=int)
    return DelaySparse(weights=weights, delays=delays, **arguments)


def require_extension() -> None:
    missing = []
    for module in BOARD_MODULES:
        try:
            importlib.import_module(module)
        except ImportError:
            missing.append(module)
    if missing:
        abandon(
            MISSING,
            f"a Loihi 2 board needs Intel's Lava extension (lava-loihi), which is given to members "
            f"of its Neuromorphic Research Community. {sys.executable} lacks {', '.join(missing)}",
        )


def adapt_to_board(spec: Spec, process: Any) -> Any:
    """What stands for `process` in the links: itself, or the adapter between it and the chip."""
    if "sources" not in spec:
        return process
    adapters = importlib.import_module(BOARD_MODULES[0])
    arguments = {"shape": spec["sources"].shape, "num_message_bits": spec["num_message_bits"]}
    if spec["type"] == "Extractor":
        adapter = adapters.NxToPyAdapter(**arguments)
        adapter.out.connect(process.in_port)
        return argparse.Namespace(in_port=adapter.inp)
    adapter = adapters.PyToNxAdapter(**arguments)
    process.s_out.connect(adapter.inp)
    return argparse.Namespace(s_out=adapter.out)


class Network:
    """The manifest's processes, linked."""

    def __init__(self, manifest: Spec, layout: str, on_board: bool) -> None:
        self.manifest, self.on_board = manifest, on_board
        plan = manifest["layouts"][layout]
        pool = np.load(FOLDER / plan["arrays"])
        self.edited = "" if zlib.crc32(pool) == plan["crc32"] else plan["arrays"]
        specs = [
            {key: pool[slice(*at)] if isinstance(at, list) else at for key, at in entry.items()}
            for entry in plan["processes"]
        ]
        self.parts = [(spec, self.make(spec)) for spec in specs]
        ends = [adapt_to_board(*part) if on_board else part[1] for part in self.parts]
        for sender, out_port, receiver, in_port in plan["links"]:
            getattr(ends[sender], out_port).connect(getattr(ends[receiver], in_port))
        self.extractors = [part for part in self.parts if part[0]["type"] == "Extractor"]
        self.root = self.extractors[0][1]
        self.stopping = False

    def make(self, spec: Spec) -> Any:
        if spec["type"] == "SpikeDataloader":
            return make_source(spec, self.manifest["sources"])
        if spec["type"] == "Extractor":
            return Extractor(shape=spec["sources"].shape, buffer_size=4)
        return make_neurons(spec) if "size" in spec else make_connection(spec)

    def start(self, steps: int) -> None:
        if self.root.runtime is None:
            host = {SpikeDataloader: PySpikeModelFixed, Extractor: PyLoihiExtractorModel}
            if self.on_board:
                config = Loihi2HwCfg(exception_proc_model_map=host)
            else:
                config = Loihi2SimCfg(select_tag="fixed_pt", exception_proc_model_map=host)
            self.root.create_runtime(run_cfg=config, compile_config={"pypy_channel_size": 4})
            self.started = time.monotonic()
            sentinels = [child.sentinel for child in multiprocessing.active_children()]
            threading.Thread(target=self.watch, args=(sentinels,), daemon=True).start()
        self.root.run(RunSteps(steps, blocking=False))

    def watch(self, sentinels: list[int]) -> None:
        multiprocessing.connection.wait(sentinels)
        if not self.stopping:
            abandon(FAILED, "one of Lava's processes died")

    def stop(self) -> None:
        self.stopping = True
        self.root.stop()

    def receive(self) -> NDArray[np.int32]:
        """What each neuron sent in the next step, by source."""
        sent = np.zeros(self.manifest["sources"], np.int32)
        for spec, extractor in self.extractors:
            sent[spec["sources"]] = extractor.receive()
        return (sent << 8) >> 8 if self.on_board else sent  # The adapters give 24 unsigned bits.

    def learners(self, block: int) -> Iterator[tuple[Any, Any]]:
        """Each Lava variable that holds weights of a learned block, and which of them it holds."""
        for spec, process in self.parts:
            if spec.get("block") == block:
                yield process.weights, np.ix_(spec["post"], spec["pre"])

    def rewrite(self, record: events.Events) -> None:
        rows, columns = self.manifest["learned"][record.block]
        weights = record.dense(rows * columns).reshape(rows, columns)
        for variable, part in self.learners(record.block):
            if self.root.runtime is None:
                variable.init = weights[part]
            else:
                variable.set(weights[part])

    def learned_weights(self, block: int) -> NDArray[np.int32]:
        weights = np.zeros(self.manifest["learned"][block], np.int32)
        for variable, part in self.learners(block):
            weights[part] = variable.get()
        return weights.ravel()


class Run:
    """Steps a network through the stimulus, and notes the first difference from the emulator."""

    def __init__(self, network: Network, keep_going: bool) -> None:
        self.network, self.manifest, self.keep_going = network, network.manifest, keep_going
        self.expected = events.read(FOLDER / "expected.events")
        self.step = self.spikes = 0
        self.difference = ""

    def name(self, block: int, index: int) -> str:
        if block != events.STEP:
            return f"weight {index} of learned block {block}"
        neuron = index - self.manifest["first_neuron"]
        node, chip, tile, core = np.load(FOLDER / "origins.npy")[neuron]
        node_name = self.manifest["nodes"][node]
        return f"neuron {neuron} (node {node_name!r}, chip {chip}, tile {tile}, core {core})"

    def compare(self, block: int, values: NDArray[np.int32]) -> None:
        expected = next(self.expected).dense(len(values))
        if not self.difference and not np.array_equal(values, expected):
            at = int(np.flatnonzero(values != expected)[0])
            self.difference = (
                f"first difference at step {self.step}, {self.name(block, at)}: "
                f"Lava gave {values[at]} and the emulator {expected[at]}"
            )
            if not self.keep_going:
                abandon(DIFFERENT, self.difference)

    def records(self) -> Iterator[events.Events]:
        network, stretches = self.network, iter(self.manifest["stretches"])
        probed = np.zeros(self.manifest["sources"], bool)
        probed[np.load(FOLDER / "probed.npy")] = True
        pause_step, reported = 0, 0.0
        for record in events.read(STIMULUS):
            if record.block != events.STEP:
                network.rewrite(record)
                continue
            if self.step == pause_step:
                pause_step += next(stretches)
                network.start(pause_step - self.step)
            sent = network.receive()
            self.step += 1
            self.spikes += int(np.count_nonzero(sent))
            if time.monotonic() > reported + 0.5:
                reported = time.monotonic()
                print(f"step {self.step} of {sum(self.manifest['stretches'])}", flush=True)
            self.compare(events.STEP, sent)
            yield events.non_zero(events.STEP, record.stamp, np.where(probed, sent, 0))
            if self.step == pause_step:
                network.root.wait()
        for block in range(len(self.manifest["learned"])):
            weights = network.learned_weights(block)
            self.compare(block, weights)
            yield events.non_zero(block, 0, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--board", action="store_true", help="run on a Loihi 2 board")
    parser.add_argument("--native", action="store_true", help="use the board's layout on the CPU")
    parser.add_argument("--keep-going", action="store_true", help="record past a difference")
    parser.add_argument("-o", "--output", type=Path, default=FOLDER / "recording.events")
    options = parser.parse_args()
    if options.board:
        require_extension()
    manifest = json.loads((FOLDER / "manifest.json").read_text(encoding="utf-8"))
    if manifest["version"] != 1:
        abandon(FAILED, f"manifest.json has version {manifest['version']}; use its own loader")

    network = Network(manifest, "native" if options.board or options.native else "compact", options.board)
    print(f"starting {len(network.parts)} Lava processes", flush=True)
    run = Run(network, options.keep_going or options.board)
    events.write_recording(options.output, STIMULUS, run.records())
    seconds = time.monotonic() - network.started
    network.stop()
    if run.difference:
        abandon(DIFFERENT, run.difference)
    if network.edited:  # It was run all the same, to find a spike that shows the change.
        abandon(DIFFERENT, f"{network.edited} has changed since the export, though no spike here shows it")
    print(f"same as the emulator: {run.spikes} spikes in {run.step} steps, in {seconds:.3f} s after start-up")


if __name__ == "__main__":
    try:
        main()
    except (Exception, KeyboardInterrupt):
        abandon(FAILED, traceback.format_exc())
