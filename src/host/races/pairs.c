#include "host/races/pairs.h"

#include "host/base/report.h"
#include "host/races/search.h"

#include <stdlib.h>

static enum pair_access access_of(const struct race_side *side) {
    const struct trail_site *code = &side->racer->code;
    if (code->is_atomic) {
        return PAIR_LOCKED_UPDATE;
    }
    return !side->writes ? PAIR_READ : code->access & ACCESS_READS ? PAIR_UNLOCKED_UPDATE : PAIR_WRITE;
}

static struct pair_side side_of(const struct race_side *side) {
    const struct racer *racer = side->racer;
    return (struct pair_side){racer->file->hash, racer->file_offset, racer->code.pc,      access_of(side),
                              side->thread.pid,  side->thread.tid,   side->thread.number, racer->run_count};
}

static void discard(void *context, enum inquiry_item kind, uint64_t key, const void *bytes, size_t size) {
    (void)context, (void)kind, (void)key, (void)bytes, (void)size;
}

bool racing_pairs_find(struct trace *trace, struct pair_options options, struct racing_pairs *pairs) {
    const struct question question = {0};
    struct inquiry inquiry = {
        .question = &question, .trace = trace, .modules = modules_open(trace), .forward = discard};
    struct race_search search = {.catalog.inquiry = &inquiry, .options = options};
    search.options.most_accesses = options.most_accesses != 0 ? options.most_accesses : UINT64_MAX;
    race_search_once(&search);
    *pairs = (struct racing_pairs){.is_partial = search.is_partial};
    VECTOR_EACH(found, &search.findings.races) {
        const struct race *race = *found;
        VECTOR_PUSH(&pairs->found, (struct racing_pair){race->class,
                                                        {side_of(&race->sides[0]), side_of(&race->sides[1])},
                                                        race->address,
                                                        race->count});
    }
    const bool is_sound = !inquiry_has_failed(&inquiry) || failure("%s", inquiry.error);
    race_search_close(&search);
    name_list_free(&inquiry.notes);
    modules_close(inquiry.modules);
    free(inquiry.error);
    return is_sound;
}
