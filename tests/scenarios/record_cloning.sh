# shellcheck shell=bash
# Where a file system shares blocks, mapped files and large reads take no room in a trace. Elsewhere they are
# copied. Either way the trace outlives the originals. With no such file system at hand, the test is skipped.

cat >reader.py <<'END'
import hashlib, mmap, os, sys
digest = hashlib.sha1()
with open('read', 'r+b', buffering=0) as file:
    digest.update(os.pread(file.fileno(), 300_000, 5_000_001))
    while block := file.read(200_000):
        digest.update(block)
    # A window that was cloned before a change must not stand for what is read after it.
    os.pwrite(file.fileno(), b'changed', 15_900_000)
    digest.update(os.pread(file.fileno(), 100_000, 15_850_000))
with open('mapped', 'rb') as file:
    digest.update(mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ))
print(digest.hexdigest())
END
reader=$PWD/reader.py

has_settled() {
    (($(date +%s%3N) - $(stat -c %.3Z mapped | tr -d .) > 100))
}

# record_reader [FLAG...]: works in the current directory, and leaves the originals changed.
record_reader() {
    TRACE=$PWD/trace
    export _RR_TRACE_DIR=$PWD/traces
    rm -rf "$TRACE" "$_RR_TRACE_DIR"
    head -c 16000000 /dev/urandom >"read"
    head -c 4000000 /dev/urandom >mapped
    await has_settled
    record "$@" python3 -I -S "$reader"
    expect_outcome record exit=0
    sync -f .
    shared_files=$(filefrag -v mapped | grep -c shared || true)
    shared_reads=$(filefrag -v read | grep -c shared || true)
    dd if=/dev/zero of=read bs=1M count=16 conv=notrunc status=none
    rm mapped
    expect_replay "$TRACE"
    check "$REPRISE" verify "$TRACE"
}

expect_copied_reads() {
    check [ ! -e "$TRACE/reads" ]
    check [ "$(stat -c %s "$TRACE/events")" -gt 16000000 ]
}

expect_cloned_reads() {
    check [ "$shared_reads" -gt 0 ]
    check [ "$(stat -c %s "$TRACE/events")" -lt 2000000 ]
}

# The current directory is on a file system that shares blocks.
try_cloning() {
    record_reader --no-read-cloning
    expect_copied_reads
    check [ "$shared_files" -gt 0 ]

    record_reader --no-file-cloning
    expect_cloned_reads
    check [ "$shared_files" = 0 ]

    record_reader
    expect_cloned_reads
    check [ "$shared_files" -gt 0 ]

    cp -r "$TRACE" "$WORK/copy"
    expect_replay "$WORK/copy"
    printf 'other' | dd of="$WORK/copy/reads" bs=1 seek=100000 conv=notrunc status=none
    for command in verify "replay -a"; do
        # shellcheck disable=SC2086 # The command has a flag.
        run damaged "$REPRISE" $command "$WORK/copy"
        expect_complaint damaged exit=65
        check grep -q 'reads file has changed' "$WORK/damaged.err"
    done
}

if [[ -n ${MOUNTED-} ]]; then
    cd "$MOUNTED" || exit
    try_cloning
    exit
fi

has_cloned=false
if ! cp --reflink=always reader.py probe 2>/dev/null; then
    record_reader
    expect_copied_reads
elif [[ $(stat -f -c %T .) == @(xfs|btrfs) ]]; then
    try_cloning
    has_cloned=true
fi

# Each image is mounted in a namespace of its own, and so goes when its test ends.
for kind in xfs btrfs; do
    mkdir -p "$WORK/$kind/mount"
    truncate -s 320M "$WORK/$kind/image"
    mount=(mount -o loop "$WORK/$kind/image" "$WORK/$kind/mount")
    check "mkfs.$kind" -q "$WORK/$kind/image" >/dev/null
    if ! unshare --mount "${mount[@]}"; then
        echo "Left out $kind, which cannot be mounted here."
        continue
    fi
    # shellcheck disable=SC2016 # The inner shell expands its own arguments.
    env MOUNTED="$WORK/$kind/mount" WORK="$WORK/$kind" unshare --mount \
        bash -c '"${@:2}" && source "$1" && source "$0"' "${BASH_SOURCE[0]}" "$HARNESS" "${mount[@]}"
    has_cloned=true
done
"$has_cloned" || skip "copying works, but there is no XFS or Btrfs here to clone on."
