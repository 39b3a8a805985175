class Error(Exception):
    """The base of binlane's exceptions. `server_code` is the server's error number, if any."""

    __module__ = "binlane"
    server_code: int | None = None


class FailedError(Error):
    """A retry may help: the server is out of reach, or a disk is full."""

    __module__ = "binlane"


class UsageError(Error, ValueError):
    """An option or a call is wrong."""

    __module__ = "binlane"


class BlockedError(Error):
    """A retry will not help: for example, the binlog was purged or the server was replaced."""

    __module__ = "binlane"


class CorruptError(BlockedError):
    """The log or the state file is damaged."""

    __module__ = "binlane"
