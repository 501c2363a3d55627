/* The library functions whose meaning is known, and which therefore count by that and not by their
 * instructions. The locks within malloc or stdio, say, promise the program no order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum function_action {
    ACTION_NONE,
    ACTION_LOCK, /* if it returns 0 */
    ACTION_READ_LOCK,
    ACTION_WRITE_LOCK,
    ACTION_UNLOCK_EITHER,
    ACTION_ACQUIRE, /* whatever it returns */
    ACTION_RELEASE,
    ACTION_WAIT, /* it lets go of its second argument, and takes that again */
    ACTION_MAKE_BARRIER,
    ACTION_BARRIER,
    ACTION_JOIN,
    ACTION_ALLOCATE,
    ACTION_ALLOCATE_INTO, /* its first argument's place */
    ACTION_REALLOCATE,
    ACTION_MEASURE, /* a block, all of which the program may then use */
    ACTION_FREE,
    ACTION_AT_EXIT,
    /* What happens within the rest is seen. */
    ACTION_ONCE,
    ACTION_EXIT,
    ACTION_SYSCALL,
    ACTION_UNWIND,
};

/* Where a number comes from. */
enum function_value {
    VALUE_NONE,
    VALUE_FIRST,
    VALUE_SECOND,
    VALUE_THIRD,
    VALUE_FIRST_BY_SECOND,
    VALUE_SECOND_BY_THIRD,
    VALUE_ONE, /* for a string whose length is not told: its first byte */
    /* The rest are known only as it returns. */
    VALUE_RESULT,
    VALUE_RESULT_AND_NUL,
    VALUE_PRINTED, /* the same of an int, and at most the second argument */
    VALUE_RESULT_BY_SECOND,
    VALUE_UP_TO_RESULT, /* from the first argument */
};

struct function_buffer {
    uint8_t address; /* enum function_value, both */
    uint8_t size;
};

struct known_function {
    const char *name;
    uint8_t action;
    uint8_t size; /* of what it allocates */
    struct function_buffer reads[2];
    struct function_buffer writes;
};

/* By the linker's name. Most count only in the C library, as a program may use their names otherwise. */
const struct known_function *known_function_named(const char *name, bool is_in_c_library);
