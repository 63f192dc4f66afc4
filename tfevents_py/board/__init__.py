"""TensorBoard's own pages, served from our read engine.

A `feed` follows the logs, and after each refresh publishes a `view` that never changes. The
`server`'s threads answer the page from the latest view, through the `provider`.
"""

from tfevents_py.board.board import Board

__all__ = ["Board"]
