#include "host/replay/states/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "host/base/directory.h"
#include "host/base/io.h"
#include "host/pages/page_pool.h"
#include "host/replay/states/directories.h"

#define POOL_FILE "pages"
#define ITEM_PREFIX "state-"
#define MOST_ITEMS_IN_DIRECTORY 64
/* A directory takes no more than this fraction of what was free on its disk. */
#define FREE_SPACE_PER_DIRECTORY 10

/* An item's file is this, its stored pages, its body and its label. */
struct item_header {
    uint64_t hash; /* of the rest of the header, and the label */
    uint64_t bulk_hash;
    uint64_t position;
    uint64_t page_count;
    uint64_t body_bytes;
};

struct state_cache {
    const struct trace *trace;
    uint64_t limit;
    struct state_key key;
    int home; /* -1 until there is one */
    VECTOR(struct state_cache_item) items;
    uint64_t last_id;

    /* The directory that is being written. */
    char *directory;
    struct page_pool *pool;
    uint64_t room;
    uint64_t item_bytes;
    struct byte_buffer pending; /* stored pages */
    bool has_failed;
};

static uint64_t header_hash(const struct state_cache *cache, struct item_header header, const void *label,
                            size_t size) {
    header.hash = XXH3_64bits(cache->key.text, sizeof cache->key.text);
    return XXH3_64bits_withSeed(label, size, XXH3_64bits(&header, sizeof header));
}

static size_t bulk_bytes(const struct item_header *header) {
    return header->page_count * sizeof(struct stored_page) + header->body_bytes;
}

/* Returns its header, or NULL. The view is to be closed either way. */
static const struct item_header *open_item(const struct state_cache *cache, const char *directory,
                                           const char *name, struct file_view *file) {
    char *path = heap_format("%s/%s", directory, name);
    bool is_open = file_view_open(cache->home, path, file);
    free(path);
    const struct item_header *header = (const void *)file->bytes;
    if (!is_open || file->size < sizeof *header || header->page_count > file->size ||
        header->body_bytes > file->size || sizeof *header + bulk_bytes(header) > file->size) {
        return NULL;
    }
    size_t label = sizeof *header + bulk_bytes(header);
    return header->hash == header_hash(cache, *header, file->bytes + label, file->size - label) ? header
                                                                                                : NULL;
}

static bool list_item(struct state_cache *cache, const char *directory, const char *name) {
    struct file_view file;
    const struct item_header *header = open_item(cache, directory, name, &file);
    if (header != NULL) {
        struct state_cache_item item = {
            ++cache->last_id, header->position, {0}, heap_format("%s", directory), heap_format("%s", name)};
        size_t label = sizeof *header + bulk_bytes(header);
        byte_buffer_append(&item.label, file.bytes + label, file.size - label);
        VECTOR_PUSH(&cache->items, item);
    }
    file_view_close(&file);
    return header != NULL;
}

static void list_directory(struct state_cache *cache, const char *directory) {
    int descriptor = openat(cache->home, directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }
    struct name_list names = directory_list(descriptor);
    VECTOR_EACH(name, &names) {
        if (strncmp(*name, ITEM_PREFIX, strlen(ITEM_PREFIX)) == 0) {
            list_item(cache, directory, *name);
        }
    }
    name_list_free(&names);
    close(descriptor);
    state_directories_touch(cache->home, directory);
}

struct state_cache *state_cache_open(const struct trace *trace, uint64_t limit) {
    struct state_key key;
    if (limit == 0 || !state_directories_key_of(trace, &key)) {
        return NULL;
    }
    struct state_cache *cache = heap_allocate(sizeof *cache);
    *cache = (struct state_cache){
        .trace = trace, .limit = limit, .key = key, .home = state_directories_open_home(false)};
    struct name_list names = directory_list(cache->home);
    VECTOR_EACH(name, &names) {
        if (state_directories_has_key(*name, &key)) {
            list_directory(cache, *name);
        }
    }
    name_list_free(&names);
    return cache;
}

/* Keeps the others in order. */
static void forget_item(struct state_cache *cache, struct state_cache_item *item) {
    free(item->label.items);
    free(item->directory);
    free(item->name);
    memmove(item, item + 1, (size_t)(cache->items.items + --cache->items.count - item) * sizeof *item);
}

void state_cache_close(struct state_cache *cache) {
    while (cache->items.count > 0) {
        forget_item(cache, &cache->items.items[cache->items.count - 1]);
    }
    if (cache->pool != NULL) {
        page_pool_close(cache->pool);
    }
    if (cache->home >= 0) {
        close(cache->home);
    }
    free(cache->items.items);
    free(cache->pending.items);
    free(cache->directory);
    free(cache);
}

