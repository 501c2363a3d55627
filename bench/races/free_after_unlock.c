/* A node is taken from a list under a lock, and read after another thread may have freed it. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct node { volatile long key; } * head;

static void *peek(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    const struct node *node = head;
    if (!IS_FIXED) {
        pthread_mutex_unlock(&mutex);
    }
    expect(node == NULL || node->key == 7, "a freed node was read");
    unlock_if_fixed(&mutex);
    return NULL;
}

static void *drop(void *rounds) {
    work_as_told(rounds);
    pthread_mutex_lock(&mutex);
    struct node *node = head;
    head = NULL;
    pthread_mutex_unlock(&mutex);
    free(node);
    return NULL;
}

int main(void) {
    head = malloc(sizeof *head);
    head->key = 7;
    run_pair(peek, drop);
    return 0;
}
