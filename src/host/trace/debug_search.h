/* Finds the separate debug files of an ELF file, in the places where gdb looks for them. */
#pragma once

#include <limits.h>

#include "host/base/directory.h"
#include "host/base/whole_file.h"

#define DEBUG_SYSTEM_ROOT "/usr/lib/debug"

/* Room for a build-id in hexadecimal. */
#define BUILD_ID_BYTES 136

/* What an ELF file says about its debug information. Anything that it lacks is empty. */
struct debug_links {
    char build_id[BUILD_ID_BYTES];
    char name[NAME_MAX + 1]; /* of .gnu_debuglink, and never a path */
    uint32_t crc;
    /* Of .gnu_debugaltlink, which names the part that dwz has made common to several files. */
    char common_path[PATH_MAX];
    char common_build_id[BUILD_ID_BYTES];
    bool has_own_information;
};

struct found_file {
    char *path;
    struct file_view view;
};

/* Takes any bytes. */
void debug_links_read(struct file_view file, struct debug_links *links);

bool debug_links_match_crc(const struct debug_links *links, struct file_view file);

/* ".build-id/ab/cdef.debug", which is the caller's to free. */
char *debug_build_id_path(const char *build_id);

/* `links` are those of the file at `path`. `roots` are searched before the system's debug directory. */
bool debug_search(const struct debug_links *links, const char *path, const struct name_list *roots,
                  struct found_file *found);
bool debug_search_common(const struct debug_links *links, const char *path, const struct name_list *roots,
                         struct found_file *found);
void found_file_free(struct found_file *found);
