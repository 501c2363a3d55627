#include "host/trace/segments.h"

#include <stdio.h>

#include "host/base/directory.h"
#include "host/trace/chunk.h"

void segment_name_of(uint32_t number, char name[SEGMENT_NAME_BYTES]) {
    snprintf(name, SEGMENT_NAME_BYTES, number == 0 ? EVENTS_FILE : EVENTS_FILE "-%u", number);
}

static int compare_numbers(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

struct segment_numbers segments_list(int directory) {
    struct segment_numbers numbers = {0};
    VECTOR_PUSH(&numbers, 0);
    struct name_list names = directory_list(directory);
    VECTOR_EACH(name, &names) {
        const char *dash = strchr(*name, '-');
        uint32_t number = dash == NULL ? 0 : (uint32_t)strtoul(dash + 1, NULL, 10);
        char expected[SEGMENT_NAME_BYTES];
        segment_name_of(number, expected);
        if (number != 0 && strcmp(*name, expected) == 0) {
            VECTOR_PUSH(&numbers, number);
        }
    }
    name_list_free(&names);
    qsort(numbers.items, numbers.count, sizeof *numbers.items, compare_numbers);
    return numbers;
}
