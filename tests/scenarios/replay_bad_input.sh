# shellcheck shell=bash
# A path that is no trace gets one line of explanation from every command that reads traces.

use_private_trace_directory
mkdir empty foreign
echo text >file
# rr's traces also have a version file, which starts with a bare number.
echo 85 >foreign/version
echo text >foreign/events

for command in "replay -a" ps dump; do
    read -ra words <<<"$command"
    for path in ./missing ./empty ./file ./foreign; do
        run refusal "$REPRISE" "${words[@]}" "$path"
        expect_complaint refusal exit=65
        check grep -qF "${path#./}" "$WORK/refusal.err"
    done
    check grep -qw rr "$WORK/refusal.err"

    # Nothing has been recorded, so there is no default.
    run refusal "$REPRISE" "${words[@]}"
    expect_complaint refusal exit=65

    run refusal "$REPRISE" "${words[@]}" --no-such-flag
    expect_complaint refusal exit=2
done
check [ -z "$(ls -A empty)" ]
