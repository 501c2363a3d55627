#include "host/why/recursion.h"

#include "host/why/past/decisions.h"
#include "host/why/past/probe.h"

#define LEAST_RUNAWAY_CALLS 32
#define MOST_SITES 256
#define MOST_SITES_TOLD 6
#define MOST_STEPS 6

/* A place from which calls were under way. */
struct call_site {
    uint64_t pc;
    const struct activation *innermost;
    const struct activation *outermost;
    size_t count;
};

static int compare_first_calls(const void *first, const void *second) {
    return compare_numbers(((const struct call_site *)first)->outermost->called,
                           ((const struct call_site *)second)->outermost->called);
}

/* In the order of their first calls. */
static size_t count_sites(struct past *past, struct call_site sites[MOST_SITES]) {
    size_t count = 0;
    for (const struct activation *call = activation_at(past, past_end(past)); call != NULL;
         call = call->caller) {
        const struct machine_operation *operation = activation_call(past, call).operation;
        size_t index = 0;
        while (operation != NULL && index < count && sites[index].pc != operation->pc) {
            index++;
        }
        if (operation != NULL && index == count && count < MOST_SITES) {
            sites[count++] = (struct call_site){operation->pc, .innermost = call};
        }
        if (operation != NULL && index < count) {
            sites[index].outermost = call;
            sites[index].count++;
        }
    }
    qsort(sites, count, sizeof *sites, compare_first_calls);
    return count;
}

/* What the frame's size was computed from, if it was. */
static void explain_large_frame(struct story *story) {
    struct past *past = story->past;
    struct registers registers;
    probe_registers(past, past_end(past), &registers);
    uint64_t below = registers.value[RSP];
    instant inside = past_end(past);
    instant largest = inside;
    uint64_t size = 0;
    for (const struct activation *call = activation_at(past, inside); call != NULL; call = call->caller) {
        largest = call->slot - below > size ? inside : largest;
        size = max_u64(size, call->slot - below);
        below = call->slot;
        inside = call->called;
    }
    struct slice slice = slice_open(past, SLICE_SHORT);
    instant at = largest;
    for (unsigned count = 0; count < MOST_SITES && past_holds(past, at) &&
                             past_holds(past, at = past_last_register_write(past, at, RSP));
         count++) {
        const struct machine_operation *operation = past_operation(past, at);
        if (operation != NULL &&
            (operation->mnemonic == ZYDIS_MNEMONIC_SUB || operation->mnemonic == ZYDIS_MNEMONIC_MOV) &&
            operation->operands[1].holder < FIRST_VECTOR && operation->operands[1].holder != RBP) {
            slice_add(&slice,
                      (struct lead){at, flow_operand(past, at, &operation->operands[1]), .is_main = true});
            largest = at;
            break;
        }
    }
    slice_follow(&slice);
    story_tell(story, largest, "took %lu bytes of stack", size)->is_guilty = true;
    story_tell_links(story, &slice, MOST_STEPS, "the size", false);
    explanation_conclude(story->explanation, CAUSE_STACK_OVERFLOW,
                         "the stack ran out, with %lu bytes in the frame of %s", size,
                         story_function(story, largest));
    slice_close(&slice);
}

/* The tests that did not end it, and the values that they were given. */
static void tell_decisions(struct story *story, const struct call_site *sites, size_t count) {
    struct slice slice = slice_open(story->past, SLICE_SHORT);
    for (const struct call_site *site = sites; site < sites + count; site++) {
        instant at = site->count >= LEAST_RUNAWAY_CALLS ? site->innermost->called : NEVER;
        for (uint8_t cost = 0; cost < 3 && past_holds(story->past, at); cost++) {
            at = decision_before(story->past, at, MOST_SITES_TOLD);
            slice_add(&slice, (struct lead){at, spot_in_register(THE_FLAGS, 1), .cost = cost});
        }
    }
    slice_follow(&slice);
    story_tell_links(story, &slice, MOST_STEPS, "it", false);
    slice_close(&slice);
}

void recursion_explain(struct story *story) {
    struct call_site sites[MOST_SITES];
    const size_t count = count_sites(story->past, sites);
    const struct activation *first = NULL;
    struct byte_buffer cycle = {0};
    size_t calls = 0;
    for (size_t index = 0, told = 0; index < count; index++) {
        const struct call_site *site = &sites[index];
        const struct place *place = own_place(activation_call(story->past, site->outermost));
        if (site->count < LEAST_RUNAWAY_CALLS) {
            continue;
        }
        calls += site->count;
        first = first == NULL ? site->outermost : first;
        if (place != NULL && told++ < MOST_SITES_TOLD) {
            story_tell(story, site->outermost->called,
                       "made a call that was to be made %zu times without a return", site->count)
                ->is_guilty = told == 1;
            if (place->function != NULL &&
                (cycle.items == NULL ||
                 memmem(cycle.items, cycle.count, place->function, strlen(place->function)) == NULL)) {
                byte_buffer_format(&cycle, "%s%s", cycle.count > 0 ? " > " : " of ", place->function);
            }
        }
    }
    if (first == NULL) {
        explain_large_frame(story);
        return;
    }
    if (first->caller != NULL) {
        story_tell(story, first->caller->called, "began the recursion");
    }
    tell_decisions(story, sites, count);
    story->explanation->guilty_name = "the first recursive call";
    explanation_conclude(story->explanation, CAUSE_STACK_OVERFLOW,
                         "the stack ran out after %zu nested calls%.*s", calls, (int)cycle.count,
                         cycle.count > 0 ? (char *)cycle.items : "");
    free(cycle.items);
}
