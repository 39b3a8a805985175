#!/usr/bin/env python3
"""Writes src/value/powers_of_ten.inc: the leading 128 bits of each power of ten, rounded up."""

import math
from fractions import Fraction

FIRST, LAST = -292, 324


def leading_bits(exponent: int) -> str:
    power = Fraction(10) ** exponent
    bits = math.ceil(power * Fraction(2) ** (127 - math.floor(exponent * math.log2(10))))
    assert bits.bit_length() == 128
    return f"{{0x{bits >> 64:016x}, 0x{bits % 2**64:016x}}},"


def main() -> None:
    print(f"/* 1e{FIRST} to 1e{LAST}, written by scripts/generate_powers.py. */")
    for first in range(FIRST, LAST + 1, 2):
        print(*map(leading_bits, range(first, min(first + 2, LAST + 1))))


if __name__ == "__main__":
    main()
