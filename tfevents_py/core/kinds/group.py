"""One thing that TensorBoard wants as several summaries."""

from tfevents_py.records import SummaryValue


class SummaryGroup:
    """It is logged as a summary is. Its parts can be made only once its tag is known."""

    tag: str

    def parts(self, tag: str) -> dict[str, SummaryValue]:
        """Return the summaries to write for this tag, by their own tags."""
        raise NotImplementedError
