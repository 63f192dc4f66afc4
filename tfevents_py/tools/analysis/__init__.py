"""Compare runs: the table of trials, and statistics over seeds."""
