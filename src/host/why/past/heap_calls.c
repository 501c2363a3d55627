#include "host/why/past/heap_calls.h"

#include "host/why/past/store.h"

/* Of other threads' calls, that can come while one thread is in the allocator. */
#define MOST_CALLS_MEANWHILE 100000

struct heap_call *heap_calls_add(struct past *past, struct heap_call call) {
    struct heap_call *added = VECTOR_PUSH(&past->has.heap_calls, pool_allocate(&past->has.pool, sizeof call));
    *added = call;
    added->earlier = table_put_numbered(&past->has.heap_calls_by_address, added);
    if (added->earlier != NULL) {
        added->earlier->later = added;
    }
    return added;
}

static size_t count_up_to(const struct past *past, instant at) {
    size_t low = 0;
    for (size_t high = past->has.heap_calls.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (past->has.heap_calls.items[middle]->at <= at) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const struct heap_call *heap_allocation_during(const struct past *past, instant at) {
    const size_t first = count_up_to(past, at);
    const size_t end = min_u64(past->has.heap_calls.count, first + MOST_CALLS_MEANWHILE);
    for (size_t index = first; index < end; index++) {
        const struct heap_call *call = past->has.heap_calls.items[index];
        if (past_thread_of(past, call->at) == past_thread_of(past, at)) {
            return !call->is_release && call->entered <= at ? call : NULL;
        }
    }
    return NULL;
}

const struct heap_call *heap_last_call(const struct past *past, instant at) {
    for (size_t index = count_up_to(past, at); index-- > 0;) {
        const struct heap_call *call = past->has.heap_calls.items[index];
        if (past_thread_of(past, call->at) == past_thread_of(past, at)) {
            return call;
        }
    }
    return NULL;
}

const struct heap_call *heap_next_call(const struct past *past, const struct heap_call *call, instant at) {
    do {
        call = call->later;
    } while (call != NULL && call->at <= at && (call->is_void || !past_descends(past, at, call->at)));
    return call != NULL && call->at <= at ? call : NULL;
}

const struct heap_call *heap_previous_call(const struct past *past, const struct heap_call *call) {
    const instant at = call->at;
    do {
        call = call->earlier;
    } while (call != NULL && (call->is_void || !past_descends(past, at, call->at)));
    return call;
}

const struct heap_call *heap_block_as_of(const struct past *past, const struct heap_call *block, instant at) {
    for (;;) {
        const struct heap_call *release = heap_next_call(past, block, at);
        const struct heap_call *next = release != NULL ? heap_next_call(past, release, at) : NULL;
        if (next == NULL || next->resized != block) {
            return block;
        }
        block = next;
    }
}

const struct heap_call *heap_block_holding(const struct past *past, uint64_t address, instant at) {
    for (size_t index = count_up_to(past, at); index-- > 0;) {
        const struct heap_call *call = past->has.heap_calls.items[index];
        if (!call->is_release && address - call->address < call->size && past_descends(past, at, call->at)) {
            return call;
        }
    }
    return NULL;
}

const struct heap_call *heap_first_double_release(const struct past *past, instant at) {
    for (size_t index = 0, count = count_up_to(past, at); index < count; index++) {
        const struct heap_call *call = past->has.heap_calls.items[index];
        if (call->is_release && !call->is_void && past_descends(past, at, call->at)) {
            const struct heap_call *previous = heap_previous_call(past, call);
            if (previous != NULL && previous->is_release) {
                return call;
            }
        }
    }
    return NULL;
}
