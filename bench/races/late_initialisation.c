/* Order violation: a thread is started just before what it needs is set up. It does its own preparation
 * first, so natively it never gets there in time to notice. */
#include "race.h"

static const char *_Atomic configuration;

static void *serve(void *rounds) {
    work_as_told(rounds);
    expect(configuration != NULL, "the thread ran before it was configured");
    return NULL;
}

int main(void) {
    if (IS_FIXED) {
        configuration = "defaults";
    }
    pthread_t server = start(serve, 200000);
    configuration = "ready";
    pthread_join(server, NULL);
    return 0;
}
