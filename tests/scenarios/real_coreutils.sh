# shellcheck shell=bash
# Everyday tools, on inputs that differ from run to run.

cat >script <<'END'
set -e
date +%s.%N
mkdir -p tree/branch
head -c 100000 /dev/urandom >tree/branch/noise
ln -s branch/noise tree/link
cp -a tree copy
mv copy moved
ls -lRi --full-time moved
sha256sum tree/link moved/link | cut -c 1-64 | uniq -c
od -An -tx4 -w4 tree/link | sort | tail -n 2
shuf -i 1-1000 -n 3 | tr '\n' ' ' | cat
mktemp -p .
stat -f .
du -s moved
id
rm -r tree moved
timeout 0.01 sleep 100 || echo "timeout gave $?"
END

round_trip exit=0 sh script
expect_line record '^ +2 [0-9a-f]{64}$'
expect_line record '^timeout gave 124$'
check [ ! -e moved ]
