/* The snapshots that a process took as it was recorded, and replays that begin at them. */
#pragma once

#include "host/replay/debuggee.h"

struct own_snapshot {
    size_t segment; /* an index */
    uint32_t stream;
    uint64_t event; /* the process's last before it; or 0 if it has had none since it was attached to */
    bool can_begin; /* a replay */
};

/* In order of time. */
struct own_snapshots {
    struct own_snapshot *items;
    size_t count;
    size_t capacity;
};

struct own_snapshots snapshots_list(struct trace *whole, const struct debuggee_options *options);

/* The one in the segment with this number, or NULL. */
struct own_snapshot *snapshots_find(const struct own_snapshots *snapshots, const struct trace *whole,
                                    uint64_t number);

/* The last at which a replay can begin and still come to the moment just after an event, or NULL. */
struct own_snapshot *snapshots_before(const struct own_snapshots *snapshots, uint64_t event);

/* Opens the process at a snapshot, in a view that begins with its segment. Returns NULL unless it stands just
 * where a replay of the whole trace would. */
struct debuggee *snapshots_open_debuggee(struct trace *view, const struct own_snapshot *snapshot,
                                         struct debuggee_options options);
