/* The sources and .dwo files that `pack` has added to a trace. They are all in one file, so their paths are
 * only keys, which nothing here opens. */
#pragma once

#include "host/base/whole_file.h"
#include "host/trace/contents.h"

#define BUILD_FILES_NAME "build-files"

enum build_file_kind { BUILD_SOURCE, BUILD_SPLIT_DWARF };

/* The file is a series of these, each followed by its path, its contents and padding to eight bytes; and then
 * the XXH3 of all that. */
struct build_entry {
    struct file_hash owner; /* the mapped file that it was first packed for */
    uint64_t size;
    uint32_t kind;
    uint16_t path_size;  /* with its NUL */
    uint16_t name_start; /* where, in the path, the name that follows the directory of compilation begins */
};

struct build_file {
    struct build_entry entry;
    const char *path; /* as the debug information gives it, which may be relative */
    struct file_view contents;
};

struct build_files {
    struct file_view whole;
    VECTOR(struct build_file) files;
};

/* Maps and checks them. A trace that was never packed has none. */
bool build_files_load(const struct trace *trace, struct build_files *files);
void build_files_free(struct build_files *files);
/* A relative path means something only with its owner. NULL if there is none. */
const struct build_file *build_files_find(const struct build_files *files, enum build_file_kind kind,
                                          struct file_hash owner, const char *path);

/* These make the file, beginning with an empty buffer. */
void build_files_append(struct byte_buffer *whole, const struct build_file *file);
void build_files_finish(struct byte_buffer *whole);
