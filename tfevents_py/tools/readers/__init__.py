"""The functions that give a logdir's contents back, as tables and records."""
