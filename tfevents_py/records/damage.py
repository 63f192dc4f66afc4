"""The record of bytes that a reader had to skip."""

from tfevents_py.records.base import Record, field, integer, one, record, text


@record
class Damage(Record):
    """A stretch of `size` bytes, from byte `offset` of `file`, that holds no usable record."""

    file: str = field(converter=one(str))
    offset: int = field(converter=integer)
    size: int = field(converter=integer)
    cause: str = field(converter=text)
