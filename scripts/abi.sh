#!/bin/sh
# Usage: abi.sh check|save. Compares the shared library with the released ABI, or replaces that.
# Additions pass. A removal or a change fails, and needs a new soname.
set -eu
cd "$(dirname "$0")/.."
baseline=tests/released/libbinlane.abi
current=build/abi/libbinlane.abi

mkdir -p build/abi
export CC=gcc BUILD_TARGET=binlane_shared
# abidw tells public headers by their names alone, and a private one is also called config.h.
rename="-fdebug-prefix-map='$PWD/src/base/config.h'=private.h"
if ! scripts/build.sh build/abi -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS="$rename" \
    >build/abi/build.log; then
    cat build/abi/build.log >&2
    exit 1
fi
abidw --headers-dir include/binlane --drop-private-types --exported-interfaces-only \
    --drop-undefined-syms --no-architecture --no-corpus-path --no-comp-dir-path --no-elf-needed \
    --no-show-locs --no-parameter-names --short-locs --type-id-style hash \
    --out-file $current build/abi/libbinlane.so

case $1 in
save) cp $current $baseline ;;
check) abidiff --no-default-suppression --no-added-syms $baseline $current ;;
*) echo "usage: abi.sh check|save" >&2 && exit 2 ;;
esac
