#include "host/ask/profile/forms.h"

#include "host/ask/engine/rows.h"

#include <stdlib.h>
#include <string.h>

/* A context, in the order of printing: depth first, and by name, so that the order of meeting them does not
 * show. */
struct branch {
    const struct context *context;
    uint64_t total; /* with its descendants */
    size_t rank;
};

struct outline {
    VECTOR(struct branch) branches;
    uint64_t total;
};

static int compare_siblings(const void *left, const void *right) {
    const struct context *a = *(const struct context *const *)left;
    const struct context *b = *(const struct context *const *)right;
    return a->parent != b->parent ? compare_numbers(a->parent->id, b->parent->id)
                                  : strcmp(b->routine->key, a->routine->key);
}

static struct outline outline_of(const struct call_tree *tree) {
    const size_t count = tree->contexts.count;
    VECTOR(struct context *) sorted = {heap_copy(tree->contexts.items, count * sizeof(void *)), count, count};
    qsort(sorted.items + 1, count - 1, sizeof(void *), compare_siblings);
    uint64_t *totals = heap_allocate(count * sizeof *totals);
    size_t *first_children = heap_allocate(count * sizeof *first_children);
    for (size_t index = count; index-- > 1;) {
        const struct context *context = tree->contexts.items[index];
        totals[context->parent->id] += totals[index] += context->instructions;
        first_children[sorted.items[index]->parent->id] = index;
    }
    struct outline outline = {.total = *totals};
    VECTOR(const struct context *) waiting = {0};
    for (VECTOR_PUSH(&waiting, *tree->contexts.items); waiting.count > 0;) {
        const struct context *context = waiting.items[--waiting.count];
        if (context->parent != NULL && totals[context->id] > 0) {
            const struct branch branch = {context, totals[context->id], outline.branches.count};
            VECTOR_PUSH(&outline.branches, branch);
        }
        for (size_t index = first_children[context->id];
             index != 0 && index < count && sorted.items[index]->parent == context; index++) {
            VECTOR_PUSH(&waiting, sorted.items[index]);
        }
    }
    free(waiting.items);
    free(first_children);
    free(totals);
    free(sorted.items);
    return outline;
}

static int compare_weights(const void *left, const void *right) {
    const struct branch *a = left;
    const struct branch *b = right;
    const int by_weight = compare_numbers(b->context->instructions, a->context->instructions);
    return by_weight != 0 ? by_weight : compare_numbers(a->rank, b->rank);
}

static void print_folded(struct inquiry *inquiry, const struct outline *outline) {
    struct byte_buffer row = {0};
    VECTOR_EACH(branch, &outline->branches) {
        static const char *names[DEEPEST_CONTEXT];
        if (branch->context->instructions == 0 || inquiry->is_over) {
            continue;
        }
        for (const struct context *context = branch->context; context->parent != NULL;
             context = context->parent) {
            names[context->depth - 1] = context->routine->name;
        }
        row.count = 0;
        for (uint32_t index = 0; index < branch->context->depth; index++) {
            const size_t start = row.count;
            byte_buffer_append(&row, names[index], strlen(names[index]) + 1);
            for (char *at = (char *)row.items + start; (at = strchr(at, ';')) != NULL;) {
                *at = ',';
            }
            row.items[row.count - 1] = index + 1 < branch->context->depth ? ';' : ' ';
        }
        byte_buffer_format(&row, "%lu", branch->context->instructions);
        inquiry_add(inquiry, ITEM_ROW, 0, row.items, row.count);
    }
    free(row.items);
}

static void print_json(struct inquiry *inquiry, const struct outline *outline) {
    VECTOR_EACH(branch, &outline->branches) {
        if (branch->context->instructions == 0 || inquiry->is_over) {
            continue;
        }
        json_t *functions = json_array();
        for (const struct context *context = branch->context; context->parent != NULL;
             context = context->parent) {
            json_array_append_new(functions, json_text(context->routine->name));
        }
        inquiry_add_json_row(inquiry, 0,
                             json_pack("{so sI sI}", "functions", functions, "instructions",
                                       (json_int_t)branch->context->instructions, "calls",
                                       (json_int_t)branch->context->calls));
    }
}

