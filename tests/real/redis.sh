# shellcheck shell=bash
# redis-server under its benchmark, with a background save.

cat >main.sh <<'END'
rm -f dump.rdb
redis-server --bind 127.0.0.1 --port "$1" --save '' &
until redis-cli -p "$1" ping 2>/dev/null; do sleep 0.05; done
redis-benchmark -p "$1" -n 2000 -r 500 -q -t set,get,incr
redis-cli -p "$1" bgsave
while redis-cli -p "$1" info persistence | grep -q rdb_bgsave_in_progress:1; do sleep 0.05; done
test -s dump.rdb && echo "keys $(redis-cli -p "$1" dbsize) $(redis-cli -p "$1" randomkey)"
redis-cli -p "$1" shutdown nosave
wait
END
repeat_round_trip '^keys [0-9]{3}' sh main.sh "$(free_port)"
