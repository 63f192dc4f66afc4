"""Benchmarks against the peers. Run them with `python -m benchmarks`."""
