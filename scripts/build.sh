#!/bin/sh
# Usage: build.sh FOLDER [CMAKE-OPTION...]. Configures the folder and builds BUILD_TARGET, or all.
set -eu
cd "$(dirname "$0")/.."
folder=$1
shift

if [ ! -f "$folder/CMakeCache.txt" ]; then
    if command -v ninja >/dev/null; then set -- -G Ninja "$@"; fi
    if command -v ccache >/dev/null; then set -- -DCMAKE_C_COMPILER_LAUNCHER=ccache "$@"; fi
fi
mkdir -p "$folder"
if ! cmake -S . -B "$folder" "$@" >"$folder/configure.log" 2>&1; then
    cat "$folder/configure.log" >&2
    echo "Cannot configure the build. On Debian or Ubuntu, 'make setup' installs what it needs." >&2
    exit 1
fi
cmake --build "$folder" --target "${BUILD_TARGET:-all}" --parallel "${JOBS:-$(nproc)}"
