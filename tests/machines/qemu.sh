#!/bin/bash
# Usage: qemu.sh BUILD COMMAND...
#
# Runs a command as root in an emulated machine, with Debian 12's Linux 6.1, one Intel processor and no network.
# The machine sees this one's files read-only, and has its own /tmp and its own places for what tests write. What
# they leave in BUILD/tests/work comes back as BUILD/machines/qemu/work. QEMU_CPU names another model.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
checkout=$(realpath "$here/../..")
build=$(realpath "$1")
boot=$build/machines/linux-6.1
exchange=$build/machines/qemu

# What it takes to mount a directory of the host's, each after those that it needs.
modules=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache 9pnet 9pnet_virtio 9p)

fetch_kernel() {
    local index
    echo "Fetching Debian 12's kernel"
    rm -rf "$boot"
    mkdir -p "$boot/initramfs/"{bin,modules,host,exchange}
    mmdebstrap --quiet --variant=extract --include=linux-image-amd64,busybox-static bookworm "$boot/packages"
    for index in "${!modules[@]}"; do
        cp "$(find "$boot/packages" -name "${modules[index]}.ko")" "$boot/initramfs/modules/$((10 + index)).ko"
    done
    cp "$boot/packages/bin/busybox" "$boot/initramfs/bin"
    mv "$boot/packages/boot/"vmlinuz-6.1.* "$boot/vmlinuz"
    rm -rf "$boot/packages"
}

[[ -e $boot/vmlinuz ]] || fetch_kernel
rm -rf "$exchange"
mkdir -p "$exchange" "$build/Testing" "$build/tests/"{work,traces}
cp "$here/qemu-init.sh" "$boot/initramfs/init"
(cd "$boot/initramfs" && find . | cpio --quiet --create --format=newc) >"$exchange/initramfs.cpio"
echo "$checkout" >"$exchange/checkout"
echo "$build" >"$exchange/build"
echo "cd ${PWD@Q} && $(printf '%q ' "${@:2}")" >"$exchange/command"

# QEMU 7.2 reads the frame of a program's iretq as if for the kernel, which SMAP forbids.
# With -icount the machine's clock follows its instructions, so a slow or busy host does not make tests time out.
share=local,security_model=none,multidevs=remap
qemu-system-x86_64 -nodefaults -no-reboot -display none -serial stdio -accel tcg -icount shift=1 -m 2G \
    -cpu "${QEMU_CPU:-Skylake-Client},-smap,check=off" -kernel "$boot/vmlinuz" -initrd "$exchange/initramfs.cpio" \
    -append 'console=ttyS0 quiet loglevel=3 panic=-1 mitigations=off cryptomgr.notests' \
    -virtfs "$share,mount_tag=host,path=/,readonly=on" -virtfs "$share,mount_tag=exchange,path=${exchange//,/,,}" \
    </dev/null

if [[ ! -s $exchange/status ]]; then
    echo "$0: the emulated machine stopped before the command ended" >&2
    exit 1
fi
exit "$(<"$exchange/status")"
