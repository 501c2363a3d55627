# shellcheck shell=bash
# ASan with its leak check, UBSan and TSan each report their own kind of bug.

cat >main.c <<'END'
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static int shared = INT_MAX;
static void *race(void *leaked) {
    shared += 1;
    *(void *volatile *)&leaked = malloc(77);
    return leaked = NULL;
}
static void *linger(void *kept) {
    kept = malloc(55);
    for (;;) pause();
}
int main(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, i == 0 ? linger : race, NULL);
    for (int i = 1; i < 3; i++) pthread_join(threads[i], NULL);
    dprintf(1, "process %d\n", getpid());
}
END
export ASAN_OPTIONS=exitcode=0 LSAN_OPTIONS=exitcode=0 TSAN_OPTIONS=exitcode=0
while read -r sanitizer finding; do
    gcc -g -pthread -fsanitize="$sanitizer" -o main main.c
    repeat_round_trip '^process [0-9]' ./main
    check grep -q "$finding" "$WORK/replay.err"
done <<'END'
address 154 byte(s) leaked in 2 allocation
undefined signed integer overflow
thread data race
END
