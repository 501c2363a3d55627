/* The ABA problem: while one thread is between the load and the exchange of a lock-free pop, another pops two
 * nodes and pushes the first back. */
#include "race.h"

struct node {
    struct node *_Atomic next;
    atomic_bool is_taken;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct node nodes[4] = {{&nodes[1], false}, {&nodes[2], false}, {&nodes[3], false}, {NULL, false}};
static struct node *_Atomic top = nodes;

static struct node *pop(void) {
    lock_if_fixed(&mutex);
    struct node *node = top;
    while (!atomic_compare_exchange_weak(&top, &node, node->next)) {
    }
    unlock_if_fixed(&mutex);
    expect(!atomic_exchange(&node->is_taken, true), "a node was handed out twice");
    return node;
}

static void push(struct node *node) {
    node->is_taken = false;
    struct node *next = top;
    do {
        node->next = next;
    } while (!atomic_compare_exchange_weak(&top, &next, node));
}

static void *take_one(void *rounds) {
    work_as_told(rounds);
    pop();
    work(10000);
    return NULL;
}

static void *swap_one(void *rounds) {
    work_as_told(rounds);
    struct node *first = pop();
    pop();
    push(first);
    return NULL;
}

int main(void) {
    run_pair(take_one, swap_one);
    pop();
    return 0;
}
