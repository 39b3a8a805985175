"""Stretches a small binlog past 4 GiB with padding events whose bodies are holes in the file."""

import functools
import os
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

from .binlog import HEADER, IGNORABLE, MAGIC, PAYLOAD, QUERY, ROWS, TABLE_MAP, Event, walk

PADDING_SIZE = 4 * 2**20
SMALLEST_PADDING = HEADER.size + 4
MAY_BE_IGNORED = 0x80
ANNOTATE_ROWS = 160
INSIDE_TRANSACTIONS = ROWS | {TABLE_MAP, ANNOTATE_ROWS, PAYLOAD}


class Place(NamedTuple):
    """Make `event`, from walk(), start or end exactly at an offset.

    The padding goes before the event `pad_before`: by default, the first of its transaction.
    """

    event: Event
    start: int | None = None
    end: int | None = None
    pad_before: Event | None = None


@functools.cache
def _zeros_map(count):
    """A CRC over zeros is an affine map of the CRC before them: its constant and its columns."""
    zeros = bytes(count)
    constant = zlib.crc32(zeros)
    return constant, [zlib.crc32(zeros, 1 << bit) ^ constant for bit in range(32)]


def _crc_with_zeros(header, count):
    crc = zlib.crc32(header)
    if count + SMALLEST_PADDING != PADDING_SIZE:
        return zlib.crc32(bytes(count), crc)
    result, columns = _zeros_map(count)
    for bit, column in enumerate(columns):
        result ^= column * (crc >> bit & 1)
    return result


def _pad(out, total, like):
    while total:
        size = PADDING_SIZE if total >= PADDING_SIZE + SMALLEST_PADDING else total
        log_pos = (out.tell() + size) % 2**32
        header = HEADER.pack(
            like.timestamp, IGNORABLE, like.server_id, size, log_pos, MAY_BE_IGNORED
        )
        out.write(header)
        out.seek(size - SMALLEST_PADDING, os.SEEK_CUR)
        out.write(struct.pack("<I", _crc_with_zeros(header, size - SMALLEST_PADDING)))
        total -= size


def _plan(events, places):
    """How many bytes go before which old offset."""
    padding = {}
    shift = settled = 0
    for place in sorted(places, key=lambda place: place.event.start):
        event = place.event
        firsts = [e for e in events if e.starts_transaction and e.start <= event.start]
        at = (place.pad_before or (firsts[-1] if firsts else event)).start
        assert settled < at <= event.start, f"padding for {place} would move an earlier place"
        wanted = place.start - event.start if place.end is None else place.end - event.end
        size = wanted - shift
        assert size == 0 or size >= SMALLEST_PADDING, f"{place} needs {size} bytes of padding"
        padding[at] = size
        shift, settled = wanted, event.start
    return padding


def rewrite(path, places, *, zero_inner_positions=False):
    """Rewrite a closed binlog in place, and return each event's new start by its old one.

    Stop the server first. With `zero_inner_positions`, the events between a transaction's first
    and last get log_pos 0, as MariaDB 11.4 writes them.
    """
    path = Path(path)
    events = walk(path)
    padding = _plan(events, places)
    draft = path.with_name("draft")
    moved = {}
    with path.open("rb") as source, draft.open("wb") as out:
        out.write(source.read(len(MAGIC)))
        description = source.read(events[0].end - events[0].start)
        has_crc = description[-5] == 1
        out.write(description)
        moved[events[0].start] = events[0].start
        for event, following in zip(events[1:], [*events[2:], None], strict=True):
            _pad(out, padding.get(event.start, 0), event)
            moved[event.start] = out.tell()
            data = bytearray(source.read(event.end - event.start))
            is_inner = event.type in INSIDE_TRANSACTIONS or (
                event.type == QUERY and following and following.type in INSIDE_TRANSACTIONS
            )
            log_pos = 0 if zero_inner_positions and is_inner else (out.tell() + len(data)) % 2**32
            struct.pack_into("<I", data, 13, log_pos)
            if has_crc:
                struct.pack_into("<I", data, len(data) - 4, zlib.crc32(data[:-4]))
            out.write(data)
    draft.replace(path)
    return moved
