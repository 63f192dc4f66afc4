"""A run is named by its path below the logdir, with slashes. The logdir itself is "."."""


def parent(run: str) -> str:
    return run.rpartition("/")[0] or "."


def lineage(run: str) -> list[str]:
    """Return the directories from the root down to a run."""
    parts = [] if run == "." else run.split("/")
    return [".", *("/".join(parts[: at + 1]) for at in range(len(parts)))]
