#include "host/replay/states/shelf.h"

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
#include "host/replay/states/volumes.h"

#define POOL_FILE "pages"
#define ITEM_PREFIX "state-"
#define MOST_ITEMS_IN_VOLUME 64
/* A volume takes no more than this fraction of what was free on its disk. */
#define FREE_SPACE_PER_VOLUME 10

/* An item's file is this, its stored pages, its body and its label. */
struct item_header {
    uint64_t hash; /* of the rest of the header, and the label */
    uint64_t bulk_hash;
    uint64_t position;
    uint64_t page_count;
    uint64_t body_bytes;
};

struct shelf {
    const struct trace *trace;
    uint64_t limit;
    struct volume_key key;
    int home; /* -1 until there is one */
    VECTOR(struct shelf_item) items;
    uint64_t last_id;

    /* The volume that is being written. */
    char *volume;
    struct page_pool *pool;
    uint64_t room;
    uint64_t item_bytes;
    struct byte_buffer pending; /* stored pages */
    bool has_failed;
};

static uint64_t header_hash(const struct shelf *shelf, struct item_header header, const void *label,
                            size_t size) {
    header.hash = XXH3_64bits(shelf->key.text, sizeof shelf->key.text);
    return XXH3_64bits_withSeed(label, size, XXH3_64bits(&header, sizeof header));
}

static size_t bulk_bytes(const struct item_header *header) {
    return header->page_count * sizeof(struct stored_page) + header->body_bytes;
}

/* Returns its header, or NULL. The view is to be closed either way. */
static const struct item_header *open_item(const struct shelf *shelf, const char *volume, const char *name,
                                           struct file_view *file) {
    char *path = heap_format("%s/%s", volume, name);
    bool is_open = file_view_open(shelf->home, path, file);
    free(path);
    const struct item_header *header = (const void *)file->bytes;
    if (!is_open || file->size < sizeof *header || header->page_count > file->size ||
        header->body_bytes > file->size || sizeof *header + bulk_bytes(header) > file->size) {
        return NULL;
    }
    size_t label = sizeof *header + bulk_bytes(header);
    return header->hash == header_hash(shelf, *header, file->bytes + label, file->size - label) ? header
                                                                                                : NULL;
}

static bool list_item(struct shelf *shelf, const char *volume, const char *name) {
    struct file_view file;
    const struct item_header *header = open_item(shelf, volume, name, &file);
    if (header != NULL) {
        struct shelf_item item = {
            ++shelf->last_id, header->position, {0}, heap_format("%s", volume), heap_format("%s", name)};
        size_t label = sizeof *header + bulk_bytes(header);
        byte_buffer_append(&item.label, file.bytes + label, file.size - label);
        VECTOR_PUSH(&shelf->items, item);
    }
    file_view_close(&file);
    return header != NULL;
}

static void list_volume(struct shelf *shelf, const char *volume) {
    int directory = openat(shelf->home, volume, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) {
        return;
    }
    struct name_list names = directory_list(directory);
    VECTOR_EACH(name, &names) {
        if (strncmp(*name, ITEM_PREFIX, strlen(ITEM_PREFIX)) == 0) {
            list_item(shelf, volume, *name);
        }
    }
    name_list_free(&names);
    close(directory);
    volumes_touch(shelf->home, volume);
}

struct shelf *shelf_open(const struct trace *trace, uint64_t limit) {
    struct volume_key key;
    if (limit == 0 || !volumes_key_of(trace, &key)) {
        return NULL;
    }
    struct shelf *shelf = heap_allocate(sizeof *shelf);
    *shelf = (struct shelf){.trace = trace, .limit = limit, .key = key, .home = volumes_open_home(false)};
    struct name_list names = directory_list(shelf->home);
    VECTOR_EACH(name, &names) {
        if (volumes_has_key(*name, &key)) {
            list_volume(shelf, *name);
        }
    }
    name_list_free(&names);
    return shelf;
}

/* Keeps the others in order. */
static void forget_item(struct shelf *shelf, struct shelf_item *item) {
    free(item->label.items);
    free(item->volume);
    free(item->name);
    memmove(item, item + 1, (size_t)(shelf->items.items + --shelf->items.count - item) * sizeof *item);
}

void shelf_close(struct shelf *shelf) {
    while (shelf->items.count > 0) {
        forget_item(shelf, &shelf->items.items[shelf->items.count - 1]);
    }
    if (shelf->pool != NULL) {
        page_pool_close(shelf->pool);
    }
    if (shelf->home >= 0) {
        close(shelf->home);
    }
    free(shelf->items.items);
    free(shelf->pending.items);
    free(shelf->volume);
    free(shelf);
}

