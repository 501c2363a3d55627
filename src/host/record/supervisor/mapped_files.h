/* Brings the files that programs map into the trace, and tells the runtime about their sites. Each function
 * returns the file's id, or 0 if its contents must be recorded some other way. */
#pragma once

#include "host/record/code/scan.h"
#include "host/record/supervisor/recorder.h"

uint32_t mapped_files_add(struct recorder *recorder, int descriptor);

/* Answers a MESSAGE_STORE_FILE. */
uint32_t mapped_files_add_remote(struct recorder *recorder, uint32_t pid, const struct message *request);

/* For a vDSO, which no file has: one that we have made, or our usual one. */
uint32_t mapped_files_add_made_vdso(struct recorder *recorder, const void *bytes, size_t size,
                                    const struct scan *scan);
uint32_t mapped_files_add_vdso(struct recorder *recorder);

/* Answers a MESSAGE_CLONE_FILE. */
int64_t mapped_files_clone_remote(struct recorder *recorder, uint32_t pid, const struct message *request);

/* Answers MESSAGE_MEASURE_HOLE. */
int64_t mapped_files_measure_hole(const struct message *request);
