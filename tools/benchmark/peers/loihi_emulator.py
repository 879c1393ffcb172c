"""nengo-loihi's emulator, and a count of the events in it that would cost energy on a chip."""

from collections import Counter
from typing import Any

import nengo_loihi
from nengo_loihi import set_defaults

__all__ = ["Census", "make", "set_defaults"]

# Counting is as slow as emulating, so only a sample of the steps is counted.
COUNT_EVERY = 47


def make(network: Any) -> Any:
    return nengo_loihi.Simulator(network, target="sim", precompute=True, progress_bar=False)


class Census:
    def __init__(self, simulator: Any) -> None:
        self.emulator = simulator.sims["emulator"]
        self.cores = len(simulator.model.blocks)
        self.neurons = int(self.emulator.compartment.n_compartments)
        self.events: Counter[str] = Counter()
        self.counted_steps = 0
        self.plain_step, self.emulator.step = self.emulator.step, self.step

    def step(self) -> None:
        self.plain_step()
        if self.emulator.t % COUNT_EVERY != 0:
            return
        self.counted_steps += 1
        self.events["updates"] += self.neurons
        self.events["spikes"] += int(self.emulator.compartment.spiked.sum())
        for synapse, spikes in self.emulator.synapses.spikes_in.items():
            self.events["messages"] += len(spikes)
            for spike in spikes:
                weights, _ = synapse.axon_weights_indices(spike.axon_idx, atom=spike.atom)
                self.events["synaptic_events"] += weights.size

    def figures(self, steps: int) -> dict[str, Any]:
        events = {name: count * steps / self.counted_steps for name, count in self.events.items()}
        return {"cores": self.cores, "neurons": self.neurons, "events": events}
