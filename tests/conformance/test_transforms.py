"""Each transform and converter gives the same bytes as the real class, on the same records.

The real classes get binlane's plain records, which test_records.py compares with Debezium's.
"""

import json
import re
import time
from base64 import b64decode, b64encode
from contextlib import closing
from pathlib import Path

from chains import AVRO, CHAINS, FAILING, STRINGS
from harness import on
from harness.web import Registry

from debezium import connector, replay

WITH_ALL_TYPES = {
    "key.converter.replace.null.with.default": False,
    "value.converter.replace.null.with.default": False,
    "header.converter": "org.apache.kafka.connect.json.JsonConverter",
    "header.converter.replace.null.with.default": False,
}


def split_line(line):
    """The key and value stay text, so that their bytes are compared."""
    parts, at = {}, 0
    for name in ("topic", "key", "value", "headers"):
        at += len(f',"{name}":')
        value, end = json.JSONDecoder().raw_decode(line, at)
        parts[name] = line[at:end] if name in ("key", "value") else value
        at = end
    return parts


class Replayer:
    def __init__(self, binlane, config, arguments, registry):
        self.binlane, self.config, self.arguments = binlane, config, arguments
        self.registry = registry
        self.started_ms = time.time() * 1000

    def run(self, properties, status=0):
        urls = {
            f"{side}.schema.registry.url": self.registry.url
            for side in ("key.converter", "value.converter")
            if properties.get(side) == AVRO
        }
        (self.binlane.folder / "c.json").write_text(json.dumps(self.config | properties | urls))
        command = ["stream", "--config", "c.json", "--with-keys", *self.arguments]
        lines = self.binlane.run(*command, status=status).stdout.split("\n")[:-1]
        records = [split_line(line) for line in lines]
        for record in records:
            for side in ("key", "value"):
                record[side] = self.unquote(record[side], properties.get(f"{side}.converter"))
        return records

    def unquote(self, text, converter):
        if text == "null" or converter not in (AVRO, STRINGS):
            return text
        if converter == STRINGS:
            return json.loads(text)
        message = b64decode(json.loads(text))
        return f"{self.registry.schema_of(message)}\n{b64encode(message[5:]).decode()}"

    def forget_clocks(self, record):
        """The run's id, and the times at which records were made."""

        def forget(found):
            is_late = self.started_ms - 1000 < int(found[0][:13]) < self.started_ms + 3_600_000
            return "NOW" if is_late else found[0]

        record = record | {side: record[side] or "null" for side in ("key", "value")}
        # Only keys follow Jackson's spelling of these two, as docs/migrating.md says.
        record["value"] = record["value"].replace(r"\uD83D\uDE00", "😀").replace("u001F", "u001f")
        text = re.sub(r"\b\d{13}(\d{3}){0,2}\b", forget, json.dumps(record))
        return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "RUN", text)

    def differences(self, chains, failing, tally):
        plain = [
            {name: None if part == "null" else part for name, part in record.items()}
            for record in self.run(WITH_ALL_TYPES)
        ]
        configs = chains | failing
        for name, theirs in zip(configs, replay(plain, list(configs.values())), strict=True):
            assert bool(theirs["error"]) == (name in failing), f"{name}: {theirs['error']}"
            ours = self.run(configs[name], 3 if name in failing else 0)
            # A change's records are kept or dropped together.
            del theirs["records"][len(ours) : len(ours) + (name in failing)]
            assert name in failing or ours, name
            tally["records after transforms, byte for byte"] += len(ours)
            yield from self.compare(name, theirs["records"], ours)

    def compare(self, name, theirs, ours):
        if len(theirs) != len(ours):
            yield f"{name}: {len(theirs)} records, and binlane has {len(ours)}"
        for pair in zip(theirs, ours, strict=False):
            one, other = map(self.forget_clocks, pair)
            if one != other:
                at = next(n for n, c in enumerate(one) if other[n : n + 1] != c)
                start = max(at - 80, 0)
                yield f"{name}:\n real {one[start : at + 80]}\n ours {other[start : at + 80]}"
                return


@on("mysql-8.4+gtid")
def test_chains(server, binlane, tally):
    start = server.end()
    with closing(server.database("s")) as db, closing(Registry()) as registry:
        db.sql(Path(__file__).with_name("transforms.sql").read_text())
        config = connector(server, database_include_list="s", provide_transaction_metadata=True)
        config |= {"skipped.operations": "none", "snapshot.mode": "no_data"}
        stream = ["--from", start, "--until", "end"]
        phases = [
            ({}, stream, CHAINS, FAILING),
            ({"time.precision.mode": "connect"}, stream, pick("cast|avro|zone|mask|string"), {}),
            ({"snapshot.mode": "initial_only"}, [], pick("read|unwrap|outbox$"), {}),
        ]
        differences = [
            line
            for more, arguments, chains, failing in phases
            for line in Replayer(binlane, config | more, arguments, registry).differences(
                chains, failing, tally
            )
        ]
    assert not differences, "\n".join(differences[:12])


def pick(pattern):
    return {name: config for name, config in CHAINS.items() if re.match(pattern, name)}
