#include "host/trace/file_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/io.h"
#include "host/base/path.h"
#include "host/base/whole_file.h"
#include "host/trace/home.h"

#define INCOMING_FILE "incoming"
#define MEMO_PREFIX "memo"
#define MAX_MEMO_BYTES (64 * MIB)

/* What the store remembers under a key. The notes follow. */
struct memo {
    uint64_t checksum; /* of the rest */
    struct file_copy copy;
    struct timespec modified; /* of the copy, which a tool may have edited through another link */
};

struct file_hash file_hash_of(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct file_hash){hash.high64, hash.low64};
}

static void format_name(const char *prefix, struct file_hash hash, char name[FILE_NAME_BYTES]) {
    snprintf(name, FILE_NAME_BYTES, "%s-%016lx%016lx", prefix, hash.high, hash.low);
}

void file_name_of(struct file_hash hash, char name[FILE_NAME_BYTES]) {
    format_name("file", hash, name);
}

static int open_shared(bool makes_it) {
    int shared = -1;
    char *home = home_directory();
    if (home != NULL) {
        char *path = heap_format("%s/.store", home);
        if (!makes_it || path_make_directories(path)) {
            shared = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        }
        free(path);
    }
    free(home);
    return shared;
}

void file_store_open(struct file_store *store, int trace_directory) {
    *store = (struct file_store){trace_directory, open_shared(true), true};
}

void file_store_close(struct file_store *store) {
    if (store->shared >= 0) {
        close(store->shared);
    }
}

/* The first way shares blocks where it can. Neither moves the source's file offset, which the program may
 * share. */
static bool copy_contents(int source, int destination, bool may_clone) {
    off_t offset = 0;
    ssize_t copied = -1;
    while (may_clone && (copied = copy_file_range(source, &offset, destination, NULL, GIB, 0)) > 0) {
    }
    while (copied != 0 && (copied = sendfile(destination, source, &offset, GIB)) > 0) {
    }
    return copied == 0;
}

static const void *map_whole(int descriptor, uint64_t *size) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return NULL;
    }
    *size = (uint64_t)status.st_size;
    void *contents = mmap(NULL, max_u64(*size, 1), PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    return contents == MAP_FAILED ? NULL : contents;
}