/* A name is spelled out once, and its number stands for it afterwards. */
static void print_names(FILE *out, const char *prefix, const struct routine *routine, bool *is_named) {
    const char *const texts[] = {routine->module, *routine->file != '\0' ? routine->file : "???",
                                 routine->name};
    const char *const kinds[] = {"ob", *prefix != '\0' ? "fi" : "fl", "fn"};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        fprintf(out, "%s%s=(%u)%s%s\n", prefix, kinds[index], routine->id + 1,
                is_named[routine->id] ? "" : " ", is_named[routine->id] ? "" : texts[index]);
    }
    is_named[routine->id] = true;
}

static int compare_edges(const void *left, const void *right) {
    const struct context *a = ((const struct branch *)left)->context;
    const struct context *b = ((const struct branch *)right)->context;
    if (a->routine != b->routine || a->depth == 1 || b->depth == 1) {
        return a->routine != b->routine ? strcmp(a->routine->key, b->routine->key)
                                        : (a->depth > 1) - (b->depth > 1);
    }
    return strcmp(a->parent->routine->key, b->parent->routine->key);
}

/* Costs are by function, and stand at its first line. */
static void print_callgrind(FILE *out, struct outline *outline, size_t routine_count) {
    bool *is_named = heap_allocate(routine_count);
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: reprise\npositions: line\nevents: Ir\nsummary: %lu\n",
            outline->total);
    VECTOR_SORT(&outline->branches, compare_edges);
    for (const struct branch *first = outline->branches.items, *end = first + outline->branches.count, *next;
         first < end; first = next) {
        struct context sum = {0};
        uint64_t total = 0;
        for (next = first; next < end && compare_edges(first, next) == 0; next++) {
            sum.instructions += next->context->instructions;
            sum.calls += next->context->calls;
            total += next->total;
        }
        const struct routine *callee = first->context->routine;
        const struct routine *caller = first->context->parent->routine;
        fputc('\n', out);
        print_names(out, "", callee, is_named);
        fprintf(out, "%u %lu\n", callee->line, sum.instructions);
        if (caller != NULL) {
            print_names(out, "", caller, is_named);
            print_names(out, "c", callee, is_named);
            fprintf(out, "calls=%lu %u\n%u %lu\n", max_u64(sum.calls, 1), callee->line, caller->line, total);
        }
    }
    fprintf(out, "\ntotals: %lu\n", outline->total);
    free(is_named);
}

/* The viewer takes an instruction for a microsecond. */
static void print_perfetto(FILE *out, const struct outline *outline) {
    uint64_t starts[DEEPEST_CONTEXT + 2] = {0};
    fputs("[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"tid\":1,\"args\":{\"name\":"
          "\"instructions\"}}",
          out);
    VECTOR_EACH(branch, &outline->branches) {
        const struct context *context = branch->context;
        const uint64_t start = starts[context->depth + 1] = starts[context->depth];
        starts[context->depth] += branch->total;
        fputs(",\n", out);
        json_print(json_pack("{ss so si si sI sI s{sI sI}}", "ph", "X", "name",
                             json_text(context->routine->name), "pid", 1, "tid", 1, "ts", (json_int_t)start,
                             "dur", (json_int_t)branch->total, "args", "own",
                             (json_int_t)context->instructions, "calls", (json_int_t)context->calls),
                   JSON_ONE_LINE, out);
    }
    fputs("\n]\n", out);
}

void profile_forms_print(struct inquiry *inquiry, const struct call_tree *tree) {
    struct outline outline = outline_of(tree);
    if (inquiry->question->limit != 0 && inquiry->question->form != FORM_PERFETTO) {
        VECTOR_SORT(&outline.branches, compare_weights);
    }
    switch (inquiry->question->form) {
    case FORM_CALLGRIND:
        print_callgrind(inquiry->out, &outline, tree->routines.count);
        break;
    case FORM_PERFETTO:
        print_perfetto(inquiry->out, &outline);
        break;
    case FORM_JSON:
        print_json(inquiry, &outline);
        break;
    default:
        print_folded(inquiry, &outline);
    }
    free(outline.branches.items);
}
