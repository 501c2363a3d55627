#include "host/why/causes.h"

#include "host/why/channels.h"
#include "host/why/past/decisions.h"
#include "host/why/recursion.h"
#include "host/why/senders.h"
#include "host/why/sweep.h"
#include "host/why/symptom.h"

#include <sys/syscall.h>

#define MOST_STEPS 10
#define MOST_STEPS_BEHIND_A_MISUSE 6
#define MOST_BOUNDS 3
#define MOST_GATHERINGS 3
#define MOST_CHANNELS_CROSSED 4
/* A null pointer, with the offset of a member or an element. */
#define NULL_REACH MIB

struct inquest {
    struct visit *visit;
    struct explanation *explanation;
    const siginfo_t *fault; /* or NULL */
    struct spot asked;      /* if its size is not 0, this is followed instead of a failure */
    unsigned callees;       /* of the frame whose register that is */
    const char *subject;    /* what the steps call the value */
    unsigned channels_crossed;

    struct story story;
    struct symptom symptom;
    struct slice slice;
    bool is_bad_release; /* the allocator failed on being given what is no block */
};

/* A stale pointer can free a block of someone else's, who is then not to blame for using it. */
static struct misuse earlier_misuse(struct past *past, struct misuse misuse) {
    if (misuse.kind != MISUSE_FREED && misuse.kind != MISUSE_FREED_AGAIN) {
        return misuse;
    }
    const struct misuse earlier =
        misuse_of_release(past, heap_next_call(past, misuse.referent.block, misuse.at));
    return earlier.kind != MISUSE_NONE ? earlier : misuse;
}

/* The release in which the allocator has failed, if it has. */
static void judge_last_release(struct inquest *inquest) {
    struct past *past = inquest->story.past;
    const struct heap_call *call = heap_last_call(past, past_end(past));
    instant at = past_end(past);
    for (const struct activation *activation = activation_at(past, at);
         activation != NULL && past_holds(past, at) && past_is_in_allocator(past, at);
         activation = activation->caller) {
        at = activation->called;
    }
    if (call == NULL || !call->is_release || call->is_void || call->at < at) {
        return;
    }
    inquest->slice.misuse = misuse_of_release(past, call);
    inquest->is_bad_release =
        inquest->slice.misuse.kind == MISUSE_NONE &&
        (heap_previous_call(past, call) == NULL || heap_previous_call(past, call)->is_release);
    if (inquest->is_bad_release) {
        inquest->symptom =
            (struct symptom){SYMPTOM_VALUE, call->at, .bytes = spot_in_register(RDI, sizeof(uint64_t))};
    }
}

static struct symptom asked_value(const struct inquest *inquest) {
    struct past *past = inquest->story.past;
    struct symptom symptom = {SYMPTOM_VALUE, past_end(past), .bytes = inquest->asked};
    const struct activation *call = activation_at(past, symptom.at);
    for (unsigned count = 0; count < inquest->callees && call != NULL; count++, call = call->caller) {
        symptom.at = call->called;
    }
    return symptom;
}

static void search(struct inquest *inquest) {
    struct past *past = inquest->story.past;
    struct slice *slice = &inquest->slice;
    struct symptom *symptom = &inquest->symptom;
    *slice = slice_open(past, SLICE_THOROUGH);
    *symptom = inquest->asked.size > 0 ? asked_value(inquest)
                                       : symptom_find(past, inquest->explanation, inquest->fault);
    if (symptom->kind == SYMPTOM_FULL_STACK) {
        return;
    }
    const bool is_in_allocator = symptom->kind != SYMPTOM_VALUE && past_is_in_allocator(past, past_end(past));
    if (is_in_allocator) {
        judge_last_release(inquest);
    }
    if (symptom->kind == SYMPTOM_BAD_ADDRESS && slice->misuse.kind == MISUSE_NONE) {
        const size_t misses = past_misses(past);
        slice->misuse = misuse_of_access(past, symptom->at, symptom->is_write, symptom->bytes);
        slice->needs_more = past_misses(past) != misses;
    }
    symptom_add_leads(slice, symptom);
    slice_follow(slice);
    const struct heap_call *twice =
        slice->misuse.kind == MISUSE_NONE &&
                (slice->is_overlaid || (is_in_allocator && !inquest->is_bad_release))
            ? heap_first_double_release(past, past_end(past))
            : NULL;
    past_renew_allowance(past, ALLOWANCE_FULL);
    slice->misuse = earlier_misuse(past, twice != NULL ? misuse_of_release(past, twice) : slice->misuse);
}

static bool is_overflow(const struct misuse *misuse) {
    return misuse->kind == MISUSE_OUTSIDE_BLOCK || misuse->kind == MISUSE_OUTSIDE_VARIABLE ||
           misuse->kind == MISUSE_OUTSIDE_GLOBAL;
}

