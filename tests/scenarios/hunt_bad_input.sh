# shellcheck shell=bash
# Bad input gets one line of explanation, before anything has run.

use_private_trace_directory

# refuses OUTCOME WORD ARGUMENT...: the explanation must contain WORD.
refuses() {
    run refusal "$REPRISE" hunt "${@:3}"
    expect_complaint refusal "$1"
    check grep -qF -- "$2" "$WORK/refusal.err"
    check [ ! -s "$WORK/refusal.out" ]
    check [ ! -e ran ]
    check [ -z "$(find "$WORK" -name '.hunt-*' -o -name version)" ]
}

for flag in --runs={0,-1,many} --jobs={0,99999} --timeout={0,-1,soon,nan,1s,} --fail-on={'(','[z-a]',} \
    --seeds={5,5..,..5,9..1,a..b,1..2..3,-1..1,0..9223372036854775808} --without=gravity; do
    refuses exit=2 "${flag%%=*}" "$flag" touch ran
done
refuses exit=2 --no-such-flag --no-such-flag touch ran
refuses exit=2 command
refuses exit=2 command --runs 5
refuses exit=69 no-such-program no-such-program

mkdir existing
refuses exit=73 existing -o existing touch ran
check [ -d existing ]
refuses exit=73 missing/trace -o missing/trace touch ran
