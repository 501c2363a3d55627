/* Which files a syscall is about, and what it does to a thread's descriptors and working directory. */
#pragma once

#include "host/ask/syscalls/call.h"
#include "host/ask/syscalls/files.h"

/* Each file is a reference, or NULL. */
struct call_files {
    struct file *of_argument[MOST_ARGUMENTS];
    struct file *main;
    bool has_unknown; /* a descriptor of which nothing is known */
};

bool file_calls_makes_files(uint32_t number);
bool file_calls_changes_files(uint32_t number);
bool file_calls_names_files(uint32_t number);

/* As a call begins. */
struct call_files file_calls_find(const struct files *files, const struct call *call);

/* Once it has returned. What it has made becomes the main file. */
void file_calls_apply(struct files *files, const struct call *call, struct call_files *found);
void file_calls_release(struct call_files *found);