const struct shelf_item *shelf_item(const struct shelf *shelf, size_t index) {
    return index < shelf->items.count ? &shelf->items.items[index] : NULL;
}

static const struct shelf_item *find_item(const struct shelf *shelf, uint64_t id) {
    VECTOR_EACH(item, &shelf->items) {
        if (item->id == id) {
            return item;
        }
    }
    return NULL;
}

static int open_in_volume(const struct shelf *shelf, const char *volume, const char *name, int flags) {
    char *path = heap_format("%s/%s", volume, name);
    int descriptor = openat(shelf->home, path, flags | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR);
    free(path);
    return descriptor;
}

bool shelf_begin_reading(const struct shelf *shelf, uint64_t id, struct shelf_reader *reader) {
    *reader = (struct shelf_reader){.pool = -1};
    const struct shelf_item *item = find_item(shelf, id);
    const struct item_header *header =
        item == NULL ? NULL : open_item(shelf, item->volume, item->name, &reader->file);
    if (header == NULL || header->position != item->position ||
        XXH3_64bits(header + 1, bulk_bytes(header)) != header->bulk_hash) {
        return false;
    }
    reader->pages = (const void *)(header + 1);
    reader->pages_left = header->page_count;
    reader->body = (struct file_view){(const void *)(reader->pages + header->page_count), header->body_bytes};
    reader->pool = open_in_volume(shelf, item->volume, POOL_FILE, O_RDONLY);
    return reader->pool >= 0;
}

void shelf_end_reading(struct shelf_reader *reader) {
    file_view_close(&reader->file);
    if (reader->pool >= 0) {
        close(reader->pool);
    }
}

bool shelf_read_page(struct shelf_reader *reader, uint64_t *address, uint8_t bytes[PAGE_BYTES]) {
    if (reader->pages_left == 0) {
        return false;
    }
    reader->pages_left--;
    *address = reader->pages->address;
    return page_pool_read(reader->pool, reader->pages++, bytes);
}

void shelf_discard(struct shelf *shelf, uint64_t id) {
    const struct shelf_item *item = find_item(shelf, id);
    if (item == NULL) {
        return;
    }
    char *volume = heap_format("%s", item->volume);
    directory_remove(shelf->home, volume);
    for (size_t index = shelf->items.count; index-- > 0;) {
        if (strcmp(shelf->items.items[index].volume, volume) == 0) {
            forget_item(shelf, &shelf->items.items[index]);
        }
    }
    free(volume);
}

/* Half of the limit is left for other traces. To write past RLIMIT_FSIZE would be fatal. */
static uint64_t room_for_volume(const struct shelf *shelf) {
    struct statvfs disk;
    struct rlimit largest_file;
    if (fstatvfs(shelf->home, &disk) != 0 || getrlimit(RLIMIT_FSIZE, &largest_file) != 0) {
        return 0;
    }
    return min_u64(min_u64(shelf->limit, largest_file.rlim_cur) / 2,
                   disk.f_bavail * disk.f_frsize / FREE_SPACE_PER_VOLUME);
}

static bool can_write(struct shelf *shelf) {
    if (shelf->pool == NULL && !shelf->has_failed) {
        volumes_prune(&shelf->key);
        shelf->home = shelf->home >= 0 ? shelf->home : volumes_open_home(true);
        shelf->room = room_for_volume(shelf);
        shelf->volume = shelf->room == 0 ? NULL : volumes_create(shelf->home, shelf->trace, &shelf->key);
        int descriptor = shelf->volume == NULL
                             ? -1
                             : open_in_volume(shelf, shelf->volume, POOL_FILE, O_WRONLY | O_CREAT | O_EXCL);
        shelf->pool = descriptor < 0 ? NULL : page_pool_open(descriptor);
        shelf->has_failed = descriptor < 0;
    }
    return !shelf->has_failed;
}

static bool can_be_thinned(const struct shelf *shelf, const struct shelf_item *item) {
    return item->position != 0 && strcmp(item->volume, shelf->volume) == 0;
}

