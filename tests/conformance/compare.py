"""Compares two lists of records, text for text and in order, after the allowed differences."""

import json
from itertools import zip_longest


def _load(text):
    """Keeps a fraction's spelling, so that 1.0E7 is not 10000000.0."""
    return json.loads(text, parse_float=lambda digits: {"number": digits})


class Record:
    def __init__(self, topic, key, value, headers):
        self.topic, self.key, self.value, self.headers = topic, key, value, headers
        self.payload = value.get("payload", value) if value else {}
        self.source = self.payload.get("source", {})

    @classmethod
    def of_debezium(cls, line):
        key, value = (line[part] and _load(line[part]) for part in ("key", "value"))
        return cls(line["topic"], key, value, line["headers"])

    @classmethod
    def of_binlane(cls, line):
        return cls(**_load(line))

    @property
    def rows(self):
        return [row for image in ("before", "after") if (row := self.payload.get(image))]

    @property
    def parts(self):
        return {"topic": self.topic, "key": self.key, "value": self.value, "headers": self.headers}

    def __str__(self):
        return json.dumps(self.parts)


def _forget_clocks(record):
    """The connector's clock and its run's id. A snapshot's source time is a clock too."""
    clocked = [record.payload] if "status" not in record.payload else []
    if record.source.get("snapshot") not in (None, "false"):
        clocked.append(record.source)
    for holder in clocked:
        for name in {"ts_ms", "ts_us", "ts_ns"} & holder.keys():
            assert type(holder[name]) is int
            holder[name] = 0
    if "__debezium.context.runId" in record.headers:
        record.headers["__debezium.context.runId"] = ""


def _differences(theirs, ours, path=""):
    if isinstance(theirs, dict) and isinstance(ours, dict) and list(theirs) == list(ours):
        for name in theirs:
            yield from _differences(theirs[name], ours[name], f"{path}.{name}")
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for place, (one, other) in enumerate(zip(theirs, ours, strict=True)):
            label = isinstance(one, dict) and (one.get("field") or one.get("name"))
            yield from _differences(one, other, f"{path}[{label or place}]")
    elif json.dumps(theirs) != json.dumps(ours):
        yield f"{path}: Debezium {json.dumps(theirs)[:200]}, binlane {json.dumps(ours)[:200]}"


def compare(theirs, ours, allowances, tally):
    """What differs, as lines of text. Each allowance may change both lists."""
    for allowance in allowances:
        if count := allowance(theirs, ours):
            tally[f"records with a listed difference: {allowance.row}"] += count
    if not theirs and not ours:
        return ["there is nothing to compare"]
    found = []
    for one, other in zip_longest(theirs, ours):
        if not one or not other or one.topic != other.topic:
            summary = [
                record and (record.topic, str(record.payload)[-500:]) for record in (one, other)
            ]
            return [*found, f"Debezium has {summary[0]} where binlane has {summary[1]}"]
        _forget_clocks(one)
        _forget_clocks(other)
        if str(one) != str(other):
            found += [
                f"{one.topic} {one.source.get('db')} {line}"
                for line in _differences(one.parts, other.parts)
            ]
        tally["records, with key, value, schemas and headers"] += 1
    return found
