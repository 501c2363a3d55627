/* Finds the pages of another process that are its own, and neither a file's nor untouched zeros. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Gets ascending ranges of whole pages. Returns false to give up. */
typedef bool private_pages_visitor(void *context, uint64_t start, uint64_t end);

/* Returns a descriptor, which the caller closes; or -1. */
int private_pages_open(pid_t pid);

/* Visits the guard regions of a range. Before Linux 6.15 it finds none, and they pass for pages that are
 * swapped out. */
void private_pages_visit_guards(int pagemap, uint64_t start, uint64_t end, private_pages_visitor *visit,
                                void *context);

/* Visits every such page of a range, and perhaps some others; or returns false. Before Linux 6.7 each page
 * has to be asked about, so there it refuses a huge range. */
bool private_pages_visit(int pagemap, uint64_t start, uint64_t end, private_pages_visitor *visit,
                         void *context);
