#include "host/why/past/pointers.h"

#include "host/why/past/activations.h"
#include "host/why/past/flow.h"
#include "host/why/past/probe.h"
#include "host/why/past/store.h"

#include <sys/syscall.h>

#define MOST_TERMS 4
#define MOST_DEPTH 24
#define MOST_HOPS 500000
/* One in so many of the values on the way is remembered, so that a loop is followed only once. */
#define REMEMBERED_SHARE 16

/* A value as a sum of pointers. `new + (p - old)` points into `new`, as the others cancel. */
struct pointer_sum {
    unsigned count;
    bool is_doubtful;
    bool is_too_long;
    struct {
        struct referent referent;
        int factor;
    } terms[MOST_TERMS];
};

struct remembered_sum {
    uint64_t key;
    struct pointer_sum sum;
};

/* Addresses on the stack cancel one another, and so do those of globals. */
static void add_term(struct pointer_sum *sum, struct referent referent, int factor) {
    unsigned index = 0;
    while (index < sum->count && (sum->terms[index].referent.kind != referent.kind ||
                                  sum->terms[index].referent.block != referent.block)) {
        index++;
    }
    if (index == MOST_TERMS) {
        sum->is_too_long = true;
    } else if (index == sum->count) {
        sum->terms[sum->count].referent = referent;
        sum->terms[sum->count++].factor = factor;
    } else if ((sum->terms[index].factor += factor) == 0) {
        sum->terms[index] = sum->terms[--sum->count];
        sum->is_doubtful |= referent.kind != REFERS_TO_HEAP;
    } else {
        sum->terms[index].referent.address = 0;
    }
}

static void add_sum(struct pointer_sum *sum, const struct pointer_sum *more, int factor) {
    for (unsigned index = 0; index < more->count; index++) {
        add_term(sum, more->terms[index].referent, more->terms[index].factor * factor);
    }
    sum->is_doubtful |= more->is_doubtful;
    sum->is_too_long |= more->is_too_long;
}

const struct heap_call *pointer_allocated_at(struct past *past, instant at, struct spot spot) {
    const struct machine_operation *operation = past_operation(past, at);
    const struct heap_call *call =
        past_is_in_allocator(past, at) && (spot.holder == RAX || spot.holder == IN_MEMORY)
            ? heap_allocation_during(past, at)
            : NULL;
    if (call == NULL || operation == NULL) {
        return NULL;
    }
    if (heap_call_is_by(call, "posix_memalign")) {
        const struct operand *target = operation_memory(operation, true);
        return target != NULL && target->base != RSP && call->at - at < 1UL << 16 ? call : NULL;
    }
    return spot.holder == RAX && past_holds(past, call->at) &&
                   past_last_register_write(past, call->at, RAX) == at
               ? call
               : NULL;
}

static struct pointer_sum resolve(struct past *past, instant at, struct spot spot, unsigned depth);

/* NOLINTBEGIN(misc-no-recursion): MOST_DEPTH limits it */
static bool is_plain_number(struct past *past, instant at, struct spot spot, unsigned depth) {
    const struct pointer_sum sum = resolve(past, at, spot, depth + MOST_DEPTH / 4);
    return sum.count == 0 && !sum.is_doubtful;
}

/* Adds all of a flow but its first source. Returns whether that is to be followed. */
static bool add_flow(struct past *past, instant at, struct flow *flow, unsigned depth,
                     struct pointer_sum *sum) {
    bool has_moved;
    if (flow->kind == FLOW_CONSTANT && flow->is_relative) {
        add_term(sum, (struct referent){REFERS_TO_GLOBAL, .address = flow->constant, .made = at}, 1);
    } else if (flow->kind == FLOW_STACK) {
        const uint64_t base =
            activation_register(activation_at(past, at), code_place_at(past, at), flow->stack_register);
        add_term(
            sum,
            (struct referent){REFERS_TO_STACK, .address = base != 0 ? base + flow->constant : 0, .made = at},
            1);
    } else if (flow->kind == FLOW_CHOICE) {
        if (depth > 0 && is_plain_number(past, at, flow->sources[0], depth) &&
            is_plain_number(past, at, flow->sources[1], depth)) {
            return false;
        }
        const bool is_known = depth <= 1 && probe_condition(past, at, &has_moved);
        sum->is_doubtful |= !is_known;
        flow->sources[0] = flow->sources[is_known && has_moved];
        return is_known;
    } else if (flow->kind != FLOW_SUM && flow->kind != FLOW_COPY) {
        return false;
    }
    for (unsigned index = 1; index < flow->count; index++) {
        if (abs(flow->factors[index]) == 1) {
            const struct pointer_sum more = resolve(past, at, flow->sources[index], depth + 1);
            add_sum(sum, &more, flow->factors[index]);
        }
    }
    return flow->count > 0 && flow->factors[0] == 1;
}

