/* A block while it is being emitted: what was asked for, where its code goes, its exits, and the table that
 * leads from a fault back to the program. */
#pragma once

#include "host/base/heap.h"
#include "host/translate/emit.h"
#include "host/translate/program_code.h"

/* Where translations go. Exits and their notes are kept away from the code that runs. */
struct code_area {
    struct emitter hot;
    struct emitter cold;
    VECTOR(struct fault_site) sites; /* in the order of their code */
};

struct block_request {
    struct code_area *area;
    const struct cache_routines *routines;
    const struct code_source *source;
    const struct instrumentation *instrumentation; /* or NULL */
    struct code_region region;
    enum watch_mode mode;
    unsigned counter;
    unsigned limit; /* if not 0, this is a limited block */
    /* The block ends before any of these but at its start. */
    const struct probe *probes;
    size_t probe_count;
    /* The body of an existing block of this region, or 0. */
    uint32_t (*find_body)(void *context, const struct block_request *request, uint64_t pc);
    void *context;
};

struct block {
    const struct block_request *request;
    struct emitter *out;
    int correction; /* instructions before this point, less those counted */
};

/* Emits code in the cold part that restores the `spilled` registers and leaves. Returns its address, and in
 * *note where the note is. */
uint64_t block_add_exit(const struct block *block, struct exit_note value, uint16_t spilled,
                        struct exit_note **note);

/* Says that a fault from here on belongs to the instruction at `pc`. */
void block_mark(const struct block *block, uint64_t pc, uint16_t spilled);
