# shellcheck shell=bash
# The command that docs/flaky-tests.md gives for GNU parallel.

command -v parallel >/dev/null || skip "GNU parallel is not installed."
PATH=$(dirname "$REPRISE"):$PATH

share_out() {
    run parallel parallel --will-cite --halt now,fail=1 --term-seq TERM,60000,KILL,25 \
        reprise hunt --jobs 1 --seeds '{}0..{}9' -o 'failure-{}' ./flaky-test ::: 1 2 3
}

printf '#!/bin/sh\necho >>runs\n' >flaky-test
chmod +x flaky-test
share_out
expect_outcome parallel exit=0
check [ "$(wc -l <runs)" = 30 ]
for share in 1 2 3; do
    expect_line parallel "^No run failed, with seeds ${share}0\\.\\.${share}9"
done

# One run fails, and the hunts that parallel then ends clean up after themselves.
printf '#!/bin/sh\nmkdir first 2>/dev/null || exec sleep 1000\necho flaked\nexit 1\n' >flaky-test
share_out
expect_outcome parallel exit=1
is_tidy() {
    [[ -z $(find . -name '.hunt-*') ]]
}
await is_tidy
traces=(failure-*)
check [ ${#traces[@]} = 1 ]

reprise pack -o failure.tar.zst "${traces[0]}" >/dev/null
rm -r "${traces[0]}"
expect_replayed_text flaked failure.tar.zst
