# shellcheck shell=bash
# vim edits a file on a terminal.

cat >main.sh <<'END'
rm -f notes
printf 'iprocess\033:s/$/\\=getpid()/\ryy3p:%%s/process/line /\r:wq\r' |
    TERM=xterm script --quiet --return --command 'vim -u NONE -N -n -i NONE notes' /dev/null
printf '\nsaved %s\n' "$(grep -c '^line [0-9]' notes)"
END
repeat_round_trip '^saved 4$' sh main.sh
