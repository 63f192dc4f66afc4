"""Mirror a changing list of runs into a directory that TensorBoard shows well."""

from tfevents_py.monitor.monitor import RunsMonitor
from tfevents_py.monitor.runs import Run, RunLike, runs_in

__all__ = ["Run", "RunLike", "RunsMonitor", "runs_in"]
