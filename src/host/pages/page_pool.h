/* A file of compressed pages of memory, in which equal pages are stored once, and room that is let go is used
 * again. Whoever adds a page keeps its stored_page, as the file has no index. One thread uses a pool at a
 * time. */
#pragma once

#include "core/format/records.h"
#include "host/base/heap.h"

struct page_pool;

/* Takes over the descriptor of an empty file. */
struct page_pool *page_pool_open(int descriptor);
void page_pool_close(struct page_pool *pool);

/* Fills in all but the address. The page may not be in the file before the next flush, which says whether all
 * went well; if not, errno says why. A cell's number has 32 bits, so a pool fails with EFBIG at 512 GiB. */
void page_pool_add(struct page_pool *pool, const void *bytes, struct stored_page *page);
bool page_pool_flush(struct page_pool *pool);

/* Undoes one addition. */
void page_pool_release(struct page_pool *pool, const struct stored_page *page);

/* How much of the file is in use, and how long it is. */
uint64_t page_pool_used_bytes(const struct page_pool *pool);
uint64_t page_pool_file_bytes(const struct page_pool *pool);

/* Reads a page from such a file. Returns false if it is not there or is not intact. */
bool page_pool_read(int descriptor, const struct stored_page *page, uint8_t bytes[PAGE_BYTES]);
