/* Finds the head of the list of libraries in a program whose executable has no DT_DEBUG: the dynamic linker
 * run as a command, a library that can be run, or a static program that calls dlopen. */
#pragma once

#include "host/symbols/program.h"
#include "host/trace/trace.h"

/* What was last looked up. All zeros is nothing. */
struct rendezvous_cache {
    uint32_t file;
    uint64_t offset; /* from the file's first page; 0 if it has none */
};

/* The address of `_r_debug`, or 0. */
uint64_t rendezvous_find(struct rendezvous_cache *cache, struct trace *trace, const struct program *program);
