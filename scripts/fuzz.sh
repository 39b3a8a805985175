#!/bin/sh
# Usage: fuzz.sh SECONDS [NAME]. Runs tests/fuzz/fuzz_NAME.c, or each fuzzer, for that long.
# It starts from tests/fuzz/seeds/NAME and uses tests/fuzz/NAME.dict, where these exist.
set -eu
cd "$(dirname "$0")/.."
seconds=$1

if [ $# = 1 ]; then
    find tests/fuzz -name 'fuzz_*.c' | sed 's/.*fuzz_\(.*\)\.c/\1/' | sort |
        xargs -n 1 -P "${JOBS:-2}" scripts/fuzz.sh "$seconds"
    exit
fi

name=$2
work=build/fuzz/runs/$name
mkdir -p "$work/corpus"
set -- "$work/corpus"
if [ -d "tests/fuzz/seeds/$name" ]; then set -- "$@" "tests/fuzz/seeds/$name"; fi
if [ -f "tests/fuzz/$name.dict" ]; then set -- "$@" "-dict=tests/fuzz/$name.dict"; fi

if "build/fuzz/tests/fuzz/fuzz_$name" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=2048 \
    -artifact_prefix="$work/" "$@" >"$work/log" 2>&1; then
    echo "fuzz: $name: $(tail -n 1 "$work/log")"
else
    tail -n 60 "$work/log" >&2
    echo "fuzz: $name failed; its input and log are in $work" >&2
    exit 1
fi
