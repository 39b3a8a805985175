#!/bin/sh
# Runs every check, and fails at the end if any of them did.
set -u
cd "$(dirname "$0")/.." || exit 1
tools=${BINLANE_CACHE:-$HOME/.cache/binlane}/venv/bin
failed=

check() {
    name=$1
    shift
    echo "lint: $name"
    "$@" || failed="$failed $name"
}

files() {
    find . \( -name build -o -name '.?*' -o -name target \) -prune -o -type f -name "$1" -print
}

format_c() {
    files '*.[ch]' | xargs clang-format --dry-run --Werror
}

strict_build() {
    CC=$1 scripts/build.sh "build/lint-$1" -DBINLANE_WERROR=ON -DBINLANE_TESTS=ON \
        -DBINLANE_PYTHON=ON >build/lint.log ||
        { grep -v '^\[' build/lint.log && return 1; }
}

# The analyser's default budget for a function is seven times this, which is too slow for CI.
tidy() {
    files '*.c' | xargs -n 4 -P "${JOBS:-2}" clang-tidy --quiet -p build/lint-clang \
        --extra-arg=-fno-caret-diagnostics \
        --extra-arg=-Xclang --extra-arg=-analyzer-config \
        --extra-arg=-Xclang --extra-arg=max-nodes=30000
}

types() {
    files '*.py' | grep -v '/tests/' | xargs "$tools/mypy" --config-file mypy.ini
}

mkdir -p build
check clang-format format_c
check ruff "$tools/ruff" check --quiet
check ruff-format "$tools/ruff" format --check --quiet
check mypy types
check gcc strict_build gcc
check layers python3 scripts/check_layers.py build/lint-gcc
check clang strict_build clang
check clang-tidy tidy

if [ -n "$failed" ]; then
    echo "lint: failed:$failed" >&2
    exit 1
fi
