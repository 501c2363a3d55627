#include "host/trace/archive_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/progress.h"
#include "host/trace/archive_library.h"
#include "host/trace/chunk.h"
#include "host/trace/version.h"

#define BLOCK_BYTES (128 * KIB)
#define ZSTD_MAGIC 0xfd2fb528

struct reader {
    const char *path;
    int descriptor;
    uint64_t size;
    struct archive *archive;
    size_t member_count;
    char *folder; /* the part that every file's name begins with, once one has been seen */
};

/* A file in the archive. Its name lasts until the next is read, and is NULL at the end. */
struct member {
    const char *name;
    uint64_t size;
};

static bool is_unreadable(const struct reader *reader) {
    uint32_t magic = 0;
    if (reader->member_count == 0 &&
        (!io_read_at(reader->descriptor, &magic, sizeof magic, 0) || magic != ZSTD_MAGIC)) {
        return failure("%s is not a trace; name a directory that `reprise record` made, or a file that "
                       "`reprise pack -o` did",
                       reader->path);
    }
    return failure("%s is damaged or truncated: %s; copy or pack it again", reader->path,
                   archive_library_reason(reader->archive));
}

static bool reader_open(struct reader *reader, const char *path) {
    *reader = (struct reader){.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0) {
        return failure("cannot open %s: %s", path, strerror(errno));
    }
    reader->size = (uint64_t)status.st_size;
    if (!archive_library_load()) {
        return false;
    }
    reader->archive = libarchive.read_new();
    libarchive.read_support_filter_zstd(reader->archive);
    libarchive.read_support_format_tar(reader->archive);
    return libarchive.read_open_fd(reader->archive, reader->descriptor, BLOCK_BYTES) == ARCHIVE_OK ||
           is_unreadable(reader);
}

static void reader_close(struct reader *reader) {
    if (reader->archive != NULL) {
        libarchive.read_free(reader->archive);
    }
    if (reader->descriptor >= 0) {
        close(reader->descriptor);
    }
    free(reader->folder);
    progress_finish();
}

static bool leads_outside(const char *path) {
    char *enclosed = heap_format("/%s/", path);
    bool climbs = strstr(enclosed, "/../") != NULL;
    free(enclosed);
    return climbs || *path == '/';
}

static bool refuse_member(const struct reader *reader, const char *path, const char *why) {
    return failure("%s is not a packed trace: its member %s %s; make it with `reprise pack -o`", reader->path,
                   path, why);
}

static bool admit(struct reader *reader, struct archive_entry *entry, struct member *member) {
    const char *path = libarchive.entry_pathname(entry);
    if (path == NULL || leads_outside(path)) {
        return refuse_member(reader, path != NULL ? path : "with no name", "would lie outside it");
    }
    if (libarchive.entry_filetype(entry) == AE_IFDIR) {
        return true;
    }
    if (libarchive.entry_filetype(entry) != AE_IFREG || libarchive.entry_size(entry) < 0) {
        return refuse_member(reader, path, "is not a plain file");
    }
    const char *slash = strrchr(path, '/');
    size_t length = slash == NULL ? 0 : (size_t)(slash + 1 - path);
    if (reader->folder == NULL) {
        reader->folder = heap_format("%.*s", (int)length, path);
    }
    if (strlen(reader->folder) != length || strncmp(path, reader->folder, length) != 0) {
        return refuse_member(reader, path, "is in a second directory");
    }
    *member = (struct member){path + length, (uint64_t)libarchive.entry_size(entry)};
    return true;
}

static bool next_member(struct reader *reader, struct member *member) {
    for (*member = (struct member){0}; member->name == NULL;) {
        struct archive_entry *entry;
        int result = libarchive.read_next_header(reader->archive, &entry);
        if (result == ARCHIVE_EOF) {
            return reader->member_count > 0 || is_unreadable(reader);
        }
        /* A warning is about a name that the locale cannot show. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            return is_unreadable(reader);
        }
        if (++reader->member_count > ARCHIVE_MAX_FILES) {
            return failure(
                "%s holds more than the limit of %lu files; if it is a trace, unpack it with `tar -xf`",
                reader->path, ARCHIVE_MAX_FILES);
        }
        if (!admit(reader, entry, member)) {
            return false;
        }
    }
    return true;
}

static bool cannot_unpack(const struct reader *reader, const struct member *member) {
    if (errno == EEXIST) {
        return refuse_member(reader, member->name, "comes twice");
    }
    return failure("cannot unpack %s (%lu bytes) from %s: %s; set TMPDIR to a place with room", member->name,
                   member->size, reader->path, strerror(errno));
}

static bool copy_out(const struct reader *reader, const struct member *member, int destination) {
    static uint8_t block[BLOCK_BYTES];
    la_ssize_t size;
    while ((size = libarchive.read_data(reader->archive, block, sizeof block)) > 0) {
        if (!io_write_all(destination, block, (size_t)size)) {
            return cannot_unpack(reader, member);
        }
        progress_show_share("Unpacking", (uint64_t)libarchive.filter_bytes(reader->archive, -1),
                            reader->size);
    }
    return size == 0 || is_unreadable(reader);
}

static bool has_room(int directory, uint64_t size) {
    struct statvfs system;
    bool is_known = fstatvfs(directory, &system) == 0 && system.f_blocks > 0;
    errno = ENOSPC;
    return !is_known || size <= system.f_bavail * system.f_frsize;
}

static bool unpack_member(const struct reader *reader, const struct member *member, int directory) {
    int destination =
        has_room(directory, member->size)
            ? openat(directory, member->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)
            : -1;
    if (destination < 0) {
        return cannot_unpack(reader, member);
    }
    bool is_copied = copy_out(reader, member, destination);
    close(destination);
    return is_copied;
}

bool archive_unpack(const char *path, int directory) {
    struct reader reader;
    struct member member = {0};
    bool is_sound = reader_open(&reader, path) && next_member(&reader, &member);
    while (is_sound && member.name != NULL) {
        is_sound = unpack_member(&reader, &member, directory) && next_member(&reader, &member);
    }
    reader_close(&reader);
    return is_sound;
}

bool archive_holds_trace(const char *path) {
    struct reader reader;
    struct member member = {0};
    bool is_sound = reader_open(&reader, path) && next_member(&reader, &member);
    while (is_sound && member.name != NULL && strcmp(member.name, VERSION_FILE) != 0) {
        is_sound = next_member(&reader, &member);
    }
    char text[sizeof VERSION_PREFIX];
    la_ssize_t size =
        is_sound && member.name != NULL ? libarchive.read_data(reader.archive, text, sizeof text) : 0;
    reader_close(&reader);
    return is_sound && ((size > 0 && version_text_is_ours(text, (size_t)size)) ||
                        failure("%s is not a trace: it holds no version file of Reprise's", path));
}
