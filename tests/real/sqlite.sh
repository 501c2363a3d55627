# shellcheck shell=bash
# Three sqlite3 processes share a database through its write-ahead log.

cat >main.sh <<'END'
rm -f data*
sqlite3 data 'pragma journal_mode = wal; create table t(writer, value)'
for writer in 1 2 3; do
    { echo .timeout 60000; yes "insert into t values($writer, random() % 1000);" | head -n 100; } |
        sqlite3 -cmd 'pragma synchronous = off' data &
done
wait
sqlite3 data 'select journal_mode, count(*), sum(value * t.rowid) from t, pragma_journal_mode'
END
repeat_round_trip '^wal\|300\|' sh main.sh
