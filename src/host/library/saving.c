#include "host/library/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/progress.h"
#include "host/base/whole_file.h"
#include "host/trace/chunk.h"
#include "host/trace/hold.h"
#include "host/trace/segments.h"
#include "host/trace/trace.h"
#include "host/trace/trace_writer.h"

#define COPY_PREFIX "file-"

/* Whether one of a process's descriptors, of which there is a link in `descriptors`, writes the events of the
 * trace in `directory`. */
static bool writes_events(int descriptors, const struct name_list *names, int directory) {
    struct stat events;
    bool is_found = false;
    if (fstatat(directory, EVENTS_FILE, &events, 0) == 0) {
        VECTOR_EACH(name, names) {
            struct stat link;
            struct stat file;
            is_found |= fstatat(descriptors, *name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
                        (link.st_mode & S_IWUSR) && fstatat(descriptors, *name, &file, 0) == 0 &&
                        file.st_dev == events.st_dev && file.st_ino == events.st_ino;
        }
    }
    return is_found;
}

int saving_find_recording(pid_t recorder) {
    char *path = heap_format("/proc/%d/fd", recorder);
    int descriptors = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    if (descriptors < 0) {
        failure_note(errno == ENOENT ? "there is no process %d; give the pid of a running `reprise record`"
                                     : "process %d is another user's; run this as that user, or as root",
                     recorder);
        return -1;
    }
    struct name_list names = directory_list(descriptors);
    int directory = -1;
    for (size_t index = 0; index < names.count && directory < 0; index++) {
        directory = openat(descriptors, names.items[index], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (directory >= 0 && !writes_events(descriptors, &names, directory)) {
            close(directory);
            directory = -1;
        }
    }
    name_list_free(&names);
    close(descriptors);
    failure_note("process %d is not recording; give the pid of `reprise record` itself, not of the program",
                 recorder);
    return directory;
}

/* A mapped file's copy never changes, and so can be shared. */
static bool copy_file(int from, int to, const char *name) {
    progress_show("Saving %s", name);
    struct file_view view = {0};
    bool is_copied =
        (strncmp(name, COPY_PREFIX, strlen(COPY_PREFIX)) == 0 && linkat(from, name, to, name, 0) == 0) ||
        (file_view_open(from, name, &view) && whole_file_write(to, name, view)) ||
        failure("cannot save the recording's %s: %s", name, strerror(errno));
    file_view_close(&view);
    return is_copied;
}

/* The files are growing, so each is copied before those that it refers to. The version file, which makes the
 * copy a trace, goes last. */
static bool copy_files(int from, int to) {
    struct segment_numbers segments = segments_list(from);
    bool is_copied = true;
    for (size_t index = segments.count; is_copied && index-- > 0;) {
        char name[SEGMENT_NAME_BYTES];
        segment_name_of(segments.items[index], name);
        is_copied = copy_file(from, to, name);
    }
    free(segments.items);
    struct name_list names = directory_list(from);
    VECTOR_EACH(name, &names) {
        bool is_wanted = strncmp(*name, COPY_PREFIX, strlen(COPY_PREFIX)) == 0 ||
                         strcmp(*name, PAGES_FILE) == 0 || strcmp(*name, READS_FILE) == 0;
        is_copied = is_copied && (!is_wanted || copy_file(from, to, *name));
    }
    name_list_free(&names);
    return is_copied && copy_file(from, to, VERSION_FILE);
}

static bool complete(const char *path) {
    struct trace *trace = trace_open(path);
    if (trace == NULL) {
        return false;
    }
    const struct trace_segment *newest = &trace->segments.items[trace->segments.count - 1];
    bool is_complete =
        trace->is_complete ||
        trace_writer_complete_copy(trace->directory, newest->number, newest->whole_bytes, trace->last_event);
    trace_close(trace);
    return is_complete;
}

bool saving_copy(int recording, const char *path) {
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int hold = hold_take(recording);
    bool is_copied = hold >= 0 && copy_files(recording, directory);
    progress_finish();
    sys(SYS_close, hold);
    bool is_saved = is_copied && complete(path) &&
                    (directory_sync_with_files(directory) ||
                     failure("cannot sync %s to its disk: %s", path, strerror(errno)));
    sys(SYS_close, directory);
    return is_saved;
}
