"""Check a logdir, and make a clean or smaller copy of it."""
