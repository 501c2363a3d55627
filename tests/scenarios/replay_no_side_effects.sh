# shellcheck shell=bash
# Replay touches no file, pipe or process outside itself.

cat >script <<'END'
set -e
date +%N | tee files/created
echo more >>files/appended
rm files/removed
mv files/renamed files/moved
mkdir files/directory
chmod 400 files/appended
python3 -c 'import mmap; file = open("files/mapped", "r+b"); mmap.mmap(file.fileno(), 0)[:3] = b"new"'
echo message >pipe
kill -STOP "$1"
END

make_files() {
    rm -rf files
    mkdir files
    echo old | tee files/{appended,removed,renamed} >files/mapped
}

describe_files() {
    find files -printf '%p %m %s %T@ %C@\n' | sort
    cat files/*
}

is_stopped() {
    grep -q '^State:.T' "/proc/$bystander/status"
}

sleep 120 &
bystander=$!
trap 'kill -KILL "$bystander"' EXIT
mkfifo pipe
exec 8<>pipe

make_files
record sh script "$bystander"
expect_outcome record exit=0
check grep -qx new files/mapped
check read -r -u 8 _
await is_stopped
kill -CONT "$bystander"

make_files
describe_files >before
expect_replay "$TRACE"
describe_files >after
expect_same before after
! read -r -t 0 -u 8 || fail "replay wrote to the pipe"
! is_stopped || fail "replay signalled another process"
