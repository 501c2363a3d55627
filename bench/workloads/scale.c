// Usage: scale threads|processes COUNT
//
// Has that many threads or processes alive at once, and passes a byte round a ring of them.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAPS 20

struct member {
    int from;
    int to;
    pthread_t thread;
};

static void *pass_on(void *argument) {
    const struct member *member = argument;
    char byte;
    for (int lap = 0; lap < LAPS; lap++) {
        if (read(member->from, &byte, 1) != 1 || write(member->to, &byte, 1) != 1) {
            abort();
        }
    }
    return NULL;
}

static void start_process(struct member *member) {
    if (fork() == 0) {
        pass_on(member);
        _exit(0);
    }
    close(member->from);
    close(member->to);
}

int main(int count, char **words) {
    int ends[2];
    if (count != 3 || pipe(ends) != 0) {
        return 2;
    }
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    int uses_threads = strcmp(words[1], "threads") == 0;
    long size = strtol(words[2], NULL, 10);
    struct member *members = calloc(size, sizeof *members);
    int first = ends[1];
    for (struct member *member = members; member < members + size; member++) {
        member->from = ends[0];
        if (pipe(ends) != 0) {
            abort();
        }
        member->to = ends[1];
        if (uses_threads) {
            pthread_create(&member->thread, NULL, pass_on, member);
        } else {
            start_process(member);
        }
    }
    char byte = 'x';
    int laps = 0;
    while (laps < LAPS && write(first, &byte, 1) == 1 && read(ends[0], &byte, 1) == 1) {
        laps++;
    }
    for (long index = 0; index < size; index++) {
        uses_threads ? pthread_join(members[index].thread, NULL) : wait(NULL);
    }
    free(members);
    printf("%d\n", laps);
}
