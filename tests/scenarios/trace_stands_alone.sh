# shellcheck shell=bash
# A trace replays after its inputs are deleted, its executable is overwritten in place, the store of mapped
# files is gone, and it has been copied elsewhere.

use_private_trace_directory
cat >library.c <<'END'
int offset(void) { return 1000; }
END
cat >program.c <<'END'
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

int offset(void);

int main(void) {
    unsigned char *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open("mapped", O_RDONLY), 0);
    printf("%d %d\n", offset() + *mapped, offset() + fgetc(fopen("streamed", "r")));
}
END
gcc -shared -fPIC -o library.so library.c
gcc -o program program.c ./library.so
head -c 100 /dev/urandom >mapped
head -c 100 /dev/urandom >streamed

round_trip exit=0 ./program
expect_line record '^1[0-9]{3} 1[0-9]{3}$'

cat /usr/bin/false >program
: >library.so
rm mapped streamed
expect_replay "$TRACE"

cp -r "$TRACE" elsewhere
rm -rf "$TRACE" "$_RR_TRACE_DIR"
expect_replay elsewhere
