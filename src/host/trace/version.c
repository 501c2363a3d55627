#include "host/trace/version.h"

#include <errno.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/trace/chunk.h"

#define MAX_VERSION_BYTES 64
#define MAX_DIGITS 9
#define PREFIX_BYTES (sizeof VERSION_PREFIX - 1)

bool version_text_is_ours(const void *text, size_t size) {
    return size >= PREFIX_BYTES && memcmp(text, VERSION_PREFIX, PREFIX_BYTES) == 0;
}

bool version_is_ours(int directory) {
    struct byte_buffer text = {0};
    bool is_ours = io_read_file(directory, VERSION_FILE, MAX_VERSION_BYTES, &text) &&
                   version_text_is_ours(text.items, text.count);
    free(text.items);
    return is_ours;
}

/* The number that a line consists of, or 0. */
static unsigned long number_on_line(const char *line) {
    size_t digits = strspn(line, "0123456789");
    return digits <= MAX_DIGITS && (line[digits] == '\n' || line[digits] == '\0') ? strtoul(line, NULL, 10)
                                                                                  : 0;
}

static bool has_file(int directory, const char *name) {
    return faccessat(directory, name, F_OK, 0) == 0;
}

static bool refuse_as_rrs(const char *name) {
    return failure("%s looks like a trace of rr's, which only rr can read; record it again with Reprise",
                   name);
}

static bool check_text(int directory, const char *name, const struct byte_buffer *bytes, uint32_t *result) {
    const char *text = (const char *)bytes->items;
    if (number_on_line(text) != 0) {
        return refuse_as_rrs(name);
    }
    unsigned long format = version_text_is_ours(text, bytes->count) ? number_on_line(text + PREFIX_BYTES) : 0;
    if (format > TRACE_FORMAT_VERSION) {
        return failure(
            "%s is in trace format %lu, which is newer than the format %d that this Reprise reads; "
            "upgrade Reprise",
            name, format, TRACE_FORMAT_VERSION);
    }
    if (format == 0 && has_file(directory, EVENTS_FILE)) {
        return failure("%s is damaged: its version file names no format; copy or record it again", name);
    }
    *result = (uint32_t)format;
    return format != 0 || failure("%s is not a trace: its version file is not one of Reprise's", name);
}

/* rr gives its version file that name only when a recording ends. */
static bool explain_absence(int directory, const char *name) {
    int error = errno;
    if (has_file(directory, "incomplete") && has_file(directory, "mmaps")) {
        return refuse_as_rrs(name);
    }
    if (error != ENOENT) {
        return failure("cannot read %s/" VERSION_FILE ": %s", name, strerror(error));
    }
    return has_file(directory, EVENTS_FILE)
               ? failure("%s is damaged: its version file is missing; copy or record it again", name)
               : failure("%s is not a trace: it has no version file; `reprise ls` lists traces", name);
}

bool version_check(int directory, const char *name, uint32_t *format) {
    struct byte_buffer text = {0};
    bool is_readable = io_read_file(directory, VERSION_FILE, MAX_VERSION_BYTES, &text)
                           ? check_text(directory, name, &text, format)
                           : explain_absence(directory, name);
    free(text.items);
    return is_readable;
}
