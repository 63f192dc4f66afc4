"""A sweep on one HTML page."""
