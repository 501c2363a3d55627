# shellcheck shell=bash
# `ulimit -f` limits what a replay prints to a file, and nothing else. Output that cannot be written is reported.

cat >share.c <<'END'
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>
#define SIZE (3 << 20)
static unsigned sum(const unsigned char *bytes) {
    unsigned total = 0;
    for (int index = 0; index < SIZE; index += 64) total = total * 31 + bytes[index];
    return total;
}
int main(void) {
    unsigned char *bytes = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) return getrandom(bytes + 1000, SIZE - 2000, 0) < 0;
    wait(0);
    printf("%u\n", sum(bytes));
    madvise(bytes + 4096, SIZE / 2, MADV_REMOVE);
    printf("%u\n", sum(bytes));
}
END
gcc -O1 -w -o share share.c
round_trip exit=0 ./share
for kibibytes in 32 1001 102400; do
    (ulimit -f "$kibibytes" && expect_replay "$TRACE")
done
(ulimit -f 1 && run replay "$REPRISE" replay -a "$TRACE")
expect_complaint replay exit=65
expect_mention replay 'ulimit -f'

round_trip exit=0 head -c 200000 /dev/urandom
(ulimit -f 100 && run replay "$REPRISE" replay -a "$TRACE")
expect_complaint replay exit=74
expect_mention replay 'stdout: File too large'
# shellcheck disable=SC2016 # The inner shell expands them.
run full sh -c '"$0" replay -a "$1" >/dev/full' "$REPRISE" "$TRACE"
expect_complaint full exit=74
expect_mention full 'No space left'

# The recorded program meets the limit as it would by itself.
(ulimit -c 0 -f 20000 && record sh -c 'exec dd if=/dev/zero of=large bs=1 count=1 seek=30000000')
expect_outcome record signal=XFSZ
