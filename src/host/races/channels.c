#include "host/races/channels.h"

#include <stdlib.h>

/* Higher ones stay unknown. */
#define MOST_DESCRIPTORS 65536

struct descriptors {
    uint64_t pid;
    VECTOR(uint32_t) channels;
};

static struct descriptors *descriptors_of(struct channels *channels, uint32_t pid) {
    struct descriptors *descriptors = table_find_number(&channels->by_process, pid);
    if (descriptors == NULL) {
        descriptors = pool_allocate(&channels->pool, sizeof *descriptors);
        descriptors->pid = pid;
        table_put_numbered(&channels->by_process, descriptors);
    }
    return descriptors;
}

static void reach(struct channels *channels, uint32_t channel) {
    while (channels->clocks.count <= channel) {
        VECTOR_PUSH(&channels->clocks, (struct clock){0});
    }
}

uint32_t channels_add(struct channels *channels) {
    const uint32_t channel = (uint32_t)max_u64(channels->clocks.count, CHANNEL_FIRST_OWN);
    reach(channels, channel);
    return channel;
}

uint32_t channels_find(struct channels *channels, uint32_t pid, uint64_t descriptor) {
    const struct descriptors *descriptors = descriptors_of(channels, pid);
    return (uint32_t)descriptor < descriptors->channels.count
               ? descriptors->channels.items[(uint32_t)descriptor]
               : CHANNEL_UNKNOWN;
}

void channels_assign(struct channels *channels, uint32_t pid, uint64_t descriptor, uint32_t channel) {
    struct descriptors *descriptors = descriptors_of(channels, pid);
    if ((uint32_t)descriptor < MOST_DESCRIPTORS) {
        while (descriptors->channels.count <= (uint32_t)descriptor) {
            VECTOR_PUSH(&descriptors->channels, CHANNEL_UNKNOWN);
        }
        descriptors->channels.items[(uint32_t)descriptor] = channel;
    }
}

void channels_inherit(struct channels *channels, uint32_t pid, uint32_t parent) {
    struct descriptors *descriptors = descriptors_of(channels, pid);
    descriptors->channels.count = 0;
    VECTOR_EACH(channel, &descriptors_of(channels, parent)->channels) {
        VECTOR_PUSH(&descriptors->channels, *channel);
    }
}

void channels_send(struct channels *channels, uint32_t channel, const struct clock *clock) {
    if (channel != CHANNEL_OUTSIDE) {
        reach(channels, channel);
        clock_join(&channels->clocks.items[channel], clock);
        clock_join(&channels->of_all, clock);
    }
}

void channels_receive(const struct channels *channels, uint32_t channel, struct clock *clock) {
    if (channel == CHANNEL_UNKNOWN) {
        clock_join(clock, &channels->of_all);
    } else if (channel != CHANNEL_OUTSIDE && channels->clocks.count > 0) {
        clock_join(clock, &channels->clocks.items[CHANNEL_UNKNOWN]);
        clock_join(clock,
                   &channels->clocks.items[channel < channels->clocks.count ? channel : CHANNEL_UNKNOWN]);
    }
}

static void free_descriptors(void *context, void *item) {
    (void)context;
    free(((struct descriptors *)item)->channels.items);
}

void channels_free(struct channels *channels) {
    table_each(&channels->by_process, free_descriptors, NULL);
    table_free(&channels->by_process);
    VECTOR_EACH(clock, &channels->clocks) {
        clock_free(clock);
    }
    free(channels->clocks.items);
    clock_free(&channels->of_all);
    pool_free(&channels->pool);
}
