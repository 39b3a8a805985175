"""Makes a folder for tests/released. Run it once for each version of the state's format.

python tests/e2e/save_released_state.py FOLDER, with the Python package installed.
"""

import contextlib
import shutil
import sys
from pathlib import Path

import binlane
from harness import Server

BEFORE = """
    CREATE DATABASE shop CHARACTER SET utf8mb4; USE shop;
    CREATE TABLE draft (id INT UNSIGNED PRIMARY KEY, state ENUM('new', 'paid'), gone INT);
    ALTER TABLE draft DROP gone, ADD name VARCHAR(9) CHARACTER SET latin1 AFTER id;
    RENAME TABLE draft TO orders
"""
PREPARE = """
    XA START 'held'; INSERT INTO orders VALUES (4000000000, 'held', 'paid');
    XA END 'held'; XA PREPARE 'held'
"""
AFTER = """
    BEGIN; INSERT INTO orders VALUES (1, 'a', 'new'), (2, 'b', 'new'), (3, 'Zoë', 'new');
    UPDATE orders SET state = 'paid' WHERE id = 1; COMMIT
"""
LAST = "ALTER TABLE orders ADD total DECIMAL(5,2); INSERT INTO orders VALUES (5, 'e', 'new', 9.5)"


def save(flavor, folder):
    """The checkpoint follows the row with id 2. Only the file that it is in is kept."""
    folder.mkdir(parents=True)
    with contextlib.ExitStack() as stack:
        server = Server(flavor, gtid=True)
        stack.callback(server.remove)
        server.start().sql(BEFORE)
        with server.connect("shop") as holder:
            holder.sql(PREPARE)
            first = server.rotate()
            server.sql(AFTER)
            holder.sql("XA COMMIT 'held'")
        server.sql(LAST)
        second = server.rotate()
        with binlane.read(first, second, state=server.folder / "state") as changes:
            assert [next(changes).after["id"] for _ in range(2)] == [1, 2]
            changes.commit()
        shutil.copyfile(server.folder / "state", folder / "state")
        shutil.copyfile(second, folder / second.name)


if __name__ == "__main__":
    for flavor in ("mysql-8.4", "mariadb"):
        save(flavor, Path(sys.argv[1]) / flavor)
