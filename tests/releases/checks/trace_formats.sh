# shellcheck shell=bash
# A release's trace keeps its format when it is packed or moved, and the release refuses one in a newer format.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

format_of() {
    "$REPRISE" traceinfo "$1" | sed -nE 's/^ *"format": ([0-9]+),$/\1/p'
}

as_released record date +%N
old=$(cut -d' ' -f2 "$TRACE/version")
cp -r "$TRACE" before
check "$REPRISE" pack -o old.tar.zst "$TRACE"
check "$REPRISE" mv "$TRACE" ./moved
check diff -r before moved
for trace in old.tar.zst ./moved; do
    check [ "$(format_of "$trace")" = "$old" ]
    expect_replay "$trace"
    as_released expect_replay "$trace"
done

if ((old == 1)); then
    run verify "$REPRISE" verify ./moved
    expect_mention verify 'its gaps are unknown'
    run info "$REPRISE" traceinfo ./moved
    expect_line info '"gaps": null'
fi

record date +%N
new=$(format_of "$TRACE")
check [ "$(<"$TRACE/version")" = "reprise $new" ]
((new > old)) || exit 0
check "$REPRISE" pack -o new.tar.zst "$TRACE"
for trace in "$TRACE" new.tar.zst; do
    for command in 'replay -a' verify ps dump traceinfo; do
        # shellcheck disable=SC2086 # It may be two words.
        run refusal "$RELEASED" $command "$trace"
        expect_complaint refusal exit=65
        expect_mention refusal "format $new, which is newer"
    done
done
