"""Run TensorBoard on a mirror in which its HParams tab shows every trial."""

from tfevents_py.board.board import Board

__all__ = ["Board"]
