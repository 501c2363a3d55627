# shellcheck shell=bash
# A release's trace replays if its large reads were cloned, which takes a file system that shares blocks.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

mkdir mount
truncate -s 320M image
check mkfs.xfs -q image
unshare --mount mount -o loop image mount || skip "an image of XFS cannot be mounted here."

# The mount goes with its namespace. A file that has only just changed is not cloned, hence the sleep.
# shellcheck disable=SC2016 # The inner shell expands its own arguments.
run record unshare --mount sh -ec 'mount -o loop image mount
    head -c 4000000 /dev/urandom >mount/input
    sleep 0.2
    "$0" record -o mount/trace cksum mount/input
    cp -r mount/trace "$1"' "$RELEASED" "$TRACE"
expect_outcome record exit=0
check [ -s "$TRACE/reads" ]
expect_replay "$TRACE"
expect_same_description "$TRACE"
