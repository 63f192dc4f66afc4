"""A module for each group of benchmarks. Each has `run(scratch_directory)`."""