/* The tests that let an access or a release go ahead, in a library's function and in the program's own. */
static void add_bounds(struct slice *slice, instant access, uint8_t least_cost) {
    instant at = past_holds(slice->past, access) ? own_instant(slice->past, access) : NEVER;
    if (at != access && at != NEVER) {
        slice_add(slice, (struct lead){access, .cost = least_cost});
    }
    const struct activation *call = past_holds(slice->past, at) ? activation_at(slice->past, at) : NULL;
    for (uint8_t cost = least_cost; cost < MOST_BOUNDS && past_holds(slice->past, at); cost++) {
        at = decision_before(slice->past, at, MOST_BOUNDS);
        if (at == NEVER && call != NULL && past_holds(slice->past, call->called)) {
            at = decision_before(slice->past, call->called, MOST_BOUNDS);
            call = call->caller;
        }
        slice_add(slice, (struct lead){at, spot_in_register(THE_FLAGS, 1), .cost = cost});
    }
}

/* For an overflow, the fault may be in the index, the loop's bound, the length of a copy or the size that was
 * allocated; otherwise it may be where the pointer was kept. */
static void add_leads_behind(struct slice *slice, const struct misuse *misuse) {
    struct past *past = slice->past;
    const struct heap_call *block = misuse->referent.block;
    const struct spot first_argument = spot_in_register(RDI, sizeof(uint64_t));
    if (misuse->kind == MISUSE_FREED_AGAIN) {
        slice_add(slice, (struct lead){misuse->at, first_argument, .is_main = true});
    } else if (misuse->kind != MISUSE_UNWRITTEN_FRAME && past_holds(past, misuse->at)) {
        slice_add_address(slice,
                          (struct lead){misuse->at, .is_main = true, .is_pointer = is_overflow(misuse)},
                          misuse->is_write);
    }
    if (misuse->kind == MISUSE_FREED || misuse->kind == MISUSE_FREED_AGAIN) {
        add_bounds(slice, misuse->other, 1);
    }
    if (is_overflow(misuse)) {
        add_bounds(slice, misuse->at, 0);
    }
    if (is_overflow(misuse) && block != NULL && past_holds(past, block->entered)) {
        const bool is_second = strstr(block->function, "alloc") != NULL && !heap_call_is_by(block, "malloc");
        slice_add(slice, (struct lead){block->entered,
                                       spot_in_register(is_second ? RSI : RDI, sizeof(uint64_t)), .cost = 0});
        slice_add(slice, (struct lead){heap_call_is_by(block, "calloc") ? block->entered : NEVER,
                                       first_argument, .cost = 0});
    }
}

/* An index may have been out of bounds only because it had itself been overwritten, or never written. */
static void tell_misuse(struct inquest *inquest) {
    const struct misuse misuse = inquest->slice.misuse;
    struct slice behind = slice_open(inquest->story.past, SLICE_SHORT);
    story_tell_misuse(&inquest->story, &misuse);
    add_leads_behind(&behind, &misuse);
    slice_follow(&behind);
    const bool is_other = behind.misuse.kind != MISUSE_NONE && behind.misuse.at < misuse.at &&
                          behind.misuse.kind != misuse.kind && is_overflow(&misuse);
    if (is_other) {
        story_tell_misuse(&inquest->story, &behind.misuse);
    }
    story_tell_links(&inquest->story, &behind, MOST_STEPS_BEHIND_A_MISUSE,
                     is_overflow(&misuse) ? "a value" : "the pointer", false);
    story_tell_links(&inquest->story, &inquest->slice, 2, inquest->subject, false);
    slice_close(&behind);
}

static bool is_null(const struct inquest *inquest) {
    const struct symptom *symptom = &inquest->symptom;
    const struct link *origin = &inquest->slice.origin;
    const bool is_zero = ((origin->kind == LINK_ZEROED || origin->kind == LINK_INITIAL) &&
                          origin->spot.size == sizeof(uint64_t)) ||
                         (origin->kind == LINK_CONSTANT && origin->constant == 0);
    const uint64_t address = symptom->bytes.address;
    return (symptom->kind == SYMPTOM_BAD_JUMP && address == 0 && is_zero) ||
           (symptom->kind == SYMPTOM_BAD_ADDRESS && address + PAGE_BYTES < NULL_REACH &&
            (symptom->is_absolute || (is_zero && !inquest->slice.is_computed)));
}