const struct state_cache_item *state_cache_item(const struct state_cache *cache, size_t index) {
    return index < cache->items.count ? &cache->items.items[index] : NULL;
}

const struct state_cache_item *state_cache_find(const struct state_cache *cache, uint64_t id) {
    VECTOR_EACH(item, &cache->items) {
        if (item->id == id) {
            return item;
        }
    }
    return NULL;
}

static int open_in_directory(const struct state_cache *cache, const char *directory, const char *name,
                             int flags) {
    char *path = heap_format("%s/%s", directory, name);
    int descriptor = openat(cache->home, path, flags | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR);
    free(path);
    return descriptor;
}

bool state_cache_begin_reading(const struct state_cache *cache, uint64_t id,
                               struct state_cache_reader *reader) {
    *reader = (struct state_cache_reader){.pool = -1};
    const struct state_cache_item *item = state_cache_find(cache, id);
    const struct item_header *header =
        item == NULL ? NULL : open_item(cache, item->directory, item->name, &reader->file);
    if (header == NULL || header->position != item->position ||
        XXH3_64bits(header + 1, bulk_bytes(header)) != header->bulk_hash) {
        return false;
    }
    reader->pages = (const void *)(header + 1);
    reader->pages_left = header->page_count;
    reader->body = (struct file_view){(const void *)(reader->pages + header->page_count), header->body_bytes};
    reader->pool = open_in_directory(cache, item->directory, POOL_FILE, O_RDONLY);
    return reader->pool >= 0;
}

void state_cache_end_reading(struct state_cache_reader *reader) {
    file_view_close(&reader->file);
    if (reader->pool >= 0) {
        close(reader->pool);
    }
}

bool state_cache_read_page(struct state_cache_reader *reader, uint64_t *address, uint8_t bytes[PAGE_BYTES]) {
    if (reader->pages_left == 0) {
        return false;
    }
    reader->pages_left--;
    *address = reader->pages->address;
    return page_pool_read(reader->pool, reader->pages++, bytes);
}

void state_cache_discard(struct state_cache *cache, uint64_t id) {
    const struct state_cache_item *item = state_cache_find(cache, id);
    if (item == NULL) {
        return;
    }
    char *directory = heap_format("%s", item->directory);
    directory_remove(cache->home, directory);
    for (size_t index = cache->items.count; index-- > 0;) {
        if (strcmp(cache->items.items[index].directory, directory) == 0) {
            forget_item(cache, &cache->items.items[index]);
        }
    }
    free(directory);
}

/* Half of the limit is left for other traces. To write past RLIMIT_FSIZE would be fatal. */
static uint64_t room_for_directory(const struct state_cache *cache) {
    struct statvfs disk;
    struct rlimit largest_file;
    if (fstatvfs(cache->home, &disk) != 0 || getrlimit(RLIMIT_FSIZE, &largest_file) != 0) {
        return 0;
    }
    return min_u64(min_u64(cache->limit, largest_file.rlim_cur) / 2,
                   disk.f_bavail * disk.f_frsize / FREE_SPACE_PER_DIRECTORY);
}

static bool can_write(struct state_cache *cache) {
    if (cache->pool == NULL && !cache->has_failed) {
        state_directories_prune(&cache->key);
        cache->home = cache->home >= 0 ? cache->home : state_directories_open_home(true);
        cache->room = room_for_directory(cache);
        cache->directory =
            cache->room == 0 ? NULL : state_directories_create(cache->home, cache->trace, &cache->key);
        int descriptor = cache->directory == NULL ? -1
                                                  : open_in_directory(cache, cache->directory, POOL_FILE,
                                                                      O_WRONLY | O_CREAT | O_EXCL);
        cache->pool = descriptor < 0 ? NULL : page_pool_open(descriptor);
        cache->has_failed = descriptor < 0;
    }
    return !cache->has_failed;
}

static bool can_be_thinned(const struct state_cache *cache, const struct state_cache_item *item) {
    return item->position != 0 && strcmp(item->directory, cache->directory) == 0;
}

/* The one that leaves the smallest gap, given that the next is at `next`; or NULL. */
static struct state_cache_item *choose_victim(const struct state_cache *cache, uint64_t next) {
    struct state_cache_item *victim = NULL;
    struct state_cache_item *middle = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t index = cache->items.count + 1; index-- > 0;) {
        struct state_cache_item *item = index == 0 ? NULL : &cache->items.items[index - 1];
        if (item != NULL && !can_be_thinned(cache, item)) {
            continue;
        }
        uint64_t gap = next - (item == NULL ? 0 : item->position);
        if (middle != NULL && gap <= least) {
            victim = middle;
            least = gap;
        }
        next = middle == NULL ? next : middle->position;
        middle = item;
    }
    return victim;
}