/* The one that leaves the smallest gap, given that the next is at `next`; or NULL. */
static struct shelf_item *choose_victim(const struct shelf *shelf, uint64_t next) {
    struct shelf_item *victim = NULL;
    struct shelf_item *middle = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t index = shelf->items.count + 1; index-- > 0;) {
        struct shelf_item *item = index == 0 ? NULL : &shelf->items.items[index - 1];
        if (item != NULL && !can_be_thinned(shelf, item)) {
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

static bool drop_one(struct shelf *shelf, uint64_t next) {
    struct shelf_item *victim = choose_victim(shelf, next);
    if (victim == NULL) {
        return false;
    }
    struct shelf_reader reader;
    char *path = heap_format("%s/%s", victim->volume, victim->name);
    bool is_dropped = shelf_begin_reading(shelf, victim->id, &reader) && unlinkat(shelf->home, path, 0) == 0;
    if (is_dropped) {
        for (size_t index = 0; index < reader.pages_left; index++) {
            page_pool_release(shelf->pool, &reader.pages[index]);
        }
        shelf->item_bytes -= reader.file.size;
        forget_item(shelf, victim);
    }
    shelf_end_reading(&reader);
    free(path);
    return is_dropped;
}

/* A quarter of the room is for the gaps in the pool. The newest item is the last to go. */
static bool make_room(struct shelf *shelf, uint64_t bytes) {
    while (page_pool_used_bytes(shelf->pool) + shelf->item_bytes + bytes > shelf->room - shelf->room / 4 ||
           page_pool_file_bytes(shelf->pool) + shelf->item_bytes + bytes > shelf->room) {
        if (!drop_one(shelf, UINT64_MAX)) {
            return false;
        }
    }
    return true;
}

void shelf_abandon(struct shelf *shelf) {
    const struct stored_page *pages = (const void *)shelf->pending.items;
    for (size_t index = 0; index < shelf->pending.count / sizeof *pages; index++) {
        page_pool_release(shelf->pool, &pages[index]);
    }
    shelf->pending.count = 0;
    shelf->has_failed = true;
    if (shelf->pool != NULL && shelf->item_bytes == 0) {
        directory_remove(shelf->home, shelf->volume);
    }
    if (shelf->pool != NULL) {
        page_pool_flush(shelf->pool);
    }
}

bool shelf_add_page(struct shelf *shelf, uint64_t address, const void *bytes) {
    if (!can_write(shelf) || !make_room(shelf, shelf->pending.count + PAGE_BYTES)) {
        return false;
    }
    struct stored_page page = {.address = address};
    page_pool_add(shelf->pool, bytes, &page);
    byte_buffer_append(&shelf->pending, &page, sizeof page);
    return true;
}

/* One that is cut short fails its checksum, so nothing waits for the disk. */
static bool write_item(struct shelf *shelf, const struct item_header *header,
                       const struct byte_buffer *rest) {
    char name[32];
    snprintf(name, sizeof name, ITEM_PREFIX "%lu", shelf->last_id + 1);
    int descriptor = open_in_volume(shelf, shelf->volume, name, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor < 0) {
        return false;
    }
    bool is_written = io_write_all(descriptor, header, sizeof *header) &&
                      io_write_all(descriptor, rest->items, rest->count);
    return close(descriptor) == 0 && is_written && list_item(shelf, shelf->volume, name);
}

static size_t count_written(const struct shelf *shelf) {
    size_t count = 0;
    VECTOR_EACH(item, &shelf->items) {
        count += can_be_thinned(shelf, item);
    }
    return count;
}

bool shelf_finish(struct shelf *shelf, uint64_t position, const struct byte_buffer *label,
                  const struct byte_buffer *body) {
    struct item_header header = {.position = position,
                                 .page_count = shelf->pending.count / sizeof(struct stored_page),
                                 .body_bytes = body->count};
    struct byte_buffer rest = shelf->pending;
    VECTOR_UNSHARE(&rest);
    byte_buffer_append(&rest, body->items, body->count);
    header.bulk_hash = XXH3_64bits(rest.items, rest.count);
    header.hash = header_hash(shelf, header, label->items, label->count);
    byte_buffer_append(&rest, label->items, label->count);
    bool is_written =
        can_write(shelf) && make_room(shelf, sizeof header + rest.count) &&
        (position == 0 || count_written(shelf) < MOST_ITEMS_IN_VOLUME || drop_one(shelf, position)) &&
        page_pool_flush(shelf->pool) && write_item(shelf, &header, &rest);
    if (is_written) {
        shelf->item_bytes += sizeof header + rest.count;
        shelf->pending.count = 0;
        volumes_fit(shelf->home, shelf->volume, shelf->limit);
    } else {
        shelf_abandon(shelf);
    }
    free(rest.items);
    return is_written;
}
