/* The pairs of accesses that one replay has found.
 *
 * A cell has no room for a moment. So a replay that is to tell moments watches the words at which an earlier
 * one found races, and keeps the moments of the accesses to those. */
#pragma once

#include "host/races/threads.h"

#define MOST_RACES 4096

struct race_side {
    struct racer *racer;
    bool writes;
    struct thread_name thread;
    struct moment_name moment; /* has no pid unless the word was watched */
};

struct heap_block {
    uint64_t address;
    uint64_t size;
    uint64_t serial; /* later blocks have higher ones */
    bool is_freed;
    uint32_t tid;
    struct moment_name moment; /* of its allocation */
};

struct race {
    uint64_t key;
    struct race_side sides[2]; /* the earlier access, and the later */
    uint64_t address;          /* as the later one had it */
    uint64_t page_key;
    uint64_t count;
    struct heap_block block; /* has no address unless the word was watched, and is in a block */
    bool is_locked_later;    /* an instruction with `lock` went on to touch those bytes */
};

struct watched_page {
    uint64_t key;
    VECTOR(struct watched_access {
        uint64_t cell;
        struct moment_name moment;
    })
    *words[WORDS_IN_A_PAGE];
};

/* All zeros has found nothing, and watches nothing. */
struct findings {
    struct pool pool;
    struct table by_key;
    VECTOR(struct race *) races; /* in the order of their later accesses */
    struct table watched_pages;
    size_t awaited; /* races that are watched for, and have not been found again */
    struct table awaited_keys;
};

uint64_t findings_key(uint32_t first_racer, uint32_t second_racer);
struct race *findings_add(struct findings *findings, const struct race *race);

void findings_watch(struct findings *findings, const struct race *race);
void findings_note_access(struct findings *findings, uint64_t page_key, uint64_t address,
                          struct watched_access access);

/* The access to a watched word that a cell stands for, or NULL. */
const struct watched_access *findings_recall(const struct findings *findings, uint64_t page_key,
                                             uint64_t address, uint64_t cell);

void findings_note_lock(struct findings *findings, uint64_t page_key, uint64_t address, uint64_t size);
void findings_free(struct findings *findings);
