/* Names its threads in every way. It then renames itself as often as its argument says, or if that is
 * negative waits as many milliseconds. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t ready;

static void *idle(void *name) {
    if (name != NULL) {
        pthread_setname_np(pthread_self(), name);
    }
    pthread_barrier_wait(&ready);
    pause();
    return NULL;
}

static void all_named(void) {
    puts("named");
    fflush(stdout);
}

int main(int count, char **words) {
    pthread_t threads[3];
    pthread_barrier_init(&ready, NULL, 4);
    prctl(PR_SET_NAME, "first");
    pthread_create(&threads[0], NULL, idle, "<de\"coder\033>");
    pthread_create(&threads[1], NULL, idle, NULL);
    pthread_create(&threads[2], NULL, idle, NULL);
    pthread_barrier_wait(&ready);
    pthread_setname_np(threads[1], "uploader");
    if (fork() == 0) {
        _exit(0);
    }
    wait(NULL);
    if (fork() == 0) {
        execl("/bin/true", "other", NULL);
    }
    wait(NULL);
    all_named();
    const long renamings = count > 1 ? strtol(words[1], NULL, 10) : 0;
    for (long index = renamings; index < 0; index++) {
        usleep(1000);
    }
    for (long index = 0; index < renamings; index++) {
        prctl(PR_SET_NAME, index % 2 == 0 ? "even" : "odd");
    }
    prctl(PR_SET_NAME, "the last of all its names");
    puts("done");
}
