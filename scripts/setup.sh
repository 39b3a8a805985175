#!/bin/sh
# Usage: setup.sh PART... Installs what is missing of each part, and says what it installs.
#
#   build    compiler and libraries          test    PostgreSQL, and other tools for tests
#   servers  MariaDB; MySQL with micromamba  python  pinned Python tools, in a virtual environment
#   clang    formatter, analyser and fuzzer  java    a JDK and Maven, for Kafka and Debezium
#   package  tools that make a .deb          bench   GNU time, valgrind, and peers from apt
#
# System packages come from apt, as root or through sudo. The rest goes into ~/.cache/binlane.
set -eu
cd "$(dirname "$0")/.."
cache=${BINLANE_CACHE:-$HOME/.cache/binlane}
PATH=$PATH:/usr/sbin
export DEBIAN_FRONTEND=noninteractive

say() {
    echo "setup: $*" >&2
}

need_postgres() {
    ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || echo postgresql
}

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev make cmake ninja-build pkg-config libssl-dev libsodium-dev \
            libdeflate-dev zlib1g-dev libzstd-dev libsqlite3-dev libjansson-dev libpcre2-dev \
            librdkafka-dev libpq-dev libcurl4-openssl-dev libcivetweb-dev
        ;;
    servers)
        command -v python3 >/dev/null || echo python3
        command -v mariadbd >/dev/null || echo mariadb-server-core
        command -v mariadb-binlog >/dev/null || echo mariadb-client
        ;;
    # Tests and benchmarks also build the last release, which needs inih.
    test)
        echo libcmocka-dev libinih-dev openssl abigail-tools dpkg-dev git mandoc zsh zstd mydumper \
            galera-4 debian-archive-keyring systemd
        need_postgres
        ;;
    package) echo dpkg-dev ;;
    python)
        python3 -c 'import ensurepip' 2>/dev/null || echo python3 python3-venv
        command -v python3-config >/dev/null || echo python3-dev
        ;;
    clang) echo clang clang-format clang-tidy libclang-rt-dev ;;
    bench)
        echo time git libinih-dev pgloader mydumper valgrind
        need_postgres
        ;;
    java)
        command -v mvn >/dev/null || echo maven
        command -v javac >/dev/null || echo default-jdk-headless
        ;;
    *) say "there is no part called $1" && exit 2 ;;
    esac
}

is_installed() {
    # Some of the names are provided by a package of another name, as pkg-config is by pkgconf.
    dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null | grep -q '^installed' ||
        command -v "$1" >/dev/null
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo env DEBIAN_FRONTEND=noninteractive "$@"
    else
        say "there is no sudo here. Run this as root, then try again: $*"
        exit 1
    fi
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "there is no apt here, so these are taken to be installed:" "$@"
        return
    fi
    wanted=
    for package; do
        is_installed "$package" || wanted="$wanted $package"
    done
    [ -n "$wanted" ] || return 0
    say "installing with apt:$wanted"
    as_root apt-get update -qq || say "apt-get update failed; trying the lists that are here"
    # With --no-remove, apt stops rather than replace a database server that is already here.
    # shellcheck disable=SC2086
    as_root apt-get install -y -qq --no-install-recommends --no-remove \
        -o DPkg::Lock::Timeout=120 $wanted >/dev/null
}

install_mysql() {
    folder=$cache/servers/mysql-$1
    shift
    [ -x "$folder/bin/mysqld" ] && return
    say "installing $* from conda-forge into $folder"
    rm -rf "$folder"
    if ! micromamba create -q -y -p "$folder" -c conda-forge "$@" >/dev/null; then
        rm -rf "$folder"
        say "could not install $*; tests that need it will be skipped"
    fi
}

install_servers() {
    if ! command -v micromamba >/dev/null; then
        [ -d "$cache/servers" ] || say "without micromamba there is no MySQL, so MariaDB is used"
        return
    fi
    install_mysql 8.4.2 mysql-server=8.4.2 mysql-client=8.4.2
    [ "$1" = all ] || return 0
    install_mysql 5.7 mysql=5.7
    install_mysql 8.0.33 mysql-server=8.0.33 mysql-client=8.0.33
    install_mysql 9.6.0 mysql-server=9.6.0 mysql-client=9.6.0
}

# Usage: install_mariadb VERSION DEBIAN-SUITE
install_mariadb() {
    folder=$cache/servers/mariadb-$1
    [ -f "$folder/bootstrap.sql" ] && return
    command -v apt-get >/dev/null || return 0
    say "unpacking MariaDB $1 from Debian $2 into $folder"
    rm -rf "$folder"
    if ! scripts/unpack-mariadb.sh "$2" "$folder"; then
        rm -rf "$folder"
        say "could not get it; tests that need it will be skipped"
    fi
}

# Usage: unpack PACKAGE PATH NAME. Installing these packages would also start a system service.
unpack() {
    [ -e "$cache/$3" ] && return
    command -v apt-get >/dev/null || return 0
    say "unpacking $2 of $1 into $cache/$3"
    work=$(mktemp -d)
    if (cd "$work" && download "$1" && dpkg-deb -x ./*.deb .); then
        mv "$work$2" "$cache/$3" || true
    fi
    [ -e "$cache/$3" ] || say "could not get it; tests that need it will be skipped"
    rm -rf "$work"
}

download() {
    apt-get download -qq "$1" 2>/dev/null ||
        { as_root apt-get update -qq && apt-get download -qq "$1"; }
}

install_python_tools() {
    venv=$cache/venv
    cmp -s scripts/requirements.txt "$venv/requirements.txt" && return
    say "installing the Python tools of scripts/requirements.txt into $venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt "$venv/requirements.txt"
}

packages=
for part; do
    packages="$packages $(packages_of "$part")"
done
mkdir -p "$cache"
# shellcheck disable=SC2086
install_packages $packages

parts=" $* "
case $parts in
*" servers "*" test "* | *" servers test "*)
    install_servers all
    install_mariadb 11.8 trixie
    [ "${BINLANE_TEST_ALL:-}" != 1 ] || install_mariadb 10.5 bullseye
    [ -f /usr/lib/mysql/plugin/auth_ed25519.so ] ||
        unpack mariadb-server /usr/lib/mysql/plugin mariadb-plugins
    command -v promtool >/dev/null || unpack prometheus /usr/bin/promtool promtool
    ;;
*" servers "*) install_servers default ;;
esac
case $parts in
*" python "*) install_python_tools ;;
esac
