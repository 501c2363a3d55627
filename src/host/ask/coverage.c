/* `ask coverage`: how often each line ran, as an lcov file.
 *
 * A line ran as often as the instruction of it that ran most, which is what gcov counts for all but a line
 * with several loops. Each function and inlined copy that has the line adds its own count. */
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/targets.h"
#include "host/ask/engine/verb.h"
#include "host/ask/python/questions.h"
#include "host/base/report.h"
#include "host/symbols/tables.h"

#include <stdlib.h>
#include <string.h>

#define FEWEST_TO_COMPACT 4096

/* From this offset on, instructions ran so many more times than just before it. */
struct change {
    uint64_t offset;
    int64_t count;
    struct module *module; /* all were opened before any fork */
};

/* A line's count in one function, or with a name a function's own. */
struct tally {
    const char *file;
    uint32_t line;
    uint64_t instance;
    const char *function;
    uint64_t count;
};

struct coverage {
    struct inquiry *inquiry;
    VECTOR(struct change) changes; /* those of a walk; and at the end, those of all */
    struct byte_buffer received;
    size_t compacted;             /* how many there were when that was last done */
    VECTOR(struct change) counts; /* of one module, from each offset on */
    struct module *module;
    VECTOR(struct tally) tallies;
};

static bool is_covered(const struct inquiry *inquiry, const struct module *module) {
    return module != NULL && (inquiry->question->wants_system || !module_is_of_system(module));
}

static void count_range(struct walk *walk, const struct code_group *group, uint64_t start, uint64_t end,
                        int64_t count) {
    struct coverage *coverage = walk->context;
    const struct placed_module code = walk_code_of(group);
    if (count != 0 && is_covered(walk->inquiry, code.module)) {
        VECTOR_PUSH(&coverage->changes, (struct change){start - code.bias, count, code.module});
        VECTOR_PUSH(&coverage->changes, (struct change){end - code.bias, -count, code.module});
    }
}

static int compare_changes(const void *left, const void *right) {
    const struct change *a = left;
    const struct change *b = right;
    return a->module != b->module ? compare_numbers(as_address(a->module), as_address(b->module))
                                  : compare_numbers(a->offset, b->offset);
}

/* Leaves one change for each offset. */
static void compact(struct coverage *coverage) {
    size_t kept = 0;
    VECTOR_SORT(&coverage->changes, compare_changes);
    VECTOR_EACH(change, &coverage->changes) {
        if (kept > 0 && compare_changes(&coverage->changes.items[kept - 1], change) == 0) {
            coverage->changes.items[kept - 1].count += change->count;
        } else {
            coverage->changes.items[kept++] = *change;
        }
    }
    coverage->changes.count = kept;
    coverage->compacted = kept;
}

static void count_lone(void *context, uint64_t pc) {
    struct walk *walk = context;
    struct coverage *coverage = walk->context;
    unsigned first;
    unsigned end;
    walk_clip_to_range(walk, 1, &first, &end);
    count_range(walk, hooks_group_at(&walk->tour.hooks, VOLATILE_REGION, pc), pc, pc + 1, end - first);
    if (coverage->changes.count > 2 * coverage->compacted + FEWEST_TO_COMPACT) {
        compact(coverage);
    }
}

/* Counts those of a block's instructions that are in the question's range, from one of them on. */
static void count_part(struct walk *walk, struct site *site, unsigned skipped, int64_t count) {
    unsigned first;
    unsigned end;
    walk_clip_to_range(walk, site->code.instructions, &first, &end);
    first = (unsigned)max_u64(first, skipped);
    if (first == 0 && end == site->code.instructions) {
        site->count += (uint64_t)count;
    } else if (first < end) {
        uint64_t addresses[BLOCK_MAX_INSTRUCTIONS + 1];
        walk_instructions_of(walk, site, addresses);
        count_range(walk, site->group, addresses[first], addresses[end], count);
    }
}

static void count_in_range(void *context, struct site *site, uint32_t stack_pointer) {
    (void)stack_pointer;
    site->count--;
    count_part(context, site, 0, 1);
}

static void cut(void *context, struct site *site, unsigned instructions) {
    count_part(context, site, instructions, -1);
}

static void send_changes(struct walk *walk) {
    struct coverage *coverage = walk->context;
    VECTOR_EACH(site, &walk->tour.log.sites) {
        const struct trail_site *code = &(*site)->code;
        count_range(walk, (*site)->group, code->pc, code->pc + code->bytes, (int64_t)(*site)->count);
    }
    inquiry_add(walk->inquiry, ITEM_PART, 0, coverage->changes.items,
                coverage->changes.count * sizeof(struct change));
}

