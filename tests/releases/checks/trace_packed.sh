# shellcheck shell=bash
# What a release has packed replays, and today's executable can pack a release's trace.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

cp /usr/bin/date program
as_released record sh -c './program +%N; echo "$$" >&2'
expect_outcome record exit=0
rm program

check "$RELEASED" pack -o by-release.tar.zst "$TRACE"
check "$REPRISE" pack -o by-today.tar.zst "$TRACE"
check "$RELEASED" pack "$TRACE"
cp -r "$TRACE" in-place
rm -r "$TRACE" "$_RR_TRACE_DIR"

for trace in by-release.tar.zst by-today.tar.zst in-place; do
    expect_replay "$trace"
done
expect_same_description by-release.tar.zst
expect_same_description in-place
