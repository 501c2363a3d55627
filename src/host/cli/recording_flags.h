/* The flags that every command which records has. */
#pragma once

#include "host/cli/commands.h"
#include "host/record/recording.h"

#define LARGEST_SEED ((uint64_t)INT64_MAX)

enum { FLAG_CORES = FIRST_LONG_FLAG, FLAG_CPU, FLAG_NO_AVX_512, FLAG_WITHOUT, FIRST_OWN_FLAG };

/* clang-format off */
#define RECORDING_FLAGS                                                                                      \
    FLAG_HEADING("What the program runs in"),                                                                \
    {'v', "env", "NAME=VALUE", "add to the program's environment"},                                          \
    {'w', "wait", NULL, "record until every descendant has ended"},                                          \
    {FLAG_CORES, "num-cores", "N", "tell the program that it may use N cores"},                              \
    {FLAG_CPU, "cpu", "LEVEL", "hide instructions newer than `x86-64-v2` or `x86-64-v3`"},                   \
    {FLAG_NO_AVX_512, "disable-avx-512", NULL, "hide AVX-512 from the program"},                             \
    FLAG_HEADING("How it is recorded"),                                                                      \
    {'n', "no-syscall-buffer", NULL, "patch no syscall sites, so that every call traps"},                    \
    {FLAG_WITHOUT, "without", "FEATURE", "do without `pagemap-scan`, `userfaultfd`, `cpuid-faulting`, `memfd` or `breakpoints`"}
/* clang-format on */

/* Returns false for a flag that is none of those, and having reported it for a bad value. */
bool recording_flags_apply(int flag, struct recording_options *options);

/* Takes the operands as the command. Reports, and returns false, if there are none. */
bool recording_flags_take_command(int count, char **words, struct recording_options *options);