static void take_changes(void *received, const void *bytes, size_t size) {
    byte_buffer_append(received, bytes, size);
}

static uint64_t greatest_count(const struct coverage *coverage, uint64_t start, uint64_t end) {
    size_t next = SORTED_COUNT_UP_TO(&coverage->counts, start);
    int64_t greatest = next == 0 ? 0 : coverage->counts.items[next - 1].count;
    for (; next < coverage->counts.count && coverage->counts.items[next].offset < end; next++) {
        greatest =
            coverage->counts.items[next].count > greatest ? coverage->counts.items[next].count : greatest;
    }
    return (uint64_t)greatest;
}

static bool is_wanted(const struct coverage *coverage, const char *file) {
    const char *wanted = coverage->inquiry->question->path;
    if (wanted == NULL || strlen(wanted) > strlen(file)) {
        return wanted == NULL;
    }
    const char *end = file + strlen(file) - strlen(wanted);
    return strcmp(end, wanted) == 0 && (end == file || end[-1] == '/');
}

static void tally_line(void *context, uint64_t start, uint64_t end, const char *file, uint32_t line) {
    struct coverage *coverage = context;
    if (!is_wanted(coverage, file)) {
        return;
    }
    const uint64_t count = greatest_count(coverage, start, end);
    const uint64_t instance =
        count == 0 ? 0 : places_at(coverage->module, start)->instance ^ as_address(coverage->module) << 32;
    VECTOR_PUSH(&coverage->tallies, (struct tally){file, line, instance, NULL, count});
}

static void tally_module(struct coverage *coverage, struct module *module) {
    int64_t count = 0;
    coverage->module = module;
    coverage->counts.count = 0;
    VECTOR_EACH(change, &coverage->changes) {
        if (change->module == module) {
            VECTOR_PUSH(&coverage->counts, (struct change){change->offset, count += change->count, module});
        }
    }
    if (coverage->counts.count == 0) {
        return;
    }
    if (!module_has_debug_information(module)) {
        targets_note_missing(coverage->inquiry, module, "its lines are left out");
    }
    places_each_line(module, tally_line, coverage);
    struct code_points functions = {0};
    lookup_functions(module, "*", &functions);
    VECTOR_EACH(function, &functions) {
        const struct place *place = function->place;
        if (!function->is_inlined && place->file != NULL && place->function != NULL &&
            is_wanted(coverage, place->file)) {
            VECTOR_PUSH(&coverage->tallies,
                        (struct tally){place->file, place->line, 0, place->function,
                                       greatest_count(coverage, function->offset, function->offset + 1)});
        }
    }
    free(functions.items);
}

/* By file; then the functions by name, and the lines by number. */
static int compare_tallies(const void *left, const void *right) {
    const struct tally *a = left;
    const struct tally *b = right;
    const int by_file = a->file == b->file ? 0 : strcmp(a->file, b->file);
    if (by_file != 0 || (a->function == NULL) != (b->function == NULL)) {
        return by_file != 0 ? by_file : (a->function == NULL) - (b->function == NULL);
    }
    if (a->function != NULL) {
        return strcmp(a->function, b->function);
    }
    return a->line != b->line ? compare_numbers(a->line, b->line) : compare_numbers(a->instance, b->instance);
}

/* Leaves one for each line and function. */
static void sum_tallies(struct coverage *coverage) {
    struct tally *items = coverage->tallies.items;
    size_t kept = 0;
    uint64_t greatest = 0; /* in the present instance */
    VECTOR_SORT(&coverage->tallies, compare_tallies);
    VECTOR_EACH(tally, &coverage->tallies) {
        struct tally *last = kept == 0 ? NULL : &items[kept - 1];
        const bool is_same_instance =
            last != NULL && tally->function == NULL && compare_tallies(last, tally) == 0;
        if (last != NULL) {
            last->instance = tally->instance;
        }
        greatest = is_same_instance ? greatest : 0;
        if (last != NULL && compare_tallies(last, tally) == 0) {
            last->count += tally->count - min_u64(tally->count, greatest);
        } else {
            items[kept++] = *tally;
        }
        greatest = max_u64(greatest, tally->count);
    }
    coverage->tallies.count = kept;
}

