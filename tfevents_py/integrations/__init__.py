"""Loggers for training frameworks: a module for each, which alone imports its framework.

What they share is in `trial_log`.
"""
