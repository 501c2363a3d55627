/* Files that are read at one go, and files that appear whole or not at all. On failure errno says why. */
#pragma once

#include "host/base/heap.h"

#define UNIQUE_NAME_BYTES 32
#define UNIQUE_NAME_PREFIX "incoming"

struct file_view {
    const uint8_t *bytes; /* NULL if it is not open */
    size_t size;
};

/* Maps a regular file. */
bool file_view_open(int directory, const char *path, struct file_view *view);
void file_view_close(struct file_view *view);

/* A name for something unfinished that no other process picks, even in another pid namespace. */
void unique_name(char name[UNIQUE_NAME_BYTES]);

/* A private file that is being written. It has no name meanwhile, where the file system allows. */
struct pending_file {
    int directory;
    int descriptor;
    bool has_name;
    char name[UNIQUE_NAME_BYTES];
};

bool pending_file_open(struct pending_file *file, int directory);

/* Makes sure that it is on the disk, and names it. */
bool pending_file_publish(struct pending_file *file, const char *name, bool may_replace);

/* Discards it unless it was published, and keeps errno. */
void pending_file_close(struct pending_file *file);

/* All three steps, for contents that are at hand. It replaces any file of that name. */
bool whole_file_write(int directory, const char *name, struct file_view contents);
