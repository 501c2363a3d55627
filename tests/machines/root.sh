#!/bin/bash
# Usage: root.sh BUILD SUITE COMMAND...
#
# Runs a command in a minimal root of a Debian release, which is made on first use as BUILD/machines/SUITE. The
# checkout is the working directory, read-only. Mounts and processes are in namespaces that end with the command.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/../..")
root=$(realpath -m "$1/machines/$2")

make_root() {
    echo "Making a root of Debian $1"
    rm -rf "$root" "$root.new"
    mkdir -p "$root.new"
    mmdebstrap --quiet --variant=apt --include=make,mount "$1" "$root.new"
    # No package may start a service.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root.new/usr/sbin/policy-rc.d"
    mv "$root.new" "$root"
}

# show DIRECTORY: at the same path.
show() {
    mkdir -p "$root$1"
    mount --bind -o ro "$1" "$root$1"
}

if ((EUID != 0)); then
    echo "$0: making and entering a root takes privileges; run this as root" >&2
    exit 1
elif (($$ != 1)); then
    [[ -e $root ]] || make_root "$2"
    exec unshare --mount --pid --ipc --kill-child "$0" "$@"
fi

mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount --rbind /sys "$root/sys"
mount --rbind /dev "$root/dev"
show "$checkout"
# A linked worktree keeps its history elsewhere.
if history=$(git -C "$checkout" rev-parse --path-format=absolute --git-common-dir 2>/dev/null); then
    show "$history"
fi

# Under a mere chroot, no process could make a user namespace.
cd "$root"
pivot_root . mnt
export PATH=/usr/bin:/bin:/usr/sbin:/sbin
umount --lazy /mnt
cd "$checkout"
# This shell stays, to reap orphans.
env -i PATH="$PATH" HOME=/root SUDO_UID="$(stat -c %u .)" "${@:3}" || exit
