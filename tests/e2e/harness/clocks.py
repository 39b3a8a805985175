"""Blanks what differs between two runs over the same changes, and leaves every other byte."""

import re

# In Debezium's envelope and schema changes. The time of the change itself, in `source`, stays.
NOW = re.compile(r'"ts_ms":\d+,"ts_us":\d+,"ts_ns":\d+|"ts_ms":\d+(?=,"databaseName")')
RUN_ID = re.compile(r'(?<=runId":")[-0-9a-f]+|(?<="snapshot:)\d+')
OF_SNAPSHOT = re.compile(r'"cursor":"snapshot:|"snapshot":"(true|first|last)')
ANY_TIME = re.compile(r'"ts_[mun]s":\d+')


def _blank_numbers(found):
    return re.sub(r"\d+", "0", found[0])


def without_clocks(text):
    """The lines of `text`. Every time in a snapshot's record is a clock."""
    return [
        (ANY_TIME if OF_SNAPSHOT.search(line) else NOW).sub(_blank_numbers, RUN_ID.sub("0", line))
        for line in text.split("\n")
    ]
