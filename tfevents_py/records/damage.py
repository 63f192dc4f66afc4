"""The record of bytes that a reader had to skip."""

from tfevents_py.records.base import Record, field, integer, one, record, text


@record
class Damage(Record):
    """A stretch of a file that holds no usable record, and that a reader skipped.

    Attributes:
        file: The event file.
        offset: Where the stretch begins, in bytes from the start of the file.
        size: Its length in bytes.
        cause: What is wrong with it.
    """

    file: str = field(converter=one(str))
    offset: int = field(converter=integer)
    size: int = field(converter=integer)
    cause: str = field(converter=text)
