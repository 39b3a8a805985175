#!/usr/bin/env python3
"""Writes src/value/charset_tables.inc from what real servers say.

Usage: generate_charsets.py SOCKET... > src/value/charset_tables.inc

Give the Unix socket of one throwaway server of each kind, with a root account that has no password.
The first server that lists a set decides its conversion; the others' differences go to stderr.
"""

import ctypes
import itertools
import sys
import textwrap
from collections.abc import Iterable, Iterator

import pymysql
from pymysql.cursors import Cursor

UNKNOWN = ord("?")

# Sets that need no table.
PLAIN = {
    "binary": "UTF8",
    "utf8mb3": "UTF8",
    "utf8mb4": "UTF8",
    "ucs2": "UTF16",
    "utf16": "UTF16",
    "utf16le": "UTF16LE",
    "utf32": "UTF32",
}

# The scheme that cuts text into characters, and iconv's name for the nearest set.
MULTI_BYTE = {
    "big5": ("DOUBLE", "BIG5"),
    "cp932": ("SHIFT_JIS", "CP932"),
    "eucjpms": ("EUC_JP", "EUC-JP-MS"),
    "euckr": ("DOUBLE", "CP949"),
    "gb18030": ("GB18030", "GB18030"),
    "gb2312": ("DOUBLE", "EUC-CN"),
    "gbk": ("DOUBLE", "GBK"),
    "sjis": ("SHIFT_JIS", "SJIS"),
    "ujis": ("EUC_JP", "EUC-JP"),
}

# MariaDB 11 fills these blocks with its uca1400 and general1400 collations.
RESERVED_IDS = [
    (579, 579, "utf8mb3"),
    (611, 611, "utf8mb4"),
    (2048, 2303, "utf8mb3"),
    (2304, 2559, "utf8mb4"),
    (2560, 2815, "ucs2"),
    (2816, 3071, "utf16"),
    (3072, 3327, "utf32"),
]

LIBC = ctypes.CDLL(None)
LIBC.iconv_open.restype = ctypes.c_void_p


def canonical(name: str) -> str:
    return "utf8mb3" if name == "utf8" else name


def characters(scheme: str) -> Iterator[bytes]:
    """Every byte sequence that the scheme takes for one character, in rising order."""
    leads, digits = range(0x81, 0xFF), range(0x30, 0x3A)
    shapes: list[list[Iterable[int]]] = [[range(256)]]
    if scheme != "SINGLE":
        shapes.append([leads, range(0x40, 0xFF)])
    if scheme == "EUC_JP":
        shapes.append([[0x8F], range(0xA1, 0xFF), range(0xA1, 0xFF)])
    if scheme == "GB18030":
        shapes.append([range(0x81, 0x85), digits, leads, digits])
    for shape in shapes:
        yield from map(bytes, itertools.product(*shape))


def ask_server(server: Cursor, name: str, scheme: str) -> dict[bytes, int]:
    """The code point of each well-formed character."""
    points = {}
    server.execute(f"CREATE OR REPLACE VIEW v AS SELECT CONVERT(b USING {name}) c, b FROM bytes")
    server.execute("TRUNCATE bytes")
    server.executemany("INSERT INTO bytes VALUES (%s)", [(c,) for c in characters(scheme)])
    server.execute(
        "SELECT b, HEX(CONVERT(c USING utf8mb4)) FROM v"
        " WHERE HEX(c) = HEX(b) AND CHAR_LENGTH(c) = 1"
    )
    for character, converted in server.fetchall():
        text = bytes.fromhex(converted).decode()
        if len(text) == 1:
            points[character] = ord(text)
    return points


def ask_iconv(handle: ctypes.c_void_p, character: bytes) -> int:
    result = ctypes.create_string_buffer(4)
    source, target = ctypes.c_char_p(character), ctypes.c_char_p(ctypes.addressof(result))
    left, room = ctypes.c_size_t(len(character)), ctypes.c_size_t(4)
    failed = LIBC.iconv(handle, *map(ctypes.byref, (source, left, target, room))) < 0
    return UNKNOWN if failed or room.value else int.from_bytes(result.raw, "little")


def is_unsettled(point: int) -> bool:
    """Editions of GB 18030, and so releases of iconv, disagree about these."""
    return 0xE78D <= point <= 0xE864 or 0xFE10 <= point <= 0xFE19 or 0x9FB4 <= point <= 0x9FBB


def exceptions(name: str, points: dict[bytes, int]) -> list[str]:
    """Runs of characters where iconv is wrong. A run counts up, unless it is of '?'."""
    handle = ctypes.c_void_p(LIBC.iconv_open(b"UTF-32LE", MULTI_BYTE[name][1].encode()))
    runs: list[list[int]] = []
    for code, character in sorted((int.from_bytes(c, "big"), c) for c in points):
        point = points[character]
        if code < 0x80:
            assert point == code, f"{name} is not a superset of ASCII"
            continue
        if point == ask_iconv(handle, character) and not (
            name == "gb18030" and is_unsettled(point)
        ):
            continue
        if runs and runs[-1][1] == code - 1:
            first, _, start = runs[-1]
            if point == (UNKNOWN if start == UNKNOWN else start + code - first):
                runs[-1][1] = code
                continue
        runs.append([code, code, point])
    return ["{" + ",".join(f"0x{number:x}" for number in run) + "}" for run in runs]


