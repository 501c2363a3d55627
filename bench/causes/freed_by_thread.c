/* One thread frees a request that another has yet to answer.
 * Expect: use-after-free */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    char pad[16];
    const char *path;
};
static struct request *volatile pending;
static char *volatile note;

static void *cancel(void *unused) {
    free(pending); /* guilty */
    note = malloc(24);
    memset(note, 'x', 24);
    return unused;
}

int main(void) {
    pending = malloc(sizeof *pending);
    pending->path = "/index";
    pthread_t thread;
    pthread_create(&thread, NULL, cancel, NULL);
    pthread_join(thread, NULL);
    printf("%zu\n", strlen(pending->path));
}
