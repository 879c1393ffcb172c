"""Measures sspmap beside its peers. tools/benchmark/run starts it."""
