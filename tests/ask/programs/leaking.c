/* Blocks that are lost, directly and otherwise, beside some that are kept in awkward places. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): losing them is the point */

struct node {
    struct node *next;
    long payload[2];
};

static char *kept;
static char *inside;
static _Thread_local char *per_thread;
static char *stale;
static char *grown;

static void lose_list(void) {
    struct node *list = NULL;
    for (int index = 0; index < 3; index++) {
        struct node *node = calloc(1, sizeof *node);
        node->next = list;
        list = node;
    }
}

static void *lose_in_thread(void *unused) {
    memset(malloc(100), 1, 100);
    return unused;
}

static void lose_large(void) {
    void *block;
    if (posix_memalign(&block, 64, 1 << 20) != 0) {
        abort();
    }
}

static void lose_last(void) {
    memset(malloc(1000), 0, 1000);
}

static char *make(size_t size) {
    return malloc(size); /* make */
}

static void drop(char *block) {
    free(block); /* drop */
}

static void wipe_stack(void) {
    char area[16384];
    explicit_bzero(area, sizeof area);
}

int main(void) {
    pthread_t thread;
    kept = make(10);
    inside = make(50) + 20;
    per_thread = make(30);
    grown = realloc(make(8), 5000);
    stale = make(200);
    lose_list();
    lose_large();
    pthread_create(&thread, NULL, lose_in_thread, NULL);
    pthread_join(thread, NULL);
    drop(stale);
    lose_last();
    wipe_stack();
    return 0;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */
