#!/bin/bash
# Usage: build-zydis.sh [--if-too-old] PREFIX
#
# Builds a static Zydis 4 in PREFIX, unless it is there already. `make dist` needs one, and no distribution packages
# one; and Ubuntu 22.04 has only Zydis 3. The source comes from the system's own apt mirror, checked against the
# distribution's keys. Nothing outside PREFIX changes.
set -euo pipefail

fail() {
    echo "$0: $*" >&2
    exit 1
}

# A Zydis that is missing altogether is for CMake to report.
is_too_old() {
    local macros
    macros=$(${CC:-cc} -dM -E -include Zydis/Zydis.h -x c /dev/null 2>/dev/null) || return 1
    grep -qE '^#define ZYDIS_VERSION .*0x000[0-3][0-9a-fA-F]{12}' <<<"$macros"
}

# Prints a sources.list.
list_archive() {
    local origin=Debian components=main suite mirror
    # shellcheck source=/dev/null
    source /etc/os-release
    suite=${UBUNTU_CODENAME:-${VERSION_CODENAME-}}
    [[ -z ${UBUNTU_CODENAME-} ]] || origin=Ubuntu components=universe
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Origin: $origin" "Release: $suite" | sed -n 1p)
    [[ -n $mirror ]] || fail "apt knows no mirror of $origin $suite; run apt-get update"
    [[ $suite != jammy ]] || suite=noble
    printf "%s [arch=amd64 signed-by=/usr/share/keyrings/${origin,}-archive-keyring.gpg] %s $suite $components\n" \
        deb "$mirror" deb-src "$mirror"
}

# Of Zycore, Zydis needs only the headers.
fetch_sources() {
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" -o Dir::State::Status=/dev/null
        -o APT::Sandbox::User="$(id -un)")
    mkdir -p lists/partial cache
    "${apt[@]}" -o Acquire::Languages=none update
    "${apt[@]}" source --only-source zydis
    "${apt[@]}" download libzycore-dev
    mv zydis-*/ zydis
    dpkg-deb --extract libzycore-dev_*.deb zycore
}

# Zydis's own build would want Zycore as a library.
build() {
    mkdir "$prefix/"{include,lib,licences}
    cp -r zydis/include/Zydis zycore/usr/include/Zycore "$prefix/include"
    ${CC:-cc} -c -O2 -fPIC -DNDEBUG -I"$prefix/include" -Izydis/src zydis/src/*.c
    ar rcs "$prefix/lib/libZydis.a" ./*.o
    cp zydis/LICENSE "$prefix/licences/zydis"
    cp zycore/usr/share/doc/libzycore-dev/copyright "$prefix/licences/zycore-c"
    printf 'zydis %s\nzycore-c %s\n' "$(dpkg-parsechangelog -l zydis/debian/changelog -S Version)" \
        "$(dpkg-deb --field libzycore-dev_*.deb Version)" >"$prefix/versions"
}

if [[ $1 == --if-too-old ]]; then
    is_too_old || exit 0
    shift
fi
prefix=$(realpath -m "$1")
[[ ! -e $prefix/versions ]] || exit 0
command -v apt-get >/dev/null || fail "Zydis 4 is fetched with apt; without it, build and install Zydis 4 yourself"

echo "Building Zydis from the distribution's source"
rm -rf "$prefix"
mkdir -p "$prefix/work"
cd "$prefix/work"
list_archive >sources.list

exec 3>&2 >log 2>&1
trap '(($? == 0)) || tail -n 30 log >&3' EXIT
fetch_sources
build
rm -rf "$prefix/work"
