# shellcheck shell=bash
# A packed trace is one file that every command takes, and that tar can unpack. Using it leaves nothing behind, and
# no archive can write outside its directory.

use_private_trace_directory
mkdir temporary
export TMPDIR=$PWD/temporary
packed="my traçe.tar.zst"

nothing_is_left() {
    [[ -z $(ls -A temporary) ]]
}

round_trip exit=0 sh -c 'date +%N; echo error >&2'
echo "a tool's own file" >"$TRACE/notes"
before=$(ls "$TRACE")
run pack "$REPRISE" pack -o "$packed" "$TRACE/"
expect_outcome pack exit=0
check grep -q secrets "$WORK/pack.err"
check [ ! -s "$WORK/pack.out" ]
check [ "$(ls "$TRACE")" = "$before" ]
check [ "$(stat -c %a "$packed")" = 600 ]

expect_replay "$packed"
for command in ps dump; do
    "$REPRISE" "$command" "$TRACE" >unpacked.listing
    "$REPRISE" "$command" "$packed" >packed.listing
    expect_same unpacked.listing packed.listing
done
check nothing_is_left

tar -xf "$packed"
check [ -f "my traçe/notes" ]
expect_replay "my traçe"
tar --zstd -cf by-tar.tar.zst -C "$TRACE" .
expect_replay by-tar.tar.zst

# It replaces nothing.
cp "$packed" saved
run pack "$REPRISE" pack -o "$packed" "$TRACE"
expect_complaint pack exit=73
expect_same saved "$packed"
run pack "$REPRISE" pack "$packed"
expect_complaint pack exit=65

# Even SIGKILL leaves nothing.
"$REPRISE" replay -s 0 "$packed" 2>server.err &
server=$!
await grep -q extended-remote server.err
check [ -n "$(ls -A temporary)" ]
kill -KILL "$server"
wait "$server" || true
await nothing_is_left

# A link is not followed into the archive.
ln -s ../cwd/saved "$TRACE/link"
run pack "$REPRISE" pack -o linked.tar.zst "$TRACE"
expect_complaint pack exit=73
check [ ! -e linked.tar.zst ]

python3 - <<'END'
import io, os, tarfile

def make(name, *members):
    with tarfile.open(name + '.tar', 'w') as archive:
        for path, kind, target in (('t/version', tarfile.REGTYPE, ''), *members):
            member = tarfile.TarInfo(path)
            member.type, member.linkname = kind, target
            archive.addfile(member, io.BytesIO())

here = os.getcwd()
make('climbing', ('t/../../../escaped', tarfile.REGTYPE, ''))
make('absolute', (here + '/escaped', tarfile.REGTYPE, ''))
make('symbolic', ('t/link', tarfile.SYMTYPE, here), ('t/link/escaped', tarfile.REGTYPE, ''))
make('hard', ('t/link', tarfile.LNKTYPE, here + '/saved'))
make('fifo', ('t/events', tarfile.FIFOTYPE, ''))
make('twice', ('t/version', tarfile.REGTYPE, ''))
make('nested', ('t/deeper/escaped', tarfile.REGTYPE, ''))
huge = tarfile.TarInfo('t/events')
huge.size = 1 << 60
with open('huge.tar', 'wb') as file:
    file.write(huge.tobuf(tarfile.GNU_FORMAT) + bytes(10240))
END
for name in climbing absolute symbolic hard fifo twice nested huge; do
    run verify "$REPRISE" verify "$name.tar"
    expect_complaint verify exit=65
    check grep -qE 'its member|cannot unpack events' "$WORK/verify.err"
    check nothing_is_left
done
check [ -z "$(find "$WORK" -name escaped)" ]

# Only those who need libarchive pay for loading it.
check [ "$(LD_DEBUG=files "$REPRISE" verify "$packed" 2>&1 | grep -c libarchive)" -gt 0 ]
check [ "$(LD_DEBUG=files "$REPRISE" verify "$TRACE" 2>&1 | grep -c libarchive)" = 0 ]
mkdir broken
: >broken/libarchive.so.13
LD_LIBRARY_PATH=$PWD/broken run verify "$REPRISE" verify "$packed"
expect_complaint verify exit=65
check grep -q 'need libarchive.*install it' "$WORK/verify.err"
