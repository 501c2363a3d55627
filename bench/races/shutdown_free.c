/* A use after free at shutdown: a worker says that it has finished, and then touches its context once more.
 */
#include "race.h"

#define MAGIC 0x600dc0de

struct context {
    volatile long magic; /* which free overwrites */
    atomic_bool has_finished;
};

static void *serve(void *argument) {
    struct context *context = argument;
    work(50000);
    context->has_finished = true;
    expect(context->magic == MAGIC, "the context was used after it was freed");
    return NULL;
}

int main(void) {
    struct context *context = calloc(1, sizeof *context);
    expect(context != NULL, "there is no memory");
    context->magic = MAGIC;
    pthread_t worker = start(serve, (uintptr_t)context);
    while (!context->has_finished) {
        usleep(200);
    }
    if (IS_FIXED) {
        pthread_join(worker, NULL);
    }
    free(context);
    if (!IS_FIXED) {
        pthread_join(worker, NULL);
    }
    return 0;
}
