#include "host/races/races.h"

#include "host/ask/engine/rows.h"
#include "host/races/scenes.h"
#include "host/races/search.h"
#include "host/races/suppressions.h"
#include "host/session/start.h"

#include <stdlib.h>

#define FRAMES_IN_TEXT 12

static const char *const storage_names[] = {"other", "global", "stack", "heap", "shared"};

static const char *kind_of(const struct race_side *side) {
    return side->writes ? "write" : "read";
}

static char *describe_variable(const struct scene *scene) {
    if (scene->variable.name != NULL) {
        return heap_format("%s", scene->variable.name);
    }
    const struct heap_block *block = &scene->race->block;
    return scene->variable.storage == STORAGE_HEAP
               ? heap_format("byte %lu of a heap block", scene->race->address - block->address)
               : NULL;
}

static json_t *json_of_access(const struct scene *scene, size_t index) {
    const struct race_side *side = &scene->race->sides[index];
    return json_pack("{ss so sI sI so}", "kind", kind_of(side), "moment", rows_json_moment(side->moment),
                     "pid", (json_int_t)side->thread.pid, "tid", (json_int_t)side->thread.tid, "stack",
                     rows_json_stack(&scene->stacks[index]));
}

static json_t *json_of_block(const struct scene *scene) {
    const struct heap_block *block = &scene->race->block;
    if (block->address == 0) {
        return json_null();
    }
    return json_pack("{so sI s{so so}}", "address", rows_json_address(block->address), "size",
                     (json_int_t)block->size, "allocated", "moment", rows_json_moment(block->moment), "stack",
                     rows_json_stack(&scene->stacks[STACK_OF_ALLOCATION]));
}

static void add_stack(const struct inquiry *inquiry, struct byte_buffer *text, struct moment_name moment,
                      const struct frames *stack) {
    char name[MOMENT_NAME_BYTES];
    moment_name_format(moment, name);
    byte_buffer_append_text(text, " at ");
    rows_add_coloured(inquiry, text, COLOUR_YELLOW, name);
    for (size_t index = 0; index < min_u64(stack->count, FRAMES_IN_TEXT); index++) {
        byte_buffer_append_text(text, "\n      ");
        rows_add_frame_text(text, &stack->items[index]);
    }
    byte_buffer_append_text(text, stack->count > FRAMES_IN_TEXT ? "\n      ...\n" : "\n");
}

static void add_text(struct inquiry *inquiry, const struct scene *scene, const char *variable) {
    static const char *const places[] = {"", ", a global", ", on a stack", ", on the heap",
                                         ", in shared memory"};
    const struct race *race = scene->race;
    struct byte_buffer text = {0};
    rows_add_coloured(inquiry, &text, COLOUR_BOLD, "data race");
    byte_buffer_append_text(&text, variable != NULL ? " on " : "");
    rows_add_printable(&text, variable != NULL ? variable : "");
    byte_buffer_format(&text, " at 0x%lx%s\n", race->address, places[scene->variable.storage]);
    for (size_t index = 0; index < COUNT_OF(race->sides); index++) {
        const struct race_side *side = &race->sides[index];
        byte_buffer_format(&text, "  %s by thread %u", kind_of(side), side->thread.tid);
        add_stack(inquiry, &text, side->moment, &scene->stacks[index]);
    }
    if (race->block.address != 0) {
        byte_buffer_format(&text, "  in a block of %lu bytes, allocated by thread %u", race->block.size,
                           race->block.tid);
        add_stack(inquiry, &text, race->block.moment, &scene->stacks[STACK_OF_ALLOCATION]);
    }
    inquiry_add(inquiry, ITEM_ROW, 0, text.items, text.count);
    free(text.items);
}

static void add_row(struct inquiry *inquiry, const struct scene *scene) {
    char *variable = describe_variable(scene);
    if (inquiry_is_json(inquiry)) {
        inquiry_add_json_row(
            inquiry, 0,
            json_pack("{so so s[oo] ss so}", "address", rows_json_address(scene->race->address), "variable",
                      variable != NULL ? json_text(variable) : json_null(), "accesses",
                      json_of_access(scene, 0), json_of_access(scene, 1), "storage",
                      storage_names[scene->variable.storage], "block", json_of_block(scene)));
    } else {
        add_text(inquiry, scene, variable);
    }
    free(variable);
}

