/* Two threads set different bits of one word, each by an instruction with no `lock`. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    unsigned is_open : 1;
    unsigned is_dirty : 1;
} file;

static void *open_file(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    file.is_open = true;
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *touch_file(void *rounds) {
    work_as_told(rounds);
    lock_if_fixed(&mutex);
    file.is_dirty = true;
    unlock_if_fixed(&mutex);
    return NULL;
}

int main(void) {
    run_pair(open_file, touch_file);
    expect(file.is_open && file.is_dirty, "a bit was lost");
    return 0;
}
