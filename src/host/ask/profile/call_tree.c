#include "host/ask/profile/call_tree.h"

#include <stdlib.h>
#include <string.h>

struct packed_context {
    uint32_t parent;
    uint32_t routine;
    uint64_t instructions;
    uint64_t calls;
};

void call_tree_open(struct call_tree *tree) {
    *tree = (struct call_tree){0};
    VECTOR_PUSH(&tree->contexts, pool_allocate(&tree->pool, sizeof(struct context)));
}

void call_tree_close(struct call_tree *tree) {
    table_free(&tree->routines_by_key);
    table_free(&tree->contexts_by_key);
    pool_free(&tree->pool);
    free(tree->routines.items);
    free(tree->contexts.items);
}

static const char *keep_printable(struct call_tree *tree, const char *text) {
    return text_make_printable(pool_copy_text(&tree->pool, text, strlen(text)));
}

const struct routine *call_tree_routine(struct call_tree *tree, const char *name, const char *module,
                                        const char *file, uint32_t line) {
    char *key = text_make_printable(heap_format("%s %s", name, module));
    struct routine *routine = table_find_name(&tree->routines_by_key, key);
    if (routine != NULL) {
        free(key);
        return routine;
    }
    routine = pool_allocate(&tree->pool, sizeof *routine);
    *routine = (struct routine){
        pool_take_text(&tree->pool, key), (uint32_t)tree->routines.count, line,
        keep_printable(tree, name),       keep_printable(tree, module),   keep_printable(tree, file)};
    table_put_named(&tree->routines_by_key, routine);
    return VECTOR_PUSH(&tree->routines, routine);
}

struct context *call_tree_child(struct call_tree *tree, struct context *parent,
                                const struct routine *routine) {
    if (parent->depth >= DEEPEST_CONTEXT) {
        return parent;
    }
    if (parent->depth > 0 && strcmp(routine->name, "main") == 0 &&
        strstr(parent->routine->name, "start_") != NULL) {
        parent = *tree->contexts.items;
    }
    const uint64_t key = (uint64_t)parent->id << 32 | routine->id;
    struct context *child = table_find_number(&tree->contexts_by_key, key);
    if (child == NULL) {
        child = pool_allocate(&tree->pool, sizeof *child);
        *child = (struct context){key, (uint32_t)tree->contexts.count, parent->depth + 1, parent,
                                  .routine = routine};
        table_put_numbered(&tree->contexts_by_key, child);
        VECTOR_PUSH(&tree->contexts, child);
    }
    return child;
}

void call_tree_pack(const struct call_tree *tree, struct byte_buffer *packed) {
    const uint64_t counts[] = {tree->routines.count, tree->contexts.count};
    byte_buffer_append(packed, counts, sizeof counts);
    for (size_t index = 1; index < tree->contexts.count; index++) {
        const struct context *context = tree->contexts.items[index];
        const struct packed_context item = {context->parent->id, context->routine->id, context->instructions,
                                            context->calls};
        byte_buffer_append(packed, &item, sizeof item);
    }
    VECTOR_EACH(routine, &tree->routines) {
        byte_buffer_append(packed, &(*routine)->line, sizeof(uint32_t));
        byte_buffer_format(packed, "%s%c%s%c%s%c", (*routine)->name, 0, (*routine)->module, 0,
                           (*routine)->file, 0);
    }
}

void call_tree_merge(struct call_tree *tree, const uint8_t *packed) {
    const uint64_t routine_count = load_u64(packed);
    const uint64_t context_count = load_u64(packed + sizeof routine_count);
    const struct packed_context *item = (const void *)(packed + 2 * sizeof routine_count);
    VECTOR(const struct routine *) routines = {0};
    VECTOR(struct context *) contexts = {0};
    for (const char *at = (const char *)(item + context_count - 1); routines.count < routine_count;) {
        const char *name = at + sizeof(uint32_t);
        const char *module = strchr(name, '\0') + 1;
        const char *file = strchr(module, '\0') + 1;
        VECTOR_PUSH(&routines, call_tree_routine(tree, name, module, file, load_u32(at)));
        at = strchr(file, '\0') + 1;
    }
    for (VECTOR_PUSH(&contexts, *tree->contexts.items); contexts.count < context_count && routines.count > 0;
         item++) {
        struct context *context =
            call_tree_child(tree, contexts.items[item->parent], routines.items[item->routine]);
        context->instructions += item->instructions;
        context->calls += item->calls;
        VECTOR_PUSH(&contexts, context);
    }
    free(routines.items);
    free(contexts.items);
}