static void print_lcov(struct inquiry *inquiry, const struct tally *first, const struct tally *end) {
    struct byte_buffer text = {0};
    size_t found[2] = {0};
    size_t run[2] = {0};
    byte_buffer_append_text(&text, "TN:\nSF:");
    rows_add_printable(&text, first->file);
    for (const struct tally *tally = first; tally < end; tally++) {
        found[tally->function != NULL]++;
        run[tally->function != NULL] += tally->count > 0;
        if (tally->function != NULL) {
            byte_buffer_format(&text, "\nFN:%u,", tally->line);
            rows_add_printable(&text, tally->function);
            byte_buffer_format(&text, "\nFNDA:%lu,", tally->count);
            rows_add_printable(&text, tally->function);
        } else {
            byte_buffer_format(&text, "\nDA:%u,%lu", tally->line, tally->count);
        }
    }
    byte_buffer_format(&text, "\nFNF:%zu\nFNH:%zu\nLF:%zu\nLH:%zu\nend_of_record\n", found[1], run[1],
                       found[0], run[0]);
    fwrite(text.items, 1, text.count, inquiry->out);
    free(text.items);
}

static void print(const struct coverage *coverage) {
    const struct tally *first = coverage->tallies.items;
    VECTOR_EACH(tally, &coverage->tallies) {
        if (inquiry_is_json(coverage->inquiry) && tally->function == NULL) {
            inquiry_add_json_row(coverage->inquiry, 0,
                                 json_pack("{so sI sI}", "file", json_text(tally->file), "line",
                                           (json_int_t)tally->line, "count", (json_int_t)tally->count));
        }
        const bool ends_file = tally + 1 == coverage->tallies.items + coverage->tallies.count ||
                               strcmp(tally[1].file, first->file) != 0;
        if (!inquiry_is_json(coverage->inquiry) && ends_file) {
            print_lcov(coverage->inquiry, first, tally + 1);
            first = tally + 1;
        }
    }
}

static void add_python_tally(void *context, const char *file, uint32_t line, const char *function,
                             uint64_t count) {
    struct coverage *coverage = context;
    const struct tally tally = {file, line, coverage->tallies.count, function, count};
    VECTOR_PUSH(&coverage->tallies, tally);
}

static bool answer_for_python(struct inquiry *inquiry) {
    struct coverage coverage = {.inquiry = inquiry};
    const bool is_answered = python_count_lines(inquiry, &coverage.received, add_python_tally, &coverage);
    sum_tallies(&coverage);
    print(&coverage);
    free(coverage.received.items);
    free(coverage.tallies.items);
    return is_answered;
}

static void answer(struct inquiry *inquiry) {
    if (answer_for_python(inquiry)) {
        return;
    }
    const struct question *question = inquiry->question;
    struct coverage coverage = {.inquiry = inquiry};
    struct module_list modules = targets_modules(inquiry);
    const bool has_range = question->from.pid != 0 || question->to.pid != 0;
    inquiry->has_rows = true;
    inquiry->take_part = take_changes;
    inquiry->part_context = &coverage.received;
    pieces_walk(inquiry, &(struct walk_plan){.trail = TRAIL_BLOCKS,
                                             .calls = {.block = has_range ? count_in_range : NULL,
                                                       .cut = cut,
                                                       .lone_instruction = count_lone},
                                             .splits = SPLITS_BY_FAMILY | SPLITS_BY_TIME,
                                             .ignores_order = true,
                                             .finish = send_changes,
                                             .context = &coverage});
    free(coverage.changes.items);
    coverage.changes.items = (struct change *)coverage.received.items;
    coverage.changes.count = coverage.received.count / sizeof(struct change);
    compact(&coverage);
    for (size_t index = 0; index < modules.count && !inquiry->is_over; index++) {
        tally_module(&coverage, modules.items[index]);
    }
    sum_tallies(&coverage);
    print(&coverage);
    if (coverage.tallies.count == 0 && question->path != NULL && !inquiry->is_over) {
        failure_note(
            "no program that ran has a source file '%s'; leave --path out to see those that there are",
            question->path);
        inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    free(modules.items);
    free(coverage.changes.items);
    free(coverage.counts.items);
    free(coverage.tallies.items);
}

const struct verb coverage_verb = {
    "coverage", NULL, TAKES_PROCESS | TAKES_RANGE | TAKES_PATH | TAKES_NATIVE | TAKES_SYSTEM | TAKES_JSON,
    answer};
