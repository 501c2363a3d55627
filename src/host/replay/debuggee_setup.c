#include "host/replay/debuggee_setup.h"

#include "host/replay/selection.h"

const struct trace_stream *debuggee_first_stream(const struct trace *trace,
                                                 const struct debuggee_options *options) {
    const struct trace_process *process = options->process;
    bool starts_at_fork = process->first_image == NULL || (options->starts_at_fork && process->stream != 0);
    return trace_find_stream(trace, starts_at_fork ? process->stream : process->first_image->stream);
}

bool debuggee_setup(struct debuggee *debuggee, const struct debuggee_options *options) {
    struct replay *replay = &debuggee->state.replay;
    uint32_t pid = options->process->pid;
    const struct trace_stream *first = debuggee_first_stream(replay->common.trace, options);
    if (first == NULL) {
        return failure("process %u has no events in %s; `reprise ps` lists the others", pid,
                       replay->common.trace->path);
    }
    debuggee->state.first_stream = first->id;
    debuggee->state.moment.pid = pid;
    debuggee->echo = options->echo;
    replay->common.engine.channel->are_cores_busy |= options->has_company;
    replay->sink_context = &debuggee->echo;
    saver_open(&debuggee->saver, &debuggee->state, &options->saving);
    if (!options->replays_others) {
        replay->is_wanted = saver_recall_selection(&debuggee->saver);
    }
    const bool selects = !options->replays_others && replay->is_wanted == NULL;
    if (selects && (replay->is_wanted = selection_for(replay->common.trace, pid, first)) == NULL) {
        return false;
    }
    saver_start(&debuggee->saver, selects);
    return true;
}