static bool is_suppressed(const struct suppressions *suppressions, const struct scene *scene) {
    bool matches = suppressions_match_global(suppressions, scene->variable.symbol);
    for (size_t index = 0; index < STACKS_IN_A_SCENE; index++) {
        matches |=
            suppressions_match_stack(suppressions, &scene->stacks[index], index != STACK_OF_ALLOCATION);
    }
    return matches;
}

static void conclude(struct inquiry *inquiry, size_t suppressed, const struct scene *first) {
    char moment[MOMENT_NAME_BYTES];
    inquiry->status = first != NULL ? INQUIRY_FOUND_FAULTS : INQUIRY_ANSWERED;
    if (suppressed > 0) {
        inquiry_note(inquiry, "%zu %s suppressed", suppressed, suppressed == 1 ? "race was" : "races were");
    }
    if (inquiry_is_json(inquiry)) {
        return;
    }
    if (first == NULL) {
        fputs("No data races in this run.\n", inquiry->out);
        return;
    }
    moment_name_format(first->race->sides[1].moment, moment);
    fprintf(inquiry->out, "%lu data race%s. To debug at the first:  reprise replay --at %s\n",
            inquiry->row_count, inquiry->row_count == 1 ? "" : "s", moment);
}

static void report_scenes(struct inquiry *inquiry, const struct scene *scenes, size_t count) {
    struct suppressions suppressions = suppressions_parse(inquiry->question->suppressions);
    const struct scene *first = NULL;
    size_t suppressed = 0;
    for (const struct scene *scene = scenes; scene < scenes + count && !inquiry->is_over; scene++) {
        if (is_suppressed(&suppressions, scene)) {
            suppressed++;
        } else {
            add_row(inquiry, scene);
            first = first != NULL ? first : scene;
        }
    }
    if (!inquiry_has_failed(inquiry)) {
        conclude(inquiry, suppressed, first);
    }
    suppressions_free(&suppressions);
}

/* Of moments in two processes, all that is known is the order of their events. */
static bool is_before(struct moment_name first, struct moment_name second) {
    return first.pid == second.pid ? moment_name_is_before(first, second) : first.event < second.event;
}

static bool is_wanted(const struct question *question, uint32_t pid, const struct race *race) {
    const struct moment_name moment = race->sides[1].moment;
    return (pid == 0 || race->sides[0].thread.pid == pid || race->sides[1].thread.pid == pid) &&
           (question->from.pid == 0 || !is_before(moment, question->from)) &&
           (question->to.pid == 0 || !is_before(question->to, moment));
}

static bool find_start(struct inquiry *inquiry, struct start_request request, struct start *start) {
    const enum start_outcome outcome = start_find(inquiry->trace, &request, start);
    return outcome == START_FOUND ||
           inquiry_fail(inquiry, outcome == START_NOT_FOUND ? INQUIRY_BAD_QUESTION : INQUIRY_BAD_TRACE);
}

static void answer(struct inquiry *inquiry) {
    const struct question *question = inquiry->question;
    struct start start;
    if (!find_start(inquiry, (struct start_request){.at = question->from}, &start) ||
        !find_start(inquiry, (struct start_request){.at = question->to}, &start) ||
        !find_start(inquiry, (struct start_request){.process = question->process}, &start)) {
        return;
    }
    const uint32_t pid = question->process != NULL ? start.debuggee.process->pid : 0;
    struct race_search search = {.catalog.inquiry = inquiry};
    VECTOR(struct scene) scenes = {0};
    inquiry->has_rows = true;
    race_search_fully(&search);
    if (search.is_partial) {
        inquiry_note(
            inquiry,
            "only the first %u pairs of instructions that race were looked at; fix these and ask again",
            MOST_RACES);
    }
    VECTOR_EACH(race, &search.races) {
        if (is_wanted(question, pid, *race) &&
            (question->limit == 0 || question->suppressions != NULL || scenes.count < question->limit)) {
            VECTOR_PUSH(&scenes, (struct scene){.race = *race});
        }
    }
    scenes_visit(inquiry, scenes.items, scenes.count);
    if (!inquiry->is_over) {
        report_scenes(inquiry, scenes.items, scenes.count);
    }
    VECTOR_EACH(scene, &scenes) {
        scene_free(scene);
    }
    free(scenes.items);
    race_search_close(&search);
}

const struct verb races_verb = {"races", NULL, TAKES_ROWS, answer};