static char *describe_symptom(struct inquest *inquest) {
    const struct symptom *symptom = &inquest->symptom;
    struct past *past = inquest->story.past;
    if (inquest->is_bad_release) {
        return heap_format("what was freed is no block of the heap; that pointer");
    }
    if (symptom->kind == SYMPTOM_BAD_ADDRESS) {
        const struct operand *operand =
            operation_memory(past_operation(past, symptom->at), symptom->is_write);
        char *name = own_place(code_place_at(past, symptom->at)) != NULL
                         ? name_of_register(past, symptom->at, operand->base)
                         : NULL;
        char *text = is_null(inquest)
                         ? heap_format("%s was null; that", name != NULL ? name : "a pointer")
                         : heap_format("0x%lx cannot be %s; that address", symptom->bytes.address,
                                       symptom->is_write ? "written" : "read");
        free(name);
        return text;
    }
    static const char *const phrases[] = {
        [SYMPTOM_BAD_JUMP] = "there is no code where it jumped to; that address",
        [SYMPTOM_BAD_DIVISION] = "the division has no result; its divisor",
        [SYMPTOM_GAVE_UP] = "it gave up after a test; the value that it tested",
        [SYMPTOM_EXIT] = "its status"};
    return heap_format("%s", symptom->kind == SYMPTOM_VALUE ? inquest->subject
                             : is_null(inquest)             ? "it called through a null pointer; that"
                                                            : phrases[symptom->kind]);
}

/* With no misuse found, the value is as the program made it, provided that nothing on its way was in doubt.
 */
static enum cause plain_cause(const struct inquest *inquest) {
    struct past *past = inquest->story.past;
    const struct slice *slice = &inquest->slice;
    const enum symptom_kind kind = inquest->symptom.kind;
    const bool is_copied = kind != SYMPTOM_GAVE_UP && !slice->is_computed;
    if (inquest->asked.size > 0 || kind == SYMPTOM_EXIT || slice->is_suspect || slice->is_incomplete ||
        slice->needs_more || (slice->is_shared && !is_copied) ||
        (past_is_in_allocator(past, past_end(past)) && !inquest->is_bad_release)) {
        return CAUSE_UNKNOWN;
    }
    if (is_null(inquest)) {
        return CAUSE_NULL_POINTER;
    }
    const bool has_given_up = inquest->explanation->signal == SIGABRT ||
                              inquest->explanation->kind == FAILURE_EXCEPTION || inquest->fault != NULL;
    return slice->origin.kind != LINK_NONE && has_given_up && symptom_call_of(past, "chk_fail") == NULL
               ? CAUSE_BAD_VALUE
               : CAUSE_UNKNOWN;
}

static bool tell_stray_misuse(struct inquest *inquest) {
    const struct misuse misuse = sweep_for_misuse(inquest->story.past);
    if (misuse.kind == MISUSE_NONE) {
        return false;
    }
    story_tell_misuse(&inquest->story, &misuse);
    story_tell_links(&inquest->story, &inquest->slice, MOST_STEPS, inquest->subject, false);
    explanation_conclude(inquest->explanation, CAUSE_UNKNOWN,
                         "%s, but replay did not show that the failure came of that",
                         inquest->explanation->summary);
    return true;
}

static void tell_value(struct inquest *inquest) {
    const struct link *origin = &inquest->slice.origin;
    if (inquest->asked.size == 0 && tell_stray_misuse(inquest)) {
        return;
    }
    story_tell_links(&inquest->story, &inquest->slice, MOST_STEPS, inquest->subject, true);
    if (inquest->channels_crossed > 0) {
        return;
    }
    char *symptom = describe_symptom(inquest);
    char *source = origin->kind != LINK_NONE      ? story_origin(&inquest->story, &inquest->slice)
                   : inquest->symptom.is_absolute ? heap_format("was known to the compiler")
                                                  : heap_format("could not be followed to where it was made");
    explanation_conclude(inquest->explanation, plain_cause(inquest), "%s %s", symptom, source);
    if (inquest->asked.size == 0 && symptom_call_of(inquest->story.past, "__stack_chk_fail") != NULL) {
        explanation_conclude(inquest->explanation, CAUSE_STACK_OVERFLOW,
                             "the guard word of a frame had been overwritten");
    }
    free(source);
    free(symptom);
}

static void tell_symptom(struct inquest *inquest) {
    static const char *const phrases[SYMPTOM_VALUE + 1] = {
        [SYMPTOM_BAD_JUMP] = "jumped to the bad address", [SYMPTOM_BAD_DIVISION] = "divided by it"};
    const struct symptom *symptom = &inquest->symptom;
    const char *phrase = inquest->is_bad_release                ? "freed it"
                         : symptom->kind != SYMPTOM_BAD_ADDRESS ? phrases[symptom->kind]
                         : symptom->is_write                    ? "wrote to the bad address"
                                                                : "read from the bad address";
    const struct misuse *misuse = &inquest->slice.misuse;
    if (phrase != NULL &&
        (misuse->kind == MISUSE_NONE || (misuse->at != symptom->at && misuse->victim != symptom->at))) {
        story_tell(&inquest->story, symptom->at, "%s", phrase);
    }
}

