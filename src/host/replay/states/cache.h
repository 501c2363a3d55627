/* The saved states of one trace, on disk. An item is a short label, a body and some pages of memory, none of
 * which means anything here.
 *
 * It is only a cache. What is read has passed its checksum, whatever fails does so in silence, and any item
 * may vanish. */
#pragma once

#include "host/base/whole_file.h"
#include "host/trace/trace.h"

struct state_cache;

struct state_cache_item {
    uint64_t id;       /* while the cache is open */
    uint64_t position; /* items are thinned out so as to stay evenly spread by this; one at 0 always stays */
    struct byte_buffer label;
    char *directory;
    char *name;
};

/* `limit` is the most that the states of all traces may take, in bytes. Returns NULL if this trace can have
 * none. Nothing is made on disk before the first item. */
struct state_cache *state_cache_open(const struct trace *trace, uint64_t limit);
void state_cache_close(struct state_cache *cache);

/* Those that were there at the opening, and those added since. Returns NULL past the last. */
const struct state_cache_item *state_cache_item(const struct state_cache *cache, size_t index);

/* Returns NULL if there is none. */
const struct state_cache_item *state_cache_find(const struct state_cache *cache, uint64_t id);

/* Writing. Pages come first, and are then either finished into an item or abandoned. Older items may go to
 * make room. After a failure, nothing more can be added. */

bool state_cache_add_page(struct state_cache *cache, uint64_t address, const void *bytes);
bool state_cache_finish(struct state_cache *cache, uint64_t position, const struct byte_buffer *label,
                        const struct byte_buffer *body);
void state_cache_abandon(struct state_cache *cache);

/* Reading. */

struct state_cache_reader {
    struct file_view file;
    struct file_view body;
    const struct stored_page *pages;
    size_t pages_left;
    int pool;
};

/* The caller ends it, even after a failure. */
bool state_cache_begin_reading(const struct state_cache *cache, uint64_t id,
                               struct state_cache_reader *reader);
void state_cache_end_reading(struct state_cache_reader *reader);

/* The next page, in the order of adding. */
bool state_cache_read_page(struct state_cache_reader *reader, uint64_t *address, uint8_t bytes[PAGE_BYTES]);

/* For an item that cannot be read. Those that share pages with it go too. */
void state_cache_discard(struct state_cache *cache, uint64_t id);