static bool drop_one(struct state_cache *cache, uint64_t next) {
    struct state_cache_item *victim = choose_victim(cache, next);
    if (victim == NULL) {
        return false;
    }
    struct state_cache_reader reader;
    char *path = heap_format("%s/%s", victim->directory, victim->name);
    bool is_dropped =
        state_cache_begin_reading(cache, victim->id, &reader) && unlinkat(cache->home, path, 0) == 0;
    if (is_dropped) {
        for (size_t index = 0; index < reader.pages_left; index++) {
            page_pool_release(cache->pool, &reader.pages[index]);
        }
        cache->item_bytes -= reader.file.size;
        forget_item(cache, victim);
    }
    state_cache_end_reading(&reader);
    free(path);
    return is_dropped;
}

/* A quarter of the room is for the gaps in the pool. The newest item is the last to go. */
static bool make_room(struct state_cache *cache, uint64_t bytes) {
    while (page_pool_used_bytes(cache->pool) + cache->item_bytes + bytes > cache->room - cache->room / 4 ||
           page_pool_file_bytes(cache->pool) + cache->item_bytes + bytes > cache->room) {
        if (!drop_one(cache, UINT64_MAX)) {
            return false;
        }
    }
    return true;
}

void state_cache_abandon(struct state_cache *cache) {
    const struct stored_page *pages = (const void *)cache->pending.items;
    for (size_t index = 0; index < cache->pending.count / sizeof *pages; index++) {
        page_pool_release(cache->pool, &pages[index]);
    }
    cache->pending.count = 0;
    cache->has_failed = true;
    if (cache->pool != NULL && cache->item_bytes == 0) {
        directory_remove(cache->home, cache->directory);
    }
    if (cache->pool != NULL) {
        page_pool_flush(cache->pool);
    }
}

bool state_cache_add_page(struct state_cache *cache, uint64_t address, const void *bytes) {
    if (!can_write(cache) || !make_room(cache, cache->pending.count + PAGE_BYTES)) {
        return false;
    }
    struct stored_page page = {.address = address};
    page_pool_add(cache->pool, bytes, &page);
    byte_buffer_append(&cache->pending, &page, sizeof page);
    return true;
}

/* One that is cut short fails its checksum, so nothing waits for the disk. */
static bool write_item(struct state_cache *cache, const struct item_header *header,
                       const struct byte_buffer *rest) {
    char name[32];
    snprintf(name, sizeof name, ITEM_PREFIX "%lu", cache->last_id + 1);
    int descriptor = open_in_directory(cache, cache->directory, name, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor < 0) {
        return false;
    }
    bool is_written = io_write_all(descriptor, header, sizeof *header) &&
                      io_write_all(descriptor, rest->items, rest->count);
    return close(descriptor) == 0 && is_written && list_item(cache, cache->directory, name);
}

static size_t count_written(const struct state_cache *cache) {
    size_t count = 0;
    VECTOR_EACH(item, &cache->items) {
        count += can_be_thinned(cache, item);
    }
    return count;
}

bool state_cache_finish(struct state_cache *cache, uint64_t position, const struct byte_buffer *label,
                        const struct byte_buffer *body) {
    struct item_header header = {.position = position,
                                 .page_count = cache->pending.count / sizeof(struct stored_page),
                                 .body_bytes = body->count};
    struct byte_buffer rest = cache->pending;
    VECTOR_UNSHARE(&rest);
    byte_buffer_append(&rest, body->items, body->count);
    header.bulk_hash = XXH3_64bits(rest.items, rest.count);
    header.hash = header_hash(cache, header, label->items, label->count);
    byte_buffer_append(&rest, label->items, label->count);
    bool is_written =
        can_write(cache) && make_room(cache, sizeof header + rest.count) &&
        (position == 0 || count_written(cache) < MOST_ITEMS_IN_DIRECTORY || drop_one(cache, position)) &&
        page_pool_flush(cache->pool) && write_item(cache, &header, &rest);
    if (is_written) {
        cache->item_bytes += sizeof header + rest.count;
        cache->pending.count = 0;
        state_directories_fit(cache->home, cache->directory, cache->limit);
    } else {
        state_cache_abandon(cache);
    }
    free(rest.items);
    return is_written;
}
