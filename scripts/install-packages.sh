#!/bin/bash
# Usage: install-packages.sh [build|deb|demo|test|mcp-client|soak|real|real-slice|editors|machines|test-install|fuzz|bench|bench-causes|bench-chaos|lint]...
#
# Installs what the named jobs need and the machine lacks. Where it cannot, it says what to install.
set -euo pipefail

packages=(gcc libc6-dev make cmake dpkg-dev pkg-config libzydis-dev libzstd-dev libxxhash-dev libelf-dev
    libdw-dev libdebuginfod-dev libiberty-dev libcmocka-dev libjansson-dev libarchive-dev zlib1g-dev)
for job in "$@"; do
    case $job in
    build) ;;
    deb) packages+=(git) ;;
    test-install) packages+=(busybox-static musl-tools) ;;
    demo) packages+=(gdb) ;;
    test)
        packages+=(binutils bsdutils btrfs-progs dwz e2fsprogs g++ gdb git groff-base libc6-dbg openssl parallel perl
            python3 python3-pytest redis-server strace util-linux xfsprogs zsh zstd)
        ;;
    mcp-client) command -v npm >/dev/null || packages+=(nodejs npm) ;;
    soak) packages+=(nodejs) ;;
    real)
        packages+=(bsdutils bubblewrap busybox-static chromium crun default-jdk-headless fio g++ gdb golang-go iproute2 libpython3.11-testsuite
            nginx-light ninja-build nodejs postgresql python3-numpy redis-server rustc sqlite3 strace stress-ng
            util-linux vim)
        ;;
    real-slice) packages+=(g++ ninja-build nodejs python3 redis-server sqlite3 util-linux) ;;
    editors) packages+=(elpa-dap-mode emacs-nox nodejs python3-jsonschema unzip) ;;
    machines) packages+=(cpio debian-archive-keyring mmdebstrap qemu-system-x86) ;;
    fuzz) packages+=(clang libclang-rt-dev) ;;
    bench) packages+=(clang default-jdk-headless libclang-rt-dev libomp-dev gdb nodejs python3 python3-coverage redis-server sqlite3 strace util-linux valgrind xz-utils) ;;
    bench-causes) packages+=(g++ libjsmn-dev libstb-dev patch rustc valgrind) ;;
    bench-chaos) packages+=(cargo g++ libgtest-dev util-linux valgrind) ;;
    lint) packages+=(clang-format clang-tidy eslint flake8 git mypy shellcheck) ;;
    *)
        echo "$0: unknown job '$job'" >&2
        exit 2
        ;;
    esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the next step fails, install your system's equivalents of:" >&2
    echo "  ${packages[*]}" >&2
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    # A library may be listed once for each architecture.
    states=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null || true)
    grep -qx installed <<<"$states" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    apt=(sudo "${apt[@]}")
fi

echo "Installing ${missing[*]}"
# One unreachable source fails the update, yet the packages may well come from another.
"${apt[@]}" update || echo "apt-get update failed; trying the package lists as they are" >&2
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
