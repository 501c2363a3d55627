/* Removing a node of a tree leaves its parent's link.
 * Expect: use-after-free */
#include <stdlib.h>

struct tree {
    struct tree *left, *right;
    long key;
};

static struct tree *insert(struct tree *tree, long key) {
    if (tree == NULL) {
        tree = calloc(1, sizeof *tree);
        tree->key = key;
    } else if (key < tree->key)
        tree->left = insert(tree->left, key);
    else
        tree->right = insert(tree->right, key);
    return tree;
}

__attribute__((noinline)) static void drop_smallest(struct tree *tree) {
    while (tree->left != NULL)
        tree = tree->left;
    free(tree); /* guilty */
}

__attribute__((noinline)) static int holds(struct tree *tree, long key) {
    while (tree != NULL && tree->key != key)
        tree = key < tree->key ? tree->left : tree->right;
    return tree != NULL;
}

int main(void) {
    struct tree *root = NULL;
    for (long i = 0; i < 5000; i++)
        root = insert(root, (i * 7919 + 2500) % 5003);
    drop_smallest(root);
    int found = 0;
    for (long key = 5003; key >= -1; key--)
        found += holds(root, key);
    return !found;
}
