/* What a hunt needs of the layers that replay, which it may not use itself. */
#pragma once

#include "core/channel/aims.h"

struct guide {
    void *context;
    /* Learns from a trace, until a time on the monotonic clock at most. It runs in a child process. */
    bool (*study)(void *context, const char *trace, uint64_t deadline);
    /* Takes over what that child has learnt. It fails if the hunt cannot be aimed as the user asked. */
    bool (*adopt)(void *context, bool *has_news);
    /* Returns false if the next run is to be left to chaos. */
    bool (*plan)(void *context, uint64_t seed, struct aim_plan *plan);
    /* An aim's FILE:LINE and its function, which the caller frees. Either may be NULL. */
    void (*locate)(const char *trace, const struct aim *aim, char **line, char **function);
};
