import pytest
from support import plain


@pytest.fixture
def write_run():
    """Write a run from `tag=[(step, value), ...]` without our writer, and return its directory."""

    def write(directory, name="events.out.tfevents.1", /, **tags):
        events = [plain.scalar(tag, *point) for tag, points in tags.items() for point in points]
        plain.write(directory, [plain.version(), *events], name)
        return directory

    return write


@pytest.fixture
def seeds(write_run):
    """Three runs whose loss has the mean 2, then 20, and the std 1, then 10."""
    return [write_run(f"seed{x}", loss=[(0, x), (5, 10 * x)]) for x in (1, 2, 3)]
