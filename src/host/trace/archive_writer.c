#include "host/trace/archive_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/base/progress.h"
#include "host/trace/archive_library.h"

#define PIECE_BYTES (1 * MIB)

struct archive_writer {
    const char *path;
    char *folder; /* what tar would unpack it as */
    struct pending_file file;
    struct archive *archive;
    uint64_t done_bytes;
    uint64_t total_bytes;
};

static bool cannot_write(const struct archive_writer *writer) {
    if (errno == EEXIST) {
        return failure("%s already exists; remove it, or give -o a new name", writer->path);
    }
    return failure("cannot write %s: %s; give -o a place with room that you can write to", writer->path,
                   errno != 0 ? strerror(errno) : archive_library_reason(writer->archive));
}

static char *folder_for(const char *name) {
    const char *suffix = strstr(name, ".tar");
    int length = (int)(suffix != NULL ? (size_t)(suffix - name) : strlen(name));
    return *name == '.' ? heap_format("trace") : heap_format("%.*s", length, name);
}

static bool begin(struct archive_writer *writer) {
    char *parent = path_parent(writer->path);
    int directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(parent);
    writer->file = (struct pending_file){.directory = directory, .descriptor = -1};
    if (directory < 0 || !pending_file_open(&writer->file, directory)) {
        return false;
    }
    if (faccessat(AT_FDCWD, writer->path, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return false;
    }
    errno = 0;
    /* Unlike pax, this format takes a name's bytes as they are, whatever the locale. */
    return libarchive.write_set_format_gnutar(writer->archive) == ARCHIVE_OK &&
           libarchive.write_add_filter_zstd(writer->archive) >= ARCHIVE_WARN &&
           libarchive.write_open_fd(writer->archive, writer->file.descriptor) == ARCHIVE_OK;
}

struct archive_writer *archive_writer_open(const char *path, uint64_t total_bytes) {
    if (!archive_library_load()) {
        return NULL;
    }
    struct archive_writer *writer = heap_allocate(sizeof *writer);
    *writer = (struct archive_writer){.path = path,
                                      .folder = folder_for(path_last_component(path)),
                                      .archive = libarchive.write_new(),
                                      .total_bytes = total_bytes};
    if (!begin(writer)) {
        cannot_write(writer);
        archive_writer_close(writer);
        return NULL;
    }
    return writer;
}

static bool write_header(const struct archive_writer *writer, const char *name, size_t size) {
    char *path = heap_format("%s/%s", writer->folder, name);
    struct archive_entry *entry = libarchive.entry_new();
    libarchive.entry_set_pathname(entry, path);
    libarchive.entry_set_mode(entry, AE_IFREG | S_IRUSR | S_IWUSR);
    libarchive.entry_set_size(entry, (la_int64_t)size);
    libarchive.entry_set_mtime(entry, time(NULL), 0);
    errno = 0;
    bool is_written = libarchive.write_header(writer->archive, entry) >= ARCHIVE_WARN;
    libarchive.entry_free(entry);
    free(path);
    return is_written;
}

bool archive_writer_add(struct archive_writer *writer, const char *name, struct file_view contents) {
    if (!write_header(writer, name, contents.size)) {
        return cannot_write(writer);
    }
    for (size_t done = 0, size; done < contents.size; done += size) {
        size = min_u64(contents.size - done, PIECE_BYTES);
        if (libarchive.write_data(writer->archive, contents.bytes + done, size) != (la_ssize_t)size) {
            return cannot_write(writer);
        }
        writer->done_bytes += size;
        progress_show_share("Packing", writer->done_bytes, writer->total_bytes);
    }
    return true;
}

bool archive_writer_finish(struct archive_writer *writer) {
    errno = 0;
    const char *name = path_last_component(writer->path);
    if (libarchive.write_close(writer->archive) != ARCHIVE_OK ||
        !pending_file_publish(&writer->file, name, false)) {
        return cannot_write(writer);
    }
    if (!directory_sync(writer->file.directory, ".")) {
        cannot_write(writer);
        unlinkat(writer->file.directory, name, 0);
        return false;
    }
    return true;
}

void archive_writer_close(struct archive_writer *writer) {
    libarchive.write_free(writer->archive);
    pending_file_close(&writer->file);
    if (writer->file.directory >= 0) {
        close(writer->file.directory);
    }
    free(writer->folder);
    free(writer);
    progress_finish();
}
