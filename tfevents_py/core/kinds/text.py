"""Text, which TensorBoard shows as Markdown."""

from collections.abc import Iterator
from typing import Any

from tfevents_py.core.format.templates import TEXT_METADATA, text_tensor
from tfevents_py.core.format.tensors import tensor_array
from tfevents_py.core.kinds.extensible import extensible
from tfevents_py.core.kinds.metadata import finish_summary
from tfevents_py.core.kinds.other import holds_strings, stored_array
from tfevents_py.records import SummaryMetadata, SummaryValue, Tensor
from tfevents_py.records.base import text


@extensible
def summary_text(
    txt: Any, *, metadata: SummaryMetadata | None = None, tag: str | None = None
) -> SummaryValue:
    """Make the summary of a text. `log_event` does this for any string.

    Teach it a type of your own with `summary_text.register`.

    Args:
        txt: The text. TensorBoard shows it as Markdown.
        metadata: From `summary_metadata("text", ...)`.
        tag: Its name, if `log_event` is not to give it one.

    Returns:
        A summary for `log_event`.

    >>> value(summary_text("**done**"))
    '**done**'
    """
    tensor = text_tensor(text(txt, str(tag or "txt")).encode())
    return finish_summary(TEXT_METADATA, metadata, tag, tensor=tensor)


def read(summary: SummaryValue) -> Any:
    return (
        read_text(summary.tensor)
        if summary.tensor and holds_strings(summary)
        else stored_array(summary)
    )


def files(summary: SummaryValue) -> Iterator[tuple[str, bytes]]:
    if summary.tensor and holds_strings(summary):
        table = _cells(summary.tensor)
        rows = table.reshape(len(table) if table.ndim else 1, -1) if table.size else ()
        yield ".txt", "\n".join(map("\t".join, rows)).encode()


def read_text(tensor: Tensor) -> Any:
    """Return a text, or for a table of them an array of `str` in the table's shape."""
    cells = _cells(tensor)
    return cells.item() if cells.size == 1 else cells


def _cells(tensor: Tensor) -> Any:
    cells = tensor_array(tensor)
    cells.flat[:] = [cell.decode(errors="replace") for cell in cells.flat]
    return cells
