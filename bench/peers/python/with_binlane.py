"""Turns every row of one binlog file into a dict with binlane's binding.

Arguments: PORT FILE NEXT-FILE SCHEMA. Prints how many changes it saw.
"""

import sys
from pathlib import Path

import binlane


def main(port: str, file: str, next_file: str, schema: str) -> None:
    url = f"mysql://bench:bench@127.0.0.1:{port}?ssl-mode=disabled"
    tables = f"{Path(schema).stem}.*"
    changes = 0
    for change in binlane.stream(
        url, from_=f"{file}:4", until=f"{next_file}:4", schema=schema, include=tables
    ):
        images = change.before, change.after
        changes += any(images)
    print(changes)


if __name__ == "__main__":
    main(*sys.argv[1:])
