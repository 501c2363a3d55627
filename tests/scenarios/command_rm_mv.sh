# shellcheck shell=bash
# `rm` and `mv` keep `latest-trace` right, harm no other trace, and leave alone what is not a finished trace.

use_private_trace_directory
traces=$_RR_TRACE_DIR

latest_is() {
    [[ $(readlink "$traces/latest-trace") == "$1" ]]
}

is_stored() {
    find "$traces/.store" -name 'file-*' -exec cmp -s {} "$1" ';' -print | grep -q .
}

# refused OUTCOME ARGUMENT...
refused() {
    run refused "$REPRISE" "${@:2}"
    expect_complaint refused "$1"
}

"$REPRISE" record true
run record "$REPRISE" record date +%N
"$REPRISE" record uname >/dev/null
check is_stored /usr/bin/uname
env -u REPRISE_STATES_MIB "$REPRISE" replay -aq --save-every=10000
check [ -n "$(ls "$traces/.states")" ]

check "$REPRISE" rm latest-trace
check rmdir "$traces/.states"
check [ ! -e "$traces/uname-0" ]
check latest_is date-0
is_stored /usr/bin/uname && fail "the store still has uname"
check is_stored /usr/bin/date
expect_replay

check "$REPRISE" mv date-0 'nouveau nom é'
check latest_is 'nouveau nom é'
expect_replay
refused exit=73 mv 'nouveau nom é' true-0
refused exit=73 mv 'nouveau nom é' "$traces/true-0/"
refused exit=73 mv true-0 latest-trace
refused exit=2 mv true-0
refused exit=2 rm

mkdir kept
check "$REPRISE" mv "$traces/nouveau nom é/" kept/
check latest_is true-0
expect_replay 'kept/nouveau nom é'

# To another file system and back.
if [[ -w /dev/shm && $(stat -c %d /dev/shm) != $(stat -c %d .) ]]; then
    away=$(mktemp -d /dev/shm/reprise-test.XXXXXX)
    trap 'rm -rf "$away"' EXIT
    check "$REPRISE" mv 'kept/nouveau nom é' "$away/there"
    check [ -z "$(ls -A kept)" ]
    is_stored /usr/bin/date && fail "the store still has date"
    check "$REPRISE" mv "$away/there" 'kept/nouveau nom é'
    check [ -z "$(ls -A "$away")" ]
    expect_replay 'kept/nouveau nom é'
else
    echo "Left out moving between file systems, as /dev/shm is not a second one."
fi

"$REPRISE" pack -o one.tar.zst true-0 2>/dev/null
check "$REPRISE" mv one.tar.zst two.tar.zst
check "$REPRISE" rm two.tar.zst
check [ ! -e two.tar.zst ]

mkdir -p papers tree/branch
echo thesis >papers/thesis
for name in papers papers/thesis tree missing "$traces" ''; do
    refused exit=65 rm "$name"
    refused exit=65 mv "$name" other
done
refused exit=65 rm --force tree
check [ -f papers/thesis ]
check "$REPRISE" rm --force papers
check [ ! -e papers ]

# What a link inside a trace leads to is not the trace's.
ln -s "$PWD/tree" "kept/nouveau nom é/link"
check "$REPRISE" rm 'kept/nouveau nom é/'
check [ -d tree/branch ]

mkfifo gate
"$REPRISE" record sh -c 'echo started; read -r line <gate; echo ended' >running.out 2>running.err &
recorder=$!
await grep -q started running.out
refused exit=65 rm sh-0
check grep -q 'still being recorded' "$WORK/refused.err"
refused exit=65 mv sh-0 other
refused exit=65 pack sh-0
check "$REPRISE" rm --force sh-0
echo >gate
check wait "$recorder"
check grep -q ended running.out
check latest_is true-0

# One bad name does not stop the rest, and the last trace takes everything with it.
refused exit=65 rm missing true-0
check [ -z "$(find "$traces" -mindepth 1 -not -name .store)" ]
