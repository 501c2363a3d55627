/* Tells the supervisor what threads are called. The caller holds the token. */
#pragma once

#include <stdint.h>

enum name_source {
    NAME_FROM_EXEC,
    NAME_FROM_CREATOR, /* this and the next hold from the coming event */
    NAME_FROM_PROGRAM,
    NAME_FROM_BEFORE_ATTACHING,
};

void thread_names_report_own(enum name_source source);

/* The program has written these bytes to the `comm` file of one of its threads. */
void thread_names_report_written(uint32_t tid, uint64_t address, uint64_t size);
