# shellcheck shell=bash
# Help and the man page cover every command and flag; slips get a suggestion; colour can be declined.

use_private_trace_directory
run usage "$REPRISE" --help
expect_outcome usage exit=0
mapfile -t commands < <(sed -nE '/^With/q; s/^  ([a-z]+) .*/\1/p' "$WORK/usage.out")
check [ "${commands[0]}" = record ]

"$REPRISE" _manual >reprise.1
run manual groff -man -ww -Tascii -P-cbou -rLL=200n reprise.1
check [ ! -s "$WORK/manual.err" ]

for command in "${commands[@]}"; do
    run help "$REPRISE" "$command" --help
    expect_outcome help exit=0
    expect_line help "^Usage: reprise $command"
    expect_line help '^Examples:'
    expect_same "$WORK/help.out" <("$REPRISE" help "$command")
    expect_line manual "^   reprise $command"
    while read -r flag; do
        expect_line manual "^ {7}(-., )?$flag"
        echo "$command $flag" >>documented
    done < <(sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p' "$WORK/help.out")
done
check grep -qx 'replay --autopilot' documented

# complains OUTCOME TEXT ARGUMENT...
complains() {
    run slip "$REPRISE" "${@:3}"
    expect_complaint slip "$1"
    expect_mention slip "$2"
    check [ ! -s "$WORK/slip.out" ]
}

complains exit=69 'mean `reprise record' recrod true
complains exit=69 'mean `reprise traceinfo' -M trace
complains exit=69 'cannot run unlike-any-command' unlike-any-command
complains exit=69 'cannot run ./recrod' ./recrod
complains exit=2 'mean `replay' help repaly
complains exit=2 'mean --autopilot?' replay --autopilto
complains exit=2 'mean --output-trace-dir?' record --ouptut-trace-dir=x true
complains exit=2 'flag --unlike-any; see' ps --unlike-any
complains exit=2 '--json takes no value' ps --json=yes
complains exit=2 'flag -Z' replay --fullname -Zq
complains exit=65 missing.tar.zst missing.tar.zst

# A program is recorded, however like a command its name is.
cp /bin/echo recrod
check [ "$(PATH=$PWD:$PATH "$REPRISE" recrod ran)" = ran ]

run full bash -c '"$@" >/dev/full' - "$REPRISE" dump
expect_complaint full exit=74

ln -s "$REPRISE" rr
check [ "$(./rr --version)" = 'rr version 5.9.0' ]
check grep -q '^reprise version ' <("$REPRISE" --version)

# colours SETTING...: how many lines of help have an escape sequence, on a terminal.
colours() {
    on_terminal env -u NO_COLOR TERM=xterm "$@" "$REPRISE" --help | grep -c $'\e' || true
}
check [ "$(colours)" -gt 0 ]
check [ "$(colours NO_COLOR=)" -gt 0 ]
check [ "$(colours NO_COLOR=1)" = 0 ]
check [ "$(colours TERM=dumb)" = 0 ]
check [ "$(grep -c $'\e' "$WORK/usage.out")" = 0 ]
