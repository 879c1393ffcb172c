"""Steps model.nir through this folder's stimulus by NIR's equations, in floating point.

    pip install nir && python run_nir.py

Take recording.events back to `sspmap run --recording`. To use another simulator, put it in
place of Simulator: it takes the input node's values at each step, and gives the neurons' spikes.
"""

import argparse
import graphlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import events
import nir
import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).resolve().parent
Signal = NDArray[np.float64]


def cuba_lif(node: Any, dt: float) -> Callable[[Signal], Signal]:
    current, voltage = np.zeros((2, len(node.r)))

    def step(signal: Signal) -> Signal:
        current[:] += dt / node.tau_syn * (node.w_in * signal - current)
        voltage[:] += dt / node.tau_mem * (node.v_leak - voltage + node.r * current)
        spikes = voltage > node.v_threshold
        voltage[spikes] = node.v_reset[spikes]
        return np.asarray(spikes, float)

    return step


def linear(node: Any, _dt: float) -> Callable[[Signal], Signal]:
    rows, columns = np.nonzero(node.weight)
    weights, size = node.weight[rows, columns].astype(float), len(node.weight)
    return lambda signal: np.bincount(rows, weights * signal[columns], size).astype(float, copy=False)


class Simulator:
    """Forward Euler. A Delay gives out its oldest value first, which opens every cycle."""

    def __init__(self, graph: Any, dt: float) -> None:
        self.senders: dict[str, list[str]] = defaultdict(list)
        for sender, receiver in graph.edges:
            self.senders[receiver].append(sender)
        self.queues: dict[str, deque[Signal]] = {}
        self.updates: dict[str, Callable[[Signal], Signal]] = {}
        for name, node in graph.nodes.items():
            if isinstance(node, nir.Delay):
                (steps,) = np.unique(np.rint(node.delay / dt).astype(int))
                self.queues[name] = deque(np.zeros((steps, len(node.delay))))
            elif isinstance(node, nir.Output):
                self.updates[name] = np.asarray
            elif not isinstance(node, nir.Input):
                self.updates[name] = {nir.CubaLIF: cuba_lif, nir.Linear: linear}[type(node)](node, dt)
        order = graphlib.TopologicalSorter({name: self.senders[name] for name in self.updates})
        self.order = [name for name in order.static_order() if name in self.updates]

    def step(self, signal: Signal) -> dict[str, Signal]:
        """Every node's output."""
        values = {"input": signal} | {name: queue.popleft() for name, queue in self.queues.items()}

        def gather(name: str) -> Signal:
            first, *rest = (values[sender] for sender in self.senders[name])
            return sum(rest, first)

        for name in self.order:
            values[name] = self.updates[name](gather(name))
        for name, queue in self.queues.items():
            queue.append(gather(name))
        return values


def record(graph: Any, stimulus: Path) -> Iterator[events.Events]:
    simulator = Simulator(graph, float(graph.metadata["dt"]))
    width = int(graph.nodes["input"].input_type["input"][0])
    firsts = {
        name: int(node.metadata["first_source"])
        for name, node in graph.nodes.items()
        if isinstance(node, nir.CubaLIF)
    }
    names = sorted(firsts, key=firsts.__getitem__)
    probed = graph.metadata["probed_sources"]
    for sent in events.read(stimulus):
        values = simulator.step(sent.dense(width).astype(float))
        spikes = np.concatenate([values[name] for name in names])
        fired = probed[spikes[probed - firsts[names[0]]] != 0]
        yield events.Events(events.STEP, sent.stamp, fired, np.ones_like(fired))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, default=FOLDER / "recording.events")
    output, stimulus = parser.parse_args().output, FOLDER / "stimulus.events"
    events.write_recording(output, stimulus, record(nir.read(FOLDER / "model.nir"), stimulus))


if __name__ == "__main__":
    main()
