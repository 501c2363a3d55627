#include "host/races/search.h"

#include "host/races/kernel_order.h"
#include "host/races/library_calls.h"
#include "host/races/roles.h"
#include "host/trace/views.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* After this many, nothing more is learnt. */
#define MOST_LEARNING_REPLAYS 4

static void begin(struct walk *walk) {
    detector_of(walk)->walk = walk;
}

/* Returns whether it learnt something that came too late for it. */
static bool replay(struct race_search *search, bool tells_moments, bool may_end_early) {
    struct inquiry *inquiry = search->catalog.inquiry;
    struct detector *detector = heap_allocate(sizeof *detector);
    search->catalog.hints.recorded_at = inquiry->trace->header->start_time;
    detector->catalog = &search->catalog;
    detector->findings = &search->findings;
    detector->may_end_early = may_end_early;
    detector->threads.inquiry = inquiry;
    detector->shadow.watched_pages = &search->findings.watched_pages;
    kernel_order_open(detector);
    walk_run(inquiry,
             &(struct walk_plan){.trail = tells_moments ? TRAIL_ACCESSES : TRAIL_BARE_ACCESSES,
                                 .calls = {.observes = kernel_order_observes,
                                           .meet_site = detector_meet_site,
                                           .access = detector_see_access,
                                           .skim = detector_skim,
                                           .choose_registers = library_calls_choose_registers,
                                           .registers = library_calls_see_registers,
                                           .wants_event = kernel_order_wants_event,
                                           .before_event = kernel_order_before_event,
                                           .after_event = kernel_order_after_event,
                                           .end_thread = kernel_order_end_thread,
                                           .end_space = kernel_order_end_space},
                                 .ignores_range = true,
                                 .begin = begin,
                                 .context = detector},
             &(struct walk_focus){0}, (struct walk_piece){.end_segment = TRACE_TO_ITS_END});
    const bool has_learnt = detector->has_learnt;
    search->is_partial |= detector->is_partial;
    kernel_order_close(detector);
    race_threads_close(&detector->threads);
    shadow_close(&detector->shadow);
    free(detector);
    return has_learnt;
}

/* With little to go by, a store and a load that could be atomic are taken to be: if the load is polled, or if
 * the store meets no other store. */
static bool is_presumed_atomic(const struct racer *store, const struct racer *load) {
    const uint64_t evidence = max_u64(store->evidence, load->evidence);
    return (evidence <= EVIDENCE_OF_NO_SOURCE && load->is_polled) ||
           (evidence <= EVIDENCE_OF_ATOMIC_TYPES && !store->writes_in_race);
}

static void note_presumption(struct inquiry *inquiry, const struct racer *racer) {
    const char *path = racer->file->module != NULL ? module_path(racer->file->module) : "generated code";
    inquiry_note(inquiry,
                 racer->evidence == EVIDENCE_NONE
                     ? "%s has code without debug information, where loads and stores that could be atomic "
                       "were taken to be; build it with -g to have those checked"
                     : "the source of %s is not at hand, or is newer than the trace, so loads and stores "
                       "that could be atomic were taken "
                       "to be; ask where it was built to have those checked",
                 path);
    inquiry->may_change = true;
}

/* Returns whether some of the races were between atomic accesses after all. */
static bool review(struct race_search *search) {
    bool has_learnt = false;
    VECTOR_EACH(race, &search->findings.races) {
        const struct race_side *sides = (*race)->sides;
        sides[0].racer->writes_in_race |= sides[0].writes && sides[1].writes;
        sides[1].racer->writes_in_race |= sides[0].writes && sides[1].writes;
    }
    VECTOR(struct racer *) learnt = {0};
    VECTOR_EACH(race, &search->findings.races) {
        const struct race_side *sides = (*race)->sides;
        struct racer *store = sides[!sides[0].writes].racer;
        struct racer *other = sides[sides[0].writes].racer;
        if (store->role != ROLE_DOUBTFUL || other->role != ROLE_DOUBTFUL) {
            continue;
        }
        const bool is_presumed = sides[0].writes != sides[1].writes && is_presumed_atomic(store, other);
        if ((*race)->is_locked_later || is_presumed) {
            VECTOR_PUSH(&learnt, store);
            (*race)->is_locked_later ? (void)0 : note_presumption(search->catalog.inquiry, store);
        }
    }
    VECTOR_EACH(racer, &learnt) {
        (*racer)->role = ROLE_ATOMIC;
        has_learnt = true;
    }
    free(learnt.items);
    return has_learnt;
}

/* A place is a line, with those that it was inlined into; or a function where there are no lines. */
static uint64_t hash_of_place(const struct racer *racer) {
    const struct place *place = places_at(racer->file->module, racer->offset);
    const struct place own = roles_own_line(place, racer->offset);
    place = own.line != 0 ? &own : place;
    uint64_t hash = place->file != NULL ? 0
                                        : racer->file->number << 48 ^
                                              (place->instance != 0 ? place->instance : racer->offset);
    for (; place != NULL && place->file != NULL; place = place->outer) {
        hash = XXH3_64bits_withSeed(place->file, strlen(place->file), hash + place->line);
    }
    return hash;
}

/* Returns whether all have their moments. */
static bool choose_races(struct race_search *search) {
    struct table seen = {0};
    bool have_moments = true;
    search->races.count = 0;
    VECTOR_EACH(race, &search->findings.races) {
        const uint64_t first = hash_of_place((*race)->sides[0].racer);
        const uint64_t second = hash_of_place((*race)->sides[1].racer);
        uint64_t *key = pool_allocate(&search->findings.pool, sizeof *key);
        *key = XXH3_64bits((uint64_t[]){min_u64(first, second), max_u64(first, second)}, 2 * sizeof first);
        if (table_put_numbered(&seen, key) == NULL) {
            VECTOR_PUSH(&search->races, *race);
            have_moments &= (*race)->sides[0].moment.pid != 0;
        }
    }
    table_free(&seen);
    return have_moments;
}

static void watch_findings(struct race_search *search) {
    struct findings next = {0};
    VECTOR_EACH(race, &search->findings.races) {
        findings_watch(&next, *race);
    }
    findings_free(&search->findings);
    search->findings = next;
}

void race_search_fully(struct race_search *search) {
    const struct inquiry *inquiry = search->catalog.inquiry;
    bool has_learnt = replay(search, false, false);
    for (unsigned count = 1; !inquiry->is_over && search->findings.races.count > 0; count++) {
        has_learnt = count <= MOST_LEARNING_REPLAYS && (review(search) || has_learnt);
        if ((choose_races(search) && !has_learnt) || count > MOST_LEARNING_REPLAYS + 2) {
            return;
        }
        watch_findings(search);
        search->is_partial &= !has_learnt;
        has_learnt = replay(search, true, !has_learnt);
    }
    search->races.count = 0;
}

void race_search_close(struct race_search *search) {
    findings_free(&search->findings);
    catalog_close(&search->catalog);
    free(search->races.items);
}
