/* The saved states of one trace, on disk. An item is a short label, a body and some pages of memory, none of
 * which means anything here.
 *
 * It is only a cache. What is read has passed its checksum, whatever fails does so in silence, and any item
 * may vanish. */
#pragma once

#include "host/base/whole_file.h"
#include "host/trace/trace.h"

struct shelf;

struct shelf_item {
    uint64_t id;       /* while the shelf is open */
    uint64_t position; /* items are thinned out so as to stay evenly spread by this; one at 0 always stays */
    struct byte_buffer label;
    char *volume;
    char *name;
};

/* `limit` is the most that the states of all traces may take, in bytes. Returns NULL if this trace can have
 * none. Nothing is made on disk before the first item. */
struct shelf *shelf_open(const struct trace *trace, uint64_t limit);
void shelf_close(struct shelf *shelf);

/* Those that were there at the opening, and those added since. Returns NULL past the last. */
const struct shelf_item *shelf_item(const struct shelf *shelf, size_t index);

/* Writing. Pages come first, and are then either finished into an item or abandoned. Older items may go to
 * make room. After a failure, nothing more can be added. */

bool shelf_add_page(struct shelf *shelf, uint64_t address, const void *bytes);
bool shelf_finish(struct shelf *shelf, uint64_t position, const struct byte_buffer *label,
                  const struct byte_buffer *body);
void shelf_abandon(struct shelf *shelf);

/* Reading. */

struct shelf_reader {
    struct file_view file;
    struct file_view body; /* what is left of it */
    const struct stored_page *pages;
    size_t pages_left;
    int pool;
};

/* The caller ends it, even after a failure. */
bool shelf_begin_reading(const struct shelf *shelf, uint64_t id, struct shelf_reader *reader);
void shelf_end_reading(struct shelf_reader *reader);

/* The next page, in the order of adding. */
bool shelf_read_page(struct shelf_reader *reader, uint64_t *address, uint8_t bytes[PAGE_BYTES]);

/* For an item that cannot be read. Those that share pages with it go too. */
void shelf_discard(struct shelf *shelf, uint64_t id);
