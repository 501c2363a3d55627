#include "host/why/interleaving.h"

#include "host/why/past/decisions.h"
#include "host/why/past/flow.h"

#define MOST_HOPS 64
#define MOST_DECISIONS 6
#define MOST_CALLERS 6
#define MOST_CALLS_PASSED 16
#define MOST_INSTRUCTIONS_BETWEEN 200000
#define MOST_SWITCHES 2000

/* NOLINTBEGIN(misc-no-recursion): `hops` limits it */
/* The latest read of some bytes that a value was made from, by its own thread and not long before; or NEVER.
 */
static instant read_behind(struct past *past, instant at, struct spot value, struct spot bytes,
                           unsigned *hops) {
    if (value.holder == IN_MEMORY && spot_overlap(value, bytes).size > 0) {
        return at;
    }
    const instant written = *hops > 0 ? flow_last_write(past, at, &value) : NEVER;
    if (!instant_is_known(written) || past_event(past, written) != NULL ||
        past_thread_of(past, written) != past_thread_of(past, at)) {
        return NEVER;
    }
    --*hops;
    const struct flow flow = flow_of(past, written, value);
    instant found = NEVER;
    for (unsigned index = 0; index < flow.count; index++) {
        unsigned share = *hops / (flow.count - index);
        *hops -= share;
        found = max_u64(found, read_behind(past, written, flow.sources[index], bytes, &share));
        *hops += share;
    }
    return found;
}

/* NOLINTEND(misc-no-recursion) */

static instant last_check(struct past *past, instant at, struct spot bytes) {
    const struct activation *activation = activation_at(past, at);
    for (unsigned callers = 0; callers < MOST_CALLERS && past_holds(past, at); callers++) {
        for (unsigned count = 0;
             count < MOST_DECISIONS && (at = decision_before(past, at, MOST_CALLS_PASSED)) != NEVER;
             count++) {
            const instant read =
                read_behind(past, at, spot_in_register(THE_FLAGS, 1), bytes, &(unsigned){MOST_HOPS});
            if (read != NEVER) {
                return read;
            }
        }
        at = activation != NULL ? activation->called : NEVER;
        activation = activation != NULL ? activation->caller : NULL;
    }
    return NEVER;
}

/* A thread that starts another, or waits for one, expects what it has read to change. */
static bool expects_change(struct past *past, instant from, instant to) {
    static const char *const waits[] = {
        "pthread_create", "join",  "pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait",
        "wait4",          "waitid"};
    for (unsigned count = 0;
         count < MOST_INSTRUCTIONS_BETWEEN && past_holds(past, to = past_previous(past, to)); count++) {
        const struct machine_operation *operation = past_operation(past, to);
        if (to <= from) {
            return false;
        }
        const char *function = operation != NULL && operation->class == CLASS_RETURN
                                   ? function_symbol(code_place_at(past, to))
                                   : "";
        for (size_t index = 0; index < COUNT_OF(waits); index++) {
            if (strstr(function, waits[index]) != NULL) {
                return true;
            }
        }
    }
    return true;
}

struct misuse interleaving_after_check(struct past *past, instant read, instant written, struct spot bytes) {
    const instant check = last_check(past, read, bytes);
    const bool is_stale = check != NEVER && check < written && !past_operation(past, read)->is_atomic &&
                          !expects_change(past, check, read);
    if (!is_stale || own_place_at(past, check) == own_place_at(past, read)) {
        return (struct misuse){0};
    }
    return (struct misuse){MISUSE_STALE_CHECK, read, false, bytes, .other = written, .earlier = check};
}

static struct misuse judge_update(struct past *past, instant update, instant lost, struct spot bytes) {
    const struct machine_operation *operation = past_operation(past, update);
    const struct machine_operation *other = past_operation(past, lost);
    if (operation == NULL || other == NULL || operation->is_atomic ||
        other->mnemonic == ZYDIS_MNEMONIC_CMPXCHG) {
        return (struct misuse){0};
    }
    const struct flow flow = flow_of(past, update, spot_overlap(bytes, past_access(past, update, true)));
    instant read = NEVER;
    for (unsigned index = 0; index < flow.count; index++) {
        read = max_u64(read, read_behind(past, update, flow.sources[index], bytes, &(unsigned){MOST_HOPS}));
    }
    return read != NEVER && read < lost && !expects_change(past, read, update)
               ? (struct misuse){MISUSE_LOST_UPDATE, update, true, bytes, .other = lost, .earlier = read}
               : (struct misuse){0};
}

struct misuse interleaving_lost_update(struct past *past, instant at, struct spot bytes) {
    instant write = past_last_write(past, at, bytes).at;
    for (unsigned switches = 0; switches < MOST_SWITCHES && instant_is_known(write);) {
        const instant before = past_last_write(past, past_start_of_turn(write), bytes).at;
        if (instant_is_known(before) && past_thread_of(past, before) != past_thread_of(past, write)) {
            for (instant earlier = write; earlier > before;
                 earlier = past_last_write(past, write, bytes).at) {
                write = earlier;
            }
            const struct misuse misuse = judge_update(past, write, before, bytes);
            if (misuse.kind != MISUSE_NONE) {
                return misuse;
            }
            switches++;
        }
        write = before;
    }
    return (struct misuse){0};
}
