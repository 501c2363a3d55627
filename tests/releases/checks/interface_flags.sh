# shellcheck shell=bash
# Every command and flag in a release's help is still listed and accepted, with a value if it took one.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

# expect_listed [COMMAND]: leaves the release's flags in the file `flags`.
expect_listed() {
    flags_of "$RELEASED" "$@" >flags
    flags_of "$REPRISE" "$@" >today
    local long kind short
    # A flag may gain a short form.
    while read -r long kind short; do
        grep -q -- "^$long $kind $short" today || fail "reprise $* has lost the $kind $long $short"
    done <flags
}

# expect_accepted COMMAND value|switch FLAG. A flag that took a value would swallow --help.
expect_accepted() {
    if [[ $2 == switch ]]; then
        run flag "$REPRISE" "$1" "$3" --help
        expect_outcome flag exit=0
        expect_line flag "^Usage: reprise $1"
    else
        run flag "$REPRISE" "$1" "$3"
        expect_outcome flag exit=2
        expect_mention flag "$3 needs a value"
    fi
}

expect_listed
check grep -qx -- '--mark-stdio switch -M' flags

commands_of "$RELEASED" >commands
check grep -qx record commands
while read -r command; do
    grep -qx "$command" <(commands_of "$REPRISE") || fail "the command $command is gone"
    expect_listed "$command"
    while read -r long kind short; do
        for flag in $long $short; do
            expect_accepted "$command" "$kind" "$flag" </dev/null
            echo "$command $flag $kind" >>pinned
        done
    done <flags
done <commands

# Should the layout of the help change, this test must not go on passing with nothing to check.
check grep -qx 'record -o value' pinned
check grep -qx 'replay --autopilot switch' pinned
