# shellcheck shell=bash
# A trace replays under another user and path, in a root that has none of the recorded programs or libraries, and
# no /proc or /dev.

use_private_trace_directory
if ((EUID != 0)) || ! chroot --userspec=4242:4242 / true; then
    skip "making a root takes privileges."
fi

# The recording has a C library and a dynamic linker of its own, which differ from Reprise's.
mkdir private
for library in $(ldd /usr/bin/od /bin/sh | grep -oE '/[^ ]+\.so[^ ]*' | sort -u); do
    cat "$library" - <<<"another distribution" >"private/${library##*/}"
done
chmod +x private/*
loader="private/ld-linux-x86-64.so.2 --library-path private"
# shellcheck disable=SC2086 # It is several words.
round_trip exit=0 $loader /bin/sh -c "$loader /usr/bin/od -An -N 64 /dev/urandom"
"$REPRISE" pack -o packed.tar.zst "$TRACE" 2>/dev/null

mkdir -p root/{tmp,'some place'}
archive_library=$(ldconfig -p | awk '/libarchive\.so\.13 .*x86-64/ { print $NF; exit }')
for library in "$archive_library" $(ldd "$REPRISE" "$archive_library" | grep -oE '\s/[^ ]+\.so[^ ]*' | sort -u); do
    cp --parents "$library" root
done
cp "$REPRISE" root
cp -r "$TRACE" packed.tar.zst 'root/some place'
chown -R 4242:4242 root
for copy in "$TRACE"/file-*; do
    check [ -z "$(find root -name '*.so*' -size "$(stat -c %s "$copy")c" -exec cmp -s "$copy" {} ';' -print)" ]
done
rm -r private "$TRACE" "$_RR_TRACE_DIR"

for name in trace packed.tar.zst; do
    run replay chroot --userspec=4242:4242 root /reprise replay -a "/some place/$name"
    expect_outcome replay exit=0
    expect_same "$WORK/record.out" "$WORK/replay.out"
    check [ ! -s "$WORK/replay.err" ]
done
