"""Curves as figures fit for a paper."""
