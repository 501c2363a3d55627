/* A count is updated in a freed job, which by then is somebody's list node.
 * Expect: use-after-free */
#include <stdio.h>
#include <stdlib.h>

struct job {
    long id;
    long runs;
};
struct node {
    long key;
    struct node *next;
};
static struct job *volatile last;

__attribute__((noinline)) static void finish(struct job *job) {
    last = job;
    free(job); /* guilty */
}

__attribute__((noinline)) static void account(void) {
    last->runs = 77; /* guilty */
}

int main(void) {
    finish(calloc(1, sizeof(struct job)));
    struct node *head = NULL;
    for (long i = 0; i < 500; i++) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){i, head};
        head = node;
    }
    account();
    long sum = 0;
    for (struct node *node = head; node != NULL; node = node->next)
        sum += node->key;
    printf("%ld\n", sum);
}
