"""The parts of the benchmark. Each has `measure(bench) -> Findings`."""
