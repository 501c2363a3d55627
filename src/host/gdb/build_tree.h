/* Lays out the sources and .dwo files of a packed trace in a temporary directory, for gdb to search. The
 * paths are the trace's, so none is allowed to lead out of it. */
#pragma once

#include "host/base/scratch.h"
#include "host/trace/trace.h"

/* Paths are NULL where there is nothing to search. */
struct build_tree {
    struct scratch scratch;
    char *sources; /* each is at its whole path below this */
    char *splits;  /* each is at its name, which is relative to a directory of compilation */
    VECTOR(struct program_copy {
        struct file_hash hash;
        char *path;
    })
    copies;
    bool has_rival; /* this machine has another file at the path of some source */
};

/* Reports any trouble, since a replay can do without. */
void build_tree_open(struct build_tree *tree, struct trace *trace);
void build_tree_close(struct build_tree *tree);

/* gdb looks for a .dwo file with an absolute name nowhere else. So it gets a copy of the program in which
 * such names are relative. Returns the path of that, or NULL if the file needs none. */
const char *build_tree_copy_of(const struct build_tree *tree, struct file_hash hash);
