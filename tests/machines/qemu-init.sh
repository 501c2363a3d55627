#!/bin/busybox sh
# shellcheck shell=dash
# The first process of the machine that qemu.sh starts. If it fails, the kernel panics and QEMU ends.
set -eu
/bin/busybox --install -s /bin

for module in /modules/*; do
    insmod "$module"
done
mount -t 9p -o trans=virtio,msize=512000,cache=loose,ro host /host
mount -t 9p -o trans=virtio,msize=512000 exchange /exchange
checkout=$(cat /exchange/checkout)
build=$(cat /exchange/build)

# Either may be under /tmp, which is about to be covered.
mkdir /checkout /build
mount --bind "/host$checkout" /checkout
mount --bind "/host$build" /build

mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mkdir /host/dev/pts /host/dev/shm
mount -t devpts -o ptmxmode=666 devpts /host/dev/pts
ln -s /proc/self/fd /host/dev/fd
ln -s fd/0 /host/dev/stdin
ln -s fd/1 /host/dev/stdout
ln -s fd/2 /host/dev/stderr
for directory in /dev/shm /run /tmp /var/tmp; do
    mount -t tmpfs -o size=4g tmpfs "/host$directory"
done
mkdir -p "/host$checkout"
mount --bind /checkout "/host$checkout"
mkdir -p "/host$build"
mount --bind /build "/host$build"
for directory in Testing tests/work tests/traces; do
    mount -t tmpfs -o size=4g tmpfs "/host$build/$directory"
done
mkdir /host/run/exchange
mount --move /exchange /host/run/exchange
ip link set lo up
stty -onlcr

# Under a mere chroot, no process could make a user namespace. The pipe keeps the console from being a terminal.
export PATH=/usr/bin:/bin:/usr/sbin:/sbin HOME=/tmp
# shellcheck disable=SC2016 # The inner shell expands its own arguments.
exec switch_root /host /bin/bash -c '
    bash /run/exchange/command </dev/null 2>&1 | cat
    echo "${PIPESTATUS[0]}" >/run/exchange/status
    cp -r "$0/tests/work" /run/exchange
    echo 0 >/proc/sys/kernel/printk
    echo o >/proc/sysrq-trigger
    sleep infinity' "$build"
