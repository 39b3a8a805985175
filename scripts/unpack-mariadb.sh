#!/bin/sh
# Usage: unpack-mariadb.sh SUITE FOLDER. Unpacks the MariaDB of another Debian release, together
# with that release's libraries, and writes FOLDER/bin with programs that run on this system.
set -eu
suite=$1
root=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The packages go through an apt of their own, which knows of nothing that is installed here.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
keys=/usr/share/keyrings/debian-archive-keyring.gpg
mkdir -p "$work/lists/partial" "$work/archives/partial"
touch "$work/status"
echo "deb [signed-by=$keys] ${mirror:-http://deb.debian.org/debian} $suite main" >"$work/sources.list"
cat >"$work/apt.conf" <<END
Dir::Etc::sourcelist "$work/sources.list";
Dir::Etc::sourceparts "-";
Dir::State::lists "$work/lists";
Dir::State::status "$work/status";
Dir::Cache "$work";
APT::Sandbox::User "$(id -un)";
Debug::NoLocking "true";
END
own_apt() {
    apt-get -c "$work/apt.conf" -qq "$@"
}

case $suite in
bullseye) series=-10.5 ;;
*) series= ;;
esac
own_apt update
own_apt install -y --download-only --no-install-recommends "mariadb-server-core$series" >/dev/null
(cd "$work/archives" && own_apt download "mariadb-server$series" "mariadb-client$series")
mkdir -p "$root/bin"
for package in "$work"/archives/*.deb; do
    dpkg-deb -x "$package" "$root"
done

libraries=$(find "$root/lib" "$root/usr/lib" -maxdepth 1 -name '*-linux-gnu' 2>/dev/null | paste -sd:)
loader=$(find "$root" -path '*-linux-gnu/ld-linux*' | head -n 1)
share=$(dirname "$(find "$root/usr/share" -type d -name english | head -n 1)")

# Usage: wrap NAME PROGRAM [OPTION...]
wrap() {
    printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@" %s\n' \
        "$loader" "$libraries" "$root/$2" "${3:-}" >"$root/bin/$1"
    chmod +x "$root/bin/$1"
}
wrap mariadb-binlog usr/bin/mariadb-binlog
wrap mariadb-dump usr/bin/mariadb-dump
wrap mariadbd usr/sbin/mariadbd \
    "--basedir='$root/usr' --plugin-dir='$root/usr/lib/mysql/plugin' --lc-messages-dir='$share'"

# For `mariadbd --bootstrap`, since mariadb-install-db would run the server without its libraries.
{
    echo "CREATE DATABASE mysql;"
    echo "USE mysql;"
    echo "SET @auth_root_socket = NULL;"
    for part in system_tables performance_tables system_tables_data; do
        cat "$share"/*_"$part".sql
    done
} >"$root/bootstrap.sql"
