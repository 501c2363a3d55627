/* One syscall of the program's, from its entry to its event. */
#pragma once

#include <errno.h>

#include "guest/recorder/memory/mappings.h"
#include "guest/recorder/turns/events.h"

/* A vector call has up to 1024 buffers, and a few others. */
#define MAX_BUFFERS 1100

/* How much of a buffer the kernel writes. A result counts units, which fill the call's buffers in order. */
enum output_extent {
    EXTENT_WHOLE,         /* any part may be read or written, even by a call that fails */
    EXTENT_RESULT,        /* exactly what the result counts */
    EXTENT_WITHIN_RESULT, /* only some of that */
    EXTENT_PAST_RESULT,   /* all of that, and any part of the rest */
};

/* Memory that the kernel may write. */
struct buffer {
    uint64_t address;
    uint8_t *scratch;  /* where the kernel writes in its stead, or NULL */
    uint8_t *original; /* what that held before the call, unless the result tells all that is written */
    uint32_t size;
    uint32_t counted;      /* the bytes that the result accounts for */
    uint32_t mapped_pages; /* of scratch memory that has a mapping to itself */
    uint16_t unit;         /* of the result; 0 if that has nothing to say, or has been counted */
    uint8_t extent;
};

struct call {
    uint32_t number;
    bool may_block;
    uint64_t argument[6]; /* as the kernel will get them */
    int64_t result;

    /* What a row's `perform` leaves for its `record`. */
    struct mapping mapping;
    bool is_view_of_ring;
    bool maps_sparse_file;
    uint32_t output_stream; /* 1 or 2 if the call writes to the recording's stdout or stderr */
    uint64_t input_offset;
    bool is_cloned; /* what it read is in the trace's reads, at `input_offset` */
    const uint8_t *transferred;

    _Atomic uint32_t *output_lock; /* held until the event has its number */
    uint64_t scratch_used;
    bool may_fault; /* on one of the buffers declared so far */
    bool is_copied_out;
    uint32_t buffer_count;
    struct buffer buffers[MAX_BUFFERS];
};

/* Whether the thread was in a syscall as it was attached to, which the kernel can resume. */
THREAD_PART(bool, resumes_syscall);

/* Makes the call, giving up the token if it may block. */
void call_perform(struct call *call);

/* Makes some other call in that way, and returns its result. */
int64_t call_blocking(uint64_t number, const uint64_t arguments[6]);

/* Records that the thread has reached its syscall, so that it can give up the token. */
void call_record_entry(void);

/* Does that, and gives it up. turn_begin takes it back. */
void call_give_up_token(void);

/* Makes a call whose outputs are unknown, and records the pages that it changes. */
void call_perform_by_comparison(struct call *call);

/* Fails the call as a kernel without the feature would. */
void call_refuse(struct call *call, int error);

/* An argument as the program passed it. */
uint64_t call_original(unsigned index);

static inline bool call_succeeded(const struct call *call) {
    return !sys_failed(call->result);
}
