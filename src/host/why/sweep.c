#include "host/why/sweep.h"

struct sweep {
    struct past *past;
    struct misuse found;
};

/* String functions read whole vectors, and so past the ends of things. */
static bool visit(void *context, instant at, bool is_write, struct spot bytes) {
    struct sweep *sweep = context;
    const struct machine_operation *operation = past_operation(sweep->past, at);
    if (operation == NULL || !operation->is_masked) {
        const struct misuse misuse = misuse_of_access(sweep->past, at, is_write, bytes);
        const bool may_be_harmless =
            !is_write && misuse.kind != MISUSE_FREED && misuse.kind != MISUSE_RETURNED_FRAME &&
            (bytes.size > sizeof(uint64_t) || own_place(code_place_at(sweep->past, at)) == NULL);
        sweep->found = misuse.kind != MISUSE_NONE && !may_be_harmless ? misuse : sweep->found;
    }
    return past_spend(sweep->past, 2);
}

struct misuse sweep_for_misuse(struct past *past) {
    struct sweep sweep = {.past = past};
    past_renew_allowance(past, ALLOWANCE_SMALL);
    past_sample_accesses(past, visit, &sweep);
    return sweep.found;
}