def print_array(declaration: str, items: Iterable[str]) -> None:
    body = textwrap.fill(", ".join(items), 100, initial_indent="    ", subsequent_indent="    ")
    print(f"static const {declaration}[] = {{\n{body}}};\n")


def print_set(name: str, max_bytes: int, servers: list[Cursor]) -> str:
    """Prints the set's table, if it needs one, and returns its row for the list of sets."""
    if name in PLAIN:
        return f'{{"{name}", SCHEME_{PLAIN[name]}, {max_bytes}, .points = NULL}}'
    scheme, iconv_name = MULTI_BYTE.get(name, ("SINGLE", ""))
    points, *others = (ask_server(server, name, scheme) for server in servers)
    for other in others:
        for character in sorted(other.keys() & points.keys()):
            if other[character] != points[character]:
                print(f"{name}: the servers disagree on {character.hex()}", file=sys.stderr)
        points = other | points
    head = f'"{name}", SCHEME_{scheme}, {max_bytes}'
    if scheme == "SINGLE":
        table = [points.get(bytes([byte]), UNKNOWN) for byte in range(256)]
        first = 0x80 if table[:0x80] == list(range(0x80)) else 0
        print_array(f"uint16_t {name}_points", (f"0x{point:x}" for point in table[first:]))
        return f"{{{head}, .points = {name}_points, .first_mapped = 0x{first:x}}}"
    runs = exceptions(name, points)
    if not runs:
        return f'{{{head}, .iconv_name = "{iconv_name}"}}'
    print_array(f"exception {name}_runs", runs)
    return f'{{{head}, .iconv_name = "{iconv_name}", {name}_runs, {len(runs)}}}'


def collation_runs(servers: list[Cursor], names: list[str]) -> list[str]:
    owners = {n: name for first, last, name in RESERVED_IDS for n in range(first, last + 1)}
    for server in servers:
        server.execute("SELECT id, character_set_name FROM information_schema.collations")
        for number, name in server.fetchall():
            if number is not None:
                owner = owners.setdefault(number, canonical(name))
                assert owner == canonical(name), f"the servers disagree on collation {number}"
    runs: list[list[int]] = []
    for number, name in sorted(owners.items()):
        if runs and runs[-1][1:] == [number - 1, names.index(name)]:
            runs[-1][1] = number
        else:
            runs.append([number, number, names.index(name)])
    return ["{" + ",".join(map(str, run)) + "}" for run in runs]


def ask_weights(server: Cursor) -> dict[int, int]:
    """What utf8mb3_general_ci compares each character as, where that is not itself."""
    text = "".join(chr(point) for point in range(0x10000) if not 0xD800 <= point < 0xE000)
    literal = f"_utf8 X'{text.encode().hex()}' COLLATE utf8_general_ci"
    server.execute(f"SELECT WEIGHT_STRING({literal})")
    weights = server.fetchall()[0][0].decode("utf-16-be")
    pairs = zip(map(ord, text), map(ord, weights), strict=True)
    return {point: weight for point, weight in pairs if point != weight}


def print_weights(servers: list[Cursor]) -> None:
    weights, *others = map(ask_weights, servers)
    assert all(other == weights for other in others), "the servers disagree on weights"
    runs: list[list[int]] = []
    for point, weight in weights.items():
        if runs and runs[-1][1] == point - 1:
            first, _, start, step = runs[-1]
            step = weight - start if point == first + 1 else step
            if step in (0, 1) and weight == start + step * (point - first):
                runs[-1] = [first, point, start, step]
                continue
        runs.append([point, point, weight, 0])
    print_array("weight_run weights", ("{{{:#x},{:#x},{:#x},{}}}".format(*run) for run in runs))


def connect(socket: str) -> Cursor:
    server = pymysql.connect(unix_socket=socket, user="root", autocommit=True).cursor()
    server.execute("SET sql_log_bin = 0, sql_mode = ''")
    server.execute("CREATE DATABASE IF NOT EXISTS generate_charsets")
    server.execute("USE generate_charsets")
    server.execute("CREATE TABLE IF NOT EXISTS bytes (b VARBINARY(4)) ENGINE=MEMORY")
    return server


def main() -> None:
    servers = [connect(socket) for socket in sys.argv[1:]]
    listed: dict[tuple[str, int], list[Cursor]] = {}
    for server in servers:
        server.execute("SELECT character_set_name, maxlen FROM information_schema.character_sets")
        for name, max_bytes in server.fetchall():
            listed.setdefault((canonical(name), max_bytes), []).append(server)
    print("/* Written by scripts/generate_charsets.py from real servers' answers. */\n")
    rows = [print_set(name, size, listed[name, size]) for name, size in sorted(listed)]
    print("static const bl_charset charsets[] = {\n    " + ",\n    ".join(rows) + "};\n")
    print_array("collation_run collations", collation_runs(servers, [n for n, _ in sorted(listed)]))
    print_weights(servers)


if __name__ == "__main__":
    main()
