# shellcheck shell=bash
# PostgreSQL under pgbench.

programs=(/usr/lib/postgresql/*/bin)
PATH=${programs[-1]}:$PATH
initdb --no-sync --auth=trust -D data >/dev/null
cat >main.sh <<'END'
export PGHOST=$PWD PGDATABASE=postgres
postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off -c shared_buffers=16MB &
until pg_isready -q; do sleep 0.1; done
pgbench -i -q && pgbench -c 3 -t 50
kill -INT $!
wait
END
repeat_round_trip 'actually processed: 150/150' sh main.sh
