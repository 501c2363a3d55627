#include "host/pages/page_pool.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "host/base/io.h"

#define MOST_CELLS (PAGE_BYTES / PAGE_CELL_BYTES)
#define FIRST_CAPACITY 1024
#define BATCH_BYTES (256 * KIB)
/* Entropy coding costs too much to set up for so little. */
#define LEVEL (-1)

struct entry {
    XXH128_hash_t hash;
    uint32_t cell;
    uint32_t size;
    uint64_t users; /* 0 if the entry is empty */
};

struct page_pool {
    int descriptor;
    int error;
    ZSTD_CCtx *compressor;
    struct entry *entries; /* open addressing */
    size_t mask;
    size_t count;

    struct byte_buffer is_used; /* for each cell of the file */
    uint64_t used_cells;
    size_t search_starts[MOST_CELLS + 1]; /* there is no free run of so many cells before this */

    struct byte_buffer batch; /* cells that follow one another, and are yet to be written */
    uint64_t batch_start;
};

struct page_pool *page_pool_open(int descriptor) {
    struct page_pool *pool = heap_allocate(sizeof *pool);
    *pool = (struct page_pool){.descriptor = descriptor,
                               .compressor = ZSTD_createCCtx(),
                               .entries = heap_allocate(FIRST_CAPACITY * sizeof *pool->entries),
                               .mask = FIRST_CAPACITY - 1};
    return pool;
}

void page_pool_close(struct page_pool *pool) {
    close(pool->descriptor);
    ZSTD_freeCCtx(pool->compressor);
    free(pool->entries);
    free(pool->is_used.items);
    free(pool->batch.items);
    free(pool);
}

static size_t cells_for(size_t size) {
    return align_up(size, PAGE_CELL_BYTES) / PAGE_CELL_BYTES;
}

/* Takes the first free run that is long enough, so that the end of the file empties when less is stored. */
static uint32_t allocate(struct page_pool *pool, size_t cells) {
    struct byte_buffer *is_used = &pool->is_used;
    size_t start = min_u64(pool->search_starts[cells], is_used->count);
    for (size_t at = start; at < is_used->count && at - start < cells; at++) {
        start = is_used->items[at] ? at + 1 : start;
    }
    is_used->count = max_u64(is_used->count, start + cells);
    memset((uint8_t *)VECTOR_RESERVE(is_used, is_used->count) + start, true, cells);
    pool->search_starts[cells] = start + cells;
    pool->used_cells += cells;
    if (start > UINT32_MAX) {
        pool->error = EFBIG;
    }
    return (uint32_t)start;
}

static void let_go(struct page_pool *pool, size_t start, size_t cells) {
    memset(pool->is_used.items + start, false, cells);
    pool->used_cells -= cells;
    for (size_t length = 1; length <= MOST_CELLS; length++) {
        pool->search_starts[length] = min_u64(pool->search_starts[length], start - min_u64(start, length));
    }
    while (pool->is_used.count > 0 && !pool->is_used.items[pool->is_used.count - 1]) {
        pool->is_used.count--;
    }
}

static void write_batch(struct page_pool *pool) {
    if (pool->batch.count > 0 && pool->error == 0 &&
        (lseek(pool->descriptor, (off_t)pool->batch_start, SEEK_SET) < 0 ||
         !io_write_all(pool->descriptor, pool->batch.items, pool->batch.count))) {
        pool->error = errno;
    }
    pool->batch.count = 0;
}

/* A page that does not shrink is stored as it is. */
static void store(struct page_pool *pool, const void *bytes, struct entry *entry) {
    uint8_t packed[PAGE_BYTES] = {0};
    size_t size =
        ZSTD_compressCCtx(pool->compressor, packed, PAGE_BYTES - PAGE_CELL_BYTES, bytes, PAGE_BYTES, LEVEL);
    entry->size = ZSTD_isError(size) ? PAGE_BYTES : (uint32_t)size;
    entry->cell = allocate(pool, cells_for(entry->size));
    uint64_t position = (uint64_t)entry->cell * PAGE_CELL_BYTES;
    if (position != pool->batch_start + pool->batch.count || pool->batch.count >= BATCH_BYTES) {
        write_batch(pool);
        pool->batch_start = position;
    }
    byte_buffer_append(&pool->batch, ZSTD_isError(size) ? bytes : packed,
                       align_up(entry->size, PAGE_CELL_BYTES));
}

