/* The supervisor's part in chaos scheduling. */
#pragma once

#include "host/record/supervisor/recorder.h"

/* A seed that nobody asked for. It is short enough to type. */
uint64_t chaos_pick_seed(void);

/* Confines the calling process to some of its cores. More than it has would be a lie that a correct program
 * could trip over. */
void chaos_choose_cores(uint64_t seed);

/* At an exec stop: moves the arguments' pointers down the stack, as the kernel's randomisation does, and
 * returns the new stack pointer. `memory` is the process's. */
uint64_t chaos_shift_stack(uint64_t seed, int memory, uint64_t stack_pointer);

/* Answers a MESSAGE_STRETCH. */
int64_t chaos_find_switch_points(struct recorder *recorder, uint64_t file_id, uint64_t number);

/* Copies the notes of an aimed run, leaving out any that name no aim. */
void chaos_copy_aim_log(const struct segments *segments, struct aim_log *log);

/* Whether any thread has a token. */
bool chaos_has_turn_going(const struct segments *segments);

/* Asks every thread to record where it is and run no more. Returns whether they all have. */
bool chaos_halt(const struct segments *segments);
