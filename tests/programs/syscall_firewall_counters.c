// Replacing a table of iptables writes the old counters through a pointer inside the request. The table is
// in a network namespace of the test's own.
#include "support/check.h"

#include <netinet/in.h>
#include <sched.h>

#include <linux/netfilter_ipv4/ip_tables.h>

enum { MOST_ENTRIES = 16, TABLE_BYTES = 4096 };

int main(void) {
    skip_unless(unshare(CLONE_NEWNET) == 0, "the right to make a network namespace");
    int fd = socket(AF_INET, SOCK_RAW, IPPROTO_RAW);
    struct ipt_getinfo info = {.name = "filter"};
    skip_unless(getsockopt(fd, IPPROTO_IP, IPT_SO_GET_INFO, &info, &(socklen_t){sizeof info}) == 0,
                "iptables");
    CHECK(info.num_entries <= MOST_ENTRIES && info.size <= TABLE_BYTES);

    struct ipt_get_entries *table = calloc(1, sizeof *table + TABLE_BYTES);
    *table = (struct ipt_get_entries){.name = "filter", .size = info.size};
    CHECK(getsockopt(fd, IPPROTO_IP, IPT_SO_GET_ENTRIES, table, &(socklen_t){sizeof *table + info.size}) ==
          0);

    struct xt_counters counters[MOST_ENTRIES];
    fill_random(counters, sizeof counters);
    struct ipt_replace *request = calloc(1, sizeof *request + TABLE_BYTES);
    *request = (struct ipt_replace){.name = "filter",
                                    .valid_hooks = info.valid_hooks,
                                    .num_entries = info.num_entries,
                                    .size = info.size,
                                    .num_counters = info.num_entries,
                                    .counters = counters};
    memcpy(request->hook_entry, info.hook_entry, sizeof info.hook_entry);
    memcpy(request->underflow, info.underflow, sizeof info.underflow);
    memcpy(request + 1, table + 1, info.size);
    CHECK(setsockopt(fd, IPPROTO_IP, IPT_SO_SET_REPLACE, request, sizeof *request + info.size) == 0);
    CHECK(counters[0].pcnt == 0);
    SAY_BYTES(counters);
    free(request);
    free(table);
}