static bool has_contents(int directory, const char *name, const void *bytes, size_t size) {
    int descriptor = openat(directory, name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    uint64_t found_size = 0;
    const void *found = map_whole(descriptor, &found_size);
    bool is_same = found != NULL && found_size == size && memcmp(found, bytes, size) == 0;
    if (found != NULL) {
        munmap((void *)found, max_u64(found_size, 1));
    }
    close(descriptor);
    return is_same;
}

static int create(int directory, const char *name) {
    unlinkat(directory, name, 0);
    return openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

/* Copies, where the two are on different file systems. */
static bool link_or_copy(int from, int to, const char *name) {
    if (linkat(from, name, to, name, 0) == 0 || errno == EEXIST) {
        return true;
    }
    char temporary[UNIQUE_NAME_BYTES];
    unique_name(temporary);
    int source = openat(from, name, O_RDONLY | O_CLOEXEC);
    int destination = source < 0 ? -1 : create(to, temporary);
    bool is_copied = destination >= 0 && copy_contents(source, destination, true) &&
                     renameat(to, temporary, to, name) == 0;
    if (destination >= 0) {
        unlinkat(to, temporary, 0);
        close(destination);
    }
    if (source >= 0) {
        close(source);
    }
    return is_copied;
}

/* Gives the trace the store's file if that is sound, and otherwise gives the store the incoming one. */
static bool settle_incoming(const struct file_store *store, const void *bytes, const struct file_copy *copy) {
    char name[FILE_NAME_BYTES];
    file_name_of(copy->hash, name);
    bool is_shared = has_contents(store->shared, name, bytes, copy->size);
    if (is_shared && (linkat(store->shared, name, store->trace, name, 0) == 0 || errno == EEXIST)) {
        return unlinkat(store->trace, INCOMING_FILE, 0) == 0;
    }
    if (renameat(store->trace, INCOMING_FILE, store->trace, name) != 0) {
        return false;
    }
    if (!is_shared && store->shared >= 0) {
        unlinkat(store->shared, name, 0);
        link_or_copy(store->trace, store->shared, name);
    }
    return true;
}

static bool give_up(const struct file_store *store) {
    int error = errno;
    failure_note("cannot copy a mapped file into the trace: %s", strerror(error));
    unlinkat(store->trace, INCOMING_FILE, 0);
    errno = error;
    return false;
}

bool file_store_add(const struct file_store *store, int source, struct file_copy *copy,
                    const void **contents) {
    int incoming = create(store->trace, INCOMING_FILE);
    if (incoming < 0) {
        return give_up(store);
    }
    *contents = copy_contents(source, incoming, store->may_clone) ? map_whole(incoming, &copy->size) : NULL;
    close(incoming);
    if (*contents == NULL) {
        return give_up(store);
    }
    copy->hash = file_hash_of(*contents, copy->size);
    if (!settle_incoming(store, *contents, copy)) {
        munmap((void *)*contents, max_u64(copy->size, 1));
        return give_up(store);
    }
    return true;
}

bool file_store_add_bytes(const struct file_store *store, const void *bytes, size_t size,
                          struct file_copy *copy) {
    *copy = (struct file_copy){file_hash_of(bytes, size), size};
    int incoming = create(store->trace, INCOMING_FILE);
    bool is_written = incoming >= 0 && io_write_all(incoming, bytes, size);
    if (incoming >= 0) {
        close(incoming);
    }
    return (is_written && settle_incoming(store, bytes, copy)) || give_up(store);
}

static bool describe_shared(const struct file_store *store, const struct file_copy *copy,
                            struct stat *status) {
    char name[FILE_NAME_BYTES];
    file_name_of(copy->hash, name);
    return fstatat(store->shared, name, status, 0) == 0 && (uint64_t)status->st_size == copy->size;
}

static uint64_t memo_checksum(const struct byte_buffer *memo) {
    return XXH3_64bits(memo->items + sizeof(uint64_t), memo->count - sizeof(uint64_t));
}

void file_store_remember(const struct file_store *store, const void *key, size_t key_size,
                         const struct file_copy *copy, const struct byte_buffer *notes) {
    struct stat status;
    if (!describe_shared(store, copy, &status)) {
        return;
    }
    struct byte_buffer memo = {0};
    byte_buffer_append(&memo, &(struct memo){0, *copy, status.st_mtim}, sizeof(struct memo));
    byte_buffer_append(&memo, notes->items, notes->count);
    ((struct memo *)memo.items)->checksum = memo_checksum(&memo);

    /* A reader that meets half a memo sees a wrong checksum. */
    char name[FILE_NAME_BYTES];
    format_name(MEMO_PREFIX, file_hash_of(key, key_size), name);
    int descriptor = create(store->shared, name);
    if (descriptor >= 0) {
        io_write_all(descriptor, memo.items, memo.count);
        close(descriptor);
    }
    free(memo.items);
}

bool file_store_recall(const struct file_store *store, const void *key, size_t key_size,
                       struct file_copy *copy, struct byte_buffer *notes) {
    char name[FILE_NAME_BYTES];
    format_name(MEMO_PREFIX, file_hash_of(key, key_size), name);
    struct byte_buffer bytes = {0};
    bool is_found =
        io_read_file(store->shared, name, MAX_MEMO_BYTES, &bytes) && bytes.count >= sizeof(struct memo);
    if (is_found) {
        const struct memo *memo = (const void *)bytes.items;
        struct stat status;
        *copy = memo->copy;
        file_name_of(copy->hash, name);
        is_found = memo->checksum == memo_checksum(&bytes) && describe_shared(store, copy, &status) &&
                   status.st_mtim.tv_sec == memo->modified.tv_sec &&
                   status.st_mtim.tv_nsec == memo->modified.tv_nsec &&
                   link_or_copy(store->shared, store->trace, name);
    }
    if (is_found) {
        byte_buffer_append(notes, bytes.items + sizeof(struct memo), bytes.count - sizeof(struct memo));
    }
    free(bytes.items);
    return is_found;
}

static bool is_memo(const char *name) {
    return strncmp(name, MEMO_PREFIX, strlen(MEMO_PREFIX)) == 0;
}

static bool has_lost_its_copy(const struct file_store *store, const char *name) {
    struct byte_buffer memo = {0};
    struct stat status;
    bool has_copy = io_read_file(store->shared, name, sizeof(struct memo), &memo) &&
                    memo.count == sizeof(struct memo) &&
                    describe_shared(store, &((const struct memo *)memo.items)->copy, &status);
    free(memo.items);
    return !has_copy;
}

struct spare_copy {
    const char *name;
    uint64_t size;
    uint64_t last_used; /* a link or an unlink sets a file's ctime */
};

static int compare_newest_first(const void *left, const void *right) {
    const struct spare_copy *a = left;
    const struct spare_copy *b = right;
    return (a->last_used < b->last_used) - (a->last_used > b->last_used);
}

/* Returns whether any went. */
static bool remove_spare_copies(int shared, const struct name_list *names, uint64_t allowance) {
    VECTOR(struct spare_copy) copies = {0};
    VECTOR_EACH(name, names) {
        struct stat status;
        if (!is_memo(*name) && fstatat(shared, *name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_nlink == 1) {
            VECTOR_PUSH(&copies, (struct spare_copy){*name, max_u64((uint64_t)status.st_size, PAGE_BYTES),
                                                     sys_nanoseconds(status.st_ctim)});
        }
    }
    if (copies.count > 0) {
        qsort(copies.items, copies.count, sizeof *copies.items, compare_newest_first);
    }
    bool has_removed = false;
    VECTOR_EACH(copy, &copies) {
        if (copy->size <= allowance) {
            allowance -= copy->size;
        } else {
            has_removed |= unlinkat(shared, copy->name, 0) == 0;
        }
    }
    free(copies.items);
    return has_removed;
}

/* A recorder that loses a race with this either has its link already, or makes its own copy. */
void file_store_prune(uint64_t allowance) {
    struct file_store store = {.trace = -1, .shared = open_shared(false)};
    struct name_list names = directory_list(store.shared);
    if (remove_spare_copies(store.shared, &names, allowance) || allowance == 0) {
        VECTOR_EACH(name, &names) {
            if (is_memo(*name) && has_lost_its_copy(&store, *name)) {
                unlinkat(store.shared, *name, 0);
            }
        }
    }
    name_list_free(&names);
    file_store_close(&store);
}
