"""Converts keyword arguments to the option names and strings that the C library takes."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from typing import TypeAlias

from . import _native
from ._errors import UsageError

Single: TypeAlias = str | int | float | os.PathLike[str] | datetime | timedelta
Option: TypeAlias = Single | Sequence[Single] | None

_PROGRAM_GROUPS = {"output", "sink", "service", "program", "request", "database", "verify", "undo"}
_PROGRAM_ONLY = {name for name, group, _, _ in _native.options() if group in _PROGRAM_GROUPS}
_PROGRAM_ONLY.remove("config")
_REPEATABLE = {name for name, _, _, repeatable in _native.options() if repeatable}
_DURATIONS = {name for name, _, argument, _ in _native.options() if argument == "DURATION"}


def _text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return f"{round(value / timedelta(milliseconds=1))}ms"
    if isinstance(value, int | float) and name in _DURATIONS:
        return f"{round(value * 1000)}ms"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise UsageError(f"{name}: give the datetime a time zone")
        return value.astimezone(timezone.utc).isoformat().replace("+00:00", "Z")
    raise UsageError(f"{name} does not take a value of type {type(value).__name__}")


def _texts(name: str, value: Option) -> Iterator[str]:
    if name in _REPEATABLE and isinstance(value, Sequence) and not isinstance(value, str | bytes):
        # With no glob at all, the library would capture every table.
        if not value and name in ("include", "snapshot-table"):
            raise UsageError(f"{name}: the list is empty; pass None for every table")
        if not value and name in ("op", "gtid"):
            raise UsageError(f"{name}: the list is empty; pass None for every change")
        yield from (_text(name, item) for item in value)
    elif value is not None:
        yield _text(name, value)


def settings(options: Mapping[str, Option]) -> list[tuple[bytes, bytes]]:
    """A config file comes first, so that keywords override it."""
    pairs = []
    for keyword in sorted(options, key=lambda keyword: keyword != "config"):
        name = keyword.removesuffix("_").replace("_", "-")
        if name in _PROGRAM_ONLY:
            raise UsageError(f"{name} is an option of the binlane program alone")
        pairs += [(name.encode(), os.fsencode(text)) for text in _texts(name, options[keyword])]
    return pairs
