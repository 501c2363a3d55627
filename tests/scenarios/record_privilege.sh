# shellcheck shell=bash
# A child that has given up root cannot use the recorder against its root parent. See tools/intruder.c.

((EUID == 0)) || skip "only root has privileges to give up"

for way in fork exec; do
    for flag in "" --without=memfd; do
        record ${flag:+"$flag"} "$TOOLS/intruder" "$way"
        expect_outcome record exit=0
        expect_line record '^unharmed$'
    done
done
