/* Two threads pass a name through one static buffer, and only the C library touches it. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char buffer[32];
static const char *volatile names[] = {"the first name", "the second"};
static atomic_int turns;

static void *greet(void *rounds) {
    work_as_told(rounds);
    const char *name = names[turns++];
    lock_if_fixed(&mutex);
    memcpy(buffer, name, strlen(name) + 1);
    expect(strcmp(buffer, name) == 0, "the name has changed");
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(greet, greet);
    return 0;
}