static void tell(struct inquest *inquest) {
    if (inquest->symptom.kind == SYMPTOM_FULL_STACK) {
        recursion_explain(&inquest->story);
    } else if (inquest->slice.misuse.kind != MISUSE_NONE) {
        tell_misuse(inquest);
    } else {
        tell_value(inquest);
    }
    tell_symptom(inquest);
}

/* The event by which the value came from another process, if it may have; or 0. */
static uint64_t arrival_of(const struct inquest *inquest) {
    const struct slice *slice = &inquest->slice;
    const struct past_event *event =
        slice->input.kind == LINK_INPUT && slice->misuse.kind == MISUSE_NONE && slice->input.cost <= 2
            ? past_event(slice->past, slice->input.at)
            : NULL;
    return event != NULL && inquest->channels_crossed < MOST_CHANNELS_CROSSED &&
                   (event->syscall == SYS_read || event->syscall == SYS_readv ||
                    event->syscall == SYS_recvfrom || event->syscall == SYS_recvmsg)
               ? event->number
               : 0;
}

/* Returns whether the value came from a writer in the trace, and has the inquest go on from there. */
static bool hold_inquest(struct inquest *inquest) {
    struct past *past = past_gather(inquest->visit);
    if (past == NULL) {
        return false;
    }
    inquest->story = (struct story){past, .explanation = inquest->explanation};
    search(inquest);
    for (unsigned count = 1; count < MOST_GATHERINGS && inquest->slice.needs_more &&
                             inquest->slice.misuse.kind == MISUSE_NONE && past_gather_again(past);
         count++) {
        slice_close(&inquest->slice);
        search(inquest);
    }
    uint64_t arrival = 0;
    if (!inquest->visit->inquiry->is_over) {
        tell(inquest);
        arrival = arrival_of(inquest);
    }
    const struct spot bytes = inquest->slice.input.spot;
    slice_close(&inquest->slice);
    free(inquest->story.told.items);
    past_free(past);
    struct written_byte written;
    if (arrival == 0 || !channels_find_writer(inquest->visit, arrival, bytes.address, &written)) {
        return false;
    }
    VECTOR_EACH(step, &inquest->explanation->steps) {
        step->is_guilty = false;
    }
    explanation_add_here(inquest->explanation, inquest->visit, written.tid, "sent %s", inquest->subject)
        ->next_event = min_u64(written.next_event, arrival - 1);
    inquest->asked = spot_in_memory(written.address, min_u64(bytes.size, written.size));
    inquest->is_bad_release = false;
    inquest->callees = 0;
    inquest->channels_crossed++;
    return true;
}

void causes_explain_failure(struct visit *visit, struct explanation *explanation) {
    const bool is_signal = explanation->kind == FAILURE_SIGNAL;
    const siginfo_t signal = is_signal ? senders_find_signal(visit, explanation) : (siginfo_t){0};
    struct inquest inquest = {visit, explanation, signal.si_code > 0 ? &signal : NULL, .subject = "it"};
    bool goes_on = !is_signal || !senders_explain(visit, &signal, explanation);
    while (goes_on) {
        goes_on = hold_inquest(&inquest);
    }
}

/* A caller's register may be anywhere by now, so it is followed from that caller's last instruction. */
static bool locate(struct visit *visit, const char *expression, struct spot *spot, unsigned *callees) {
    const struct frame *frame;
    struct binding *binding = visit_bind(visit, expression, &frame);
    struct value_location location;
    if (binding == NULL) {
        return false;
    }
    const bool is_located =
        binding_locate(binding, session_program(visit->session), frame, &location) && location.size > 0;
    binding_free(binding);
    if (!is_located) {
        failure_note("'%s' is not kept in one place at that moment, so there is nothing to follow; name a "
                     "variable or a "
                     "member that it is made from, or another --at",
                     expression);
        return inquiry_fail(visit->inquiry, INQUIRY_BAD_QUESTION);
    }
    *spot = location.kind == VALUE_IN_MEMORY
                ? spot_in_memory(location.address, min_u64(location.size, PAGE_BYTES))
                : spot_in_register(
                      (uint8_t)(location.address + (location.kind == VALUE_IN_REGISTER ? 0 : FIRST_VECTOR)),
                      location.size);
    *callees = 0;
    for (const struct frame *inner = visit->frames.items; spot->holder != IN_MEMORY && inner < frame;
         inner++) {
        *callees += inner->place->outer == NULL && !inner->is_tail_caller;
    }
    return true;
}

void causes_explain_value(struct visit *visit, const char *expression, struct explanation *explanation) {
    struct inquest inquest = {visit, explanation, .subject = expression};
    bool goes_on = locate(visit, expression, &inquest.asked, &inquest.callees);
    while (goes_on) {
        goes_on = hold_inquest(&inquest);
    }
}
