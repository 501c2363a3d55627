# shellcheck shell=bash
# An aimed hunt finds in a few runs what chaos does not, reduces it to its source lines, and fails no correct program.

cat >bugs.c <<'END'
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static volatile int width, height, is_torn;
static int count;

static void *add(void *unused) {
    __asm__ volatile("incl %0" : "+m"(count)); // The update.
    return unused;
}

static void *resize(void *unused) {
    width = 1;
    height = 1; // The second store.
    return unused;
}

static void *draw(void *unused) {
    is_torn = width == 1 && height == 0;
    return unused;
}

static void *nest(void *first) {
    pthread_mutex_lock(&locks[first != NULL]);
    pthread_mutex_lock(&locks[first == NULL]);
    pthread_mutex_unlock(&locks[0]);
    pthread_mutex_unlock(&locks[1]);
    return NULL;
}

static void run(int size, void *(*most)(void *), void *(*last)(void *)) {
    pthread_t threads[30];
    for (long index = 0; index < size; index++) {
        pthread_create(&threads[index], NULL, index + 1 < size ? most : last, (void *)index);
    }
    for (int index = 0; index < size; index++) {
        pthread_join(threads[index], NULL);
    }
}

int main(int argc, char **argv) {
    const char *mode = argv[argc - 1];
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    if (strcmp(mode, "one-core") == 0) {
        sched_setaffinity(0, sizeof one, &one);
    }
    if (strcmp(mode, "crowd") == 0) {
        run(30, resize, draw);
    } else if (strcmp(mode, "deadlock") == 0) {
        run(2, nest, nest);
    } else {
        run(2, add, add);
    }
    printf("count %d, torn %d\n", count, is_torn);
    return count == 1 || is_torn;
}
END
gcc -g -O1 -pthread -o bugs bugs.c

# line_of TEXT
line_of() {
    echo "bugs.c:$(grep -n "$1" bugs.c | cut -d : -f 1)"
}

# hunt OUTCOME [FLAG...] COMMAND...
hunt() {
    rm -rf "$TRACE"
    run hunt "$REPRISE" hunt --no-why --jobs 1 -o "$TRACE" "${@:2}"
    expect_outcome hunt "$1"
}

# In a process that a script starts.
hunt exit=1 --seeds 1..300 --minimize --json sh -c './bugs crowd; exit $?'
expect_json hunt <<END
switch, = data["failure"]["switches"]
assert switch["held"]["line"] == "$(line_of 'second store')" and switch["held"]["function"] == "resize", switch
assert switch["runs"]["function"] == "draw" and switch["runs"]["thread"] == 31, switch
END
expect_replayed_text 'count 0, torn 1' "$TRACE"

hunt exit=1 --seeds 1..300 --timeout 1000 ./bugs deadlock
expect_line hunt 'failed: it deadlocked'

# No switch between instructions can lose this update, and nothing can on one core.
if (($(nproc) > 1)); then
    hunt exit=1 --seeds 1..300 --minimize ./bugs update
    expect_line hunt "held at $(line_of 'The update') in add, between the load and the store"
    expect_line hunt "^    reprise hunt --aim $(line_of 'The update') ./bugs update\$"
    expect_replayed_text 'count 1, torn 0' "$TRACE"

    hunt exit=1 --seeds 1..300 --json --aim "$(line_of 'The update')" ./bugs update
    expect_json hunt <<<'assert data["failure"]["aimed"] and data["failure"]["switches"] is None, data'
    hunt exit=0 --seeds 1..5 --no-aim ./bugs update
fi
hunt exit=0 --seeds 1..10 --aim "$(line_of 'The update')" ./bugs one-core

for flags in '--aim bugs.c' '--aim :3' '--aim bugs.c:0' '--aim other.c:3' '--no-aim --minimize'; do
    # shellcheck disable=SC2086 # They are several words.
    run hunt "$REPRISE" hunt --jobs 1 $flags ./bugs one-core
    expect_complaint hunt exit=2
done
check [ -z "$(find "$WORK" -name '.hunt-*')" ]
