"""Change data capture for MySQL and MariaDB, with true 64-bit positions.

with binlane.stream("mysql://cdc:secret@db.example.com", state="shop.state") as changes:
    for change in changes:
        print(change.op, change.table, change.after)
        changes.commit()
"""

import os

from . import _native
from ._errors import BlockedError, CorruptError, Error, FailedError, UsageError
from ._native import Stream
from ._options import Option, settings
from ._types import (
    Change,
    ChangeWithOrigin,
    Column,
    DescribedChange,
    DescribedChangeWithOrigin,
    Geometry,
    JsonDiff,
)

__all__ = [
    "BlockedError",
    "Change",
    "ChangeWithOrigin",
    "Column",
    "CorruptError",
    "DescribedChange",
    "DescribedChangeWithOrigin",
    "Error",
    "FailedError",
    "Geometry",
    "JsonDiff",
    "Option",
    "Stream",
    "UsageError",
    "read",
    "stream",
]
__version__: str = _native.VERSION


def stream(url: str | None = None, *, checkpoint: bytes | None = None, **options: Option) -> Stream:
    """Follow the server at mysql://user:password@host:port.

    Options are those of `binlane stream`, with _ for - and `from_` for --from.
    In place of `state`, `checkpoint` takes what Stream.checkpoint() gave, or b"" at first.
    """
    return _native.open(settings({"url": url, **options}), checkpoint)


def read(
    *paths: str | os.PathLike[str], checkpoint: bytes | None = None, **options: Option
) -> Stream:
    """Read binlog files, in the order given, with no server.

    Options are those of `binlane read`, with _ for - and `from_` for --from.
    """
    return _native.open(settings({"file": paths, **options}), checkpoint)