/* Moves one instruction back. Returns whether there is more to follow. */
static bool hop(struct past *past, instant at, struct spot *spot, unsigned depth, struct pointer_sum *sum) {
    const struct heap_call *block = pointer_allocated_at(past, at, *spot);
    if (block != NULL) {
        add_term(sum, (struct referent){REFERS_TO_HEAP, block, .made = at}, 1);
    }
    if (block != NULL || past_event(past, at) != NULL) {
        return false;
    }
    struct flow flow = flow_of(past, at, *spot);
    const bool goes_on = add_flow(past, at, &flow, depth, sum);
    *spot = flow.sources[0];
    return goes_on;
}

static struct pointer_sum resolve(struct past *past, instant at, struct spot spot, unsigned depth) {
    struct pointer_sum sum = {0};
    VECTOR(struct remembered_sum *) passed = {0};
    for (unsigned hops = 0; spot.size == sizeof(uint64_t); hops++) {
        at = depth < MOST_DEPTH && hops < MOST_HOPS && past_spend(past, 1) ? flow_last_write(past, at, &spot)
                                                                           : LOST;
        sum.is_doubtful |= at == LOST;
        if (!instant_is_known(at) || spot.size != sizeof(uint64_t)) {
            break;
        }
        const uint64_t key = (at ^ (uint64_t)spot.holder << 58) * 0x9e3779b97f4a7c15UL + spot.address;
        if (hops == 0 || (key >> 40) % REMEMBERED_SHARE == 0) {
            const struct remembered_sum *known = table_find_number(&past->has.pointers, key);
            if (known != NULL) {
                add_sum(&sum, &known->sum, 1);
                break;
            }
            if (sum.count == 0 && passed.count < MOST_HOPS / REMEMBERED_SHARE) {
                VECTOR_PUSH(&passed, pool_allocate(&past->has.pool, sizeof *known))->key = key;
            }
        }
        if (!hop(past, at, &spot, depth, &sum)) {
            break;
        }
    }
    VECTOR_EACH(remembered, &passed) {
        (*remembered)->sum = sum;
        table_put_numbered(&past->has.pointers, *remembered);
    }
    free(passed.items);
    return sum;
}

/* NOLINTEND(misc-no-recursion) */

static struct referent referent_of(const struct pointer_sum *sum) {
    if (sum->count != 1 || sum->terms->factor != 1 || sum->is_too_long) {
        return (struct referent){.is_doubtful = sum->is_doubtful || sum->count > 0};
    }
    struct referent referent = sum->terms->referent;
    referent.is_doubtful = sum->is_doubtful;
    return referent;
}

struct referent pointer_in_register(struct past *past, instant at, uint8_t holder) {
    const struct pointer_sum sum = resolve(past, at, spot_in_register(holder, sizeof(uint64_t)), 0);
    return referent_of(&sum);
}

/* The kernel writes through a syscall's second argument, in the calls that fill a buffer. */
struct referent pointer_of_access(struct past *past, instant at, bool is_write) {
    const struct machine_operation *operation = past_operation(past, at);
    if (operation == NULL) {
        const struct past_event *event = past_event(past, at);
        return past_event_is_syscall(event) && (event->syscall == SYS_read || event->syscall == SYS_pread64 ||
                                                (event->syscall == SYS_recvfrom &&
                                                 past_access(past, at, true).size == (uint64_t)event->result))
                   ? pointer_in_register(past, at, RSI)
                   : (struct referent){0};
    }
    const struct operand *operand = operation_memory(operation, is_write);
    struct pointer_sum sum = {0};
    if (operand != NULL && operand->segment == 0) {
        struct flow flow = flow_of_address(past, at, operand);
        if (add_flow(past, at, &flow, 0, &sum)) {
            const struct pointer_sum more = resolve(past, at, flow.sources[0], 0);
            add_sum(&sum, &more, 1);
        }
    }
    return referent_of(&sum);
}
