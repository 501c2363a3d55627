#include "host/base/suggest.h"

#include "core/base/bytes.h"

#define LONGEST_WORD 32
#define LETTERS_PER_SLIP 4

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *from, size_t from_length, const char *to, size_t to_length) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t row = 0; row <= from_length; row++) {
        for (size_t column = 0; column <= to_length; column++) {
            size_t least = row + column;
            if (row > 0 && column > 0) {
                least = min_u64(min_u64(cost[row - 1][column], cost[row][column - 1]) + 1,
                                cost[row - 1][column - 1] + (from[row - 1] != to[column - 1]));
            }
            if (row > 1 && column > 1 && from[row - 1] == to[column - 2] && from[row - 2] == to[column - 1]) {
                least = min_u64(least, cost[row - 2][column - 2] + 1);
            }
            cost[row][column] = least;
        }
    }
    return cost[from_length][to_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate) {
    size_t typed_length = strlen(suggestion->typed);
    size_t length = strlen(candidate);
    if (typed_length < 2 || typed_length > LONGEST_WORD || length > LONGEST_WORD) {
        return;
    }
    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    bool is_shortened = typed_length >= 3 && strncmp(suggestion->typed, candidate, typed_length) == 0;
    bool is_close = is_shortened || distance <= (length + 2) / LETTERS_PER_SLIP;
    if (is_close && (suggestion->best == NULL || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