/* The entry with this hash, or the empty one where it belongs. */
static struct entry *find(const struct page_pool *pool, XXH128_hash_t hash) {
    for (size_t slot = hash.low64;; slot++) {
        struct entry *entry = &pool->entries[slot & pool->mask];
        if (entry->users == 0 || XXH128_isEqual(entry->hash, hash)) {
            return entry;
        }
    }
}

static void grow(struct page_pool *pool) {
    struct entry *old = pool->entries;
    size_t capacity = pool->mask + 1;
    pool->entries = heap_allocate(2 * capacity * sizeof *old);
    pool->mask = 2 * capacity - 1;
    for (size_t slot = 0; slot < capacity; slot++) {
        if (old[slot].users != 0) {
            *find(pool, old[slot].hash) = old[slot];
        }
    }
    free(old);
}

void page_pool_add(struct page_pool *pool, const void *bytes, struct stored_page *page) {
    if (pool->count >= pool->mask / 4 * 3) {
        grow(pool);
    }
    XXH128_hash_t hash = XXH3_128bits(bytes, PAGE_BYTES);
    struct entry *entry = find(pool, hash);
    if (entry->users++ == 0) {
        entry->hash = hash;
        pool->count++;
        store(pool, bytes, entry);
    }
    *page = (struct stored_page){page->address, hash.low64, entry->cell, entry->size};
}

bool page_pool_flush(struct page_pool *pool) {
    write_batch(pool);
    if (pool->error == 0 && ftruncate(pool->descriptor, (off_t)page_pool_file_bytes(pool)) != 0) {
        pool->error = errno;
    }
    errno = pool->error;
    return pool->error == 0;
}

/* Those that follow are put in again, as they may have been placed past it. */
static void close_gap(struct page_pool *pool, size_t slot) {
    while (pool->entries[++slot & pool->mask].users != 0) {
        const struct entry moved = pool->entries[slot & pool->mask];
        pool->entries[slot & pool->mask].users = 0;
        *find(pool, moved.hash) = moved;
    }
}

void page_pool_release(struct page_pool *pool, const struct stored_page *page) {
    size_t slot = page->hash;
    while (pool->entries[slot & pool->mask].cell != page->cell) {
        slot++;
    }
    if (--pool->entries[slot & pool->mask].users == 0) {
        pool->count--;
        let_go(pool, page->cell, cells_for(page->size));
        close_gap(pool, slot);
    }
}

uint64_t page_pool_used_bytes(const struct page_pool *pool) {
    return pool->used_cells * PAGE_CELL_BYTES;
}

uint64_t page_pool_file_bytes(const struct page_pool *pool) {
    return pool->is_used.count * PAGE_CELL_BYTES;
}

bool page_pool_read(int descriptor, const struct stored_page *page, uint8_t bytes[PAGE_BYTES]) {
    static ZSTD_DCtx *decompressor;
    decompressor = decompressor != NULL ? decompressor : ZSTD_createDCtx();
    uint8_t packed[PAGE_BYTES];
    bool is_packed = page->size < PAGE_BYTES;
    return page->size <= PAGE_BYTES &&
           io_read_at(descriptor, is_packed ? packed : bytes, page->size,
                      (uint64_t)page->cell * PAGE_CELL_BYTES) &&
           (!is_packed ||
            ZSTD_decompressDCtx(decompressor, bytes, PAGE_BYTES, packed, page->size) == PAGE_BYTES) &&
           XXH3_128bits(bytes, PAGE_BYTES).low64 == page->hash;
}
