# shellcheck shell=bash
# Each means of chaos catches a bug that the others would not, and none fails a correct program.

cat >races.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *mode;
static volatile int count;

static void *add(void *unused) {
    int locks = strcmp(mode, "locked") == 0;
    if (strcmp(mode, "after-syscall") == 0) {
        getppid();
    } else {
        for (volatile int lap = 0; lap < 100000; lap++) {
        }
    }
    locks && pthread_mutex_lock(&mutex);
    count = count + 1;
    locks && pthread_mutex_unlock(&mutex);
    return unused;
}

int main(int argc, char **argv) {
    mode = argv[argc - 1];
    pthread_t threads[2];
    getppid();
    pthread_create(&threads[0], NULL, add, NULL);
    if (strcmp(mode, "sleep") == 0) {
        usleep(50000);
        count++;
    } else {
        pthread_create(&threads[1], NULL, add, NULL);
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
    }
    printf("count %d\n", count);
    return count != 2;
}
END
gcc -O1 -pthread -Wl,-z,now -o races races.c

# catches [FLAG...] COMMAND...
catches() {
    rm -rf "$TRACE"
    run hunt "$REPRISE" hunt --seeds 1..3000 -o "$TRACE" "$@"
    expect_outcome hunt exit=1
    expect_line hunt 'exited with status 1'
    run replay "$REPRISE" replay -a "$TRACE"
    expect_outcome replay exit=0
    expect_line replay '^count 1$'
}

catches ./races after-work
catches --without breakpoints ./races after-syscall
catches ./races sleep

# Processes that share no memory. The second starts with far more to do.
# shellcheck disable=SC2016 # The inner shell expands it.
catches sh -c ': >$$; (echo >>$$) & for lap in $(seq 3000); do :; done; count=$(($(wc -l <$$) + 1))
    wait; echo "count $count"; [ $count = 2 ]'

run hunt "$REPRISE" hunt --runs 40 ./races locked
expect_outcome hunt exit=0
expect_line hunt '^40 runs in .* runs per second'
