/* libarchive, loaded on first use. It needs a dozen other libraries, and loading them all takes longer than
 * recording a short program does. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <stdbool.h>

#define EACH_ARCHIVE_FUNCTION(apply)                                                                         \
    apply(error_string) apply(entry_filetype) apply(entry_free) apply(entry_new) apply(entry_pathname)       \
        apply(entry_set_mode) apply(entry_set_mtime) apply(entry_set_pathname) apply(entry_set_size)         \
            apply(entry_size) apply(filter_bytes) apply(read_data) apply(read_free) apply(read_new)          \
                apply(read_next_header) apply(read_open_fd) apply(read_support_filter_zstd)                  \
                    apply(read_support_format_tar) apply(write_add_filter_zstd) apply(write_close)           \
                        apply(write_data) apply(write_free) apply(write_header) apply(write_new)             \
                            apply(write_open_fd) apply(write_set_format_gnutar)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define DECLARE_ARCHIVE_FUNCTION(name) __typeof__(archive_##name) *name;

/* `libarchive.read_new` is archive_read_new, and so on. */
extern struct archive_library { EACH_ARCHIVE_FUNCTION(DECLARE_ARCHIVE_FUNCTION) } libarchive;

bool archive_library_load(void);

/* Why the last call on an archive failed. */
const char *archive_library_reason(struct archive *archive);
