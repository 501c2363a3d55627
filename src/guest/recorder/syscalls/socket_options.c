/* Socket options. Most are read into a buffer of the stated length. Some protocols take that length for a
 * count or ignore it, or follow pointers in the buffer, and those are recorded by comparing memory. */
#include <linux/filter.h>
#include <netinet/in.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

/* The options of iptables, ip6tables, arptables and ebtables, whose headers do not go with libc's. */
enum {
    IPTABLES_REPLACE = 64,
    ARPTABLES_REPLACE = 96,
    EBTABLES_REPLACE = 128,
    EBTABLES_GET_ENTRIES = 129,
    EBTABLES_GET_FIRST_ENTRIES = 131,
};

enum { TCP_RECEIVE_WITHOUT_COPY = 35, TCP_GET_AUTHENTICATION_KEYS = 41 };

static bool keeps_to_length(int level, int name) {
    switch (level) {
    case IPPROTO_IP:
        return name != IP_MSFILTER && name != MCAST_MSFILTER && name != EBTABLES_GET_ENTRIES &&
               name != EBTABLES_GET_FIRST_ENTRIES;
    case IPPROTO_IPV6:
        return name != MCAST_MSFILTER;
    case IPPROTO_TCP:
        return name != TCP_RECEIVE_WITHOUT_COPY && name != TCP_GET_AUTHENTICATION_KEYS;
    case SOL_SOCKET:
    case IPPROTO_UDP:
    case IPPROTO_ICMPV6:
    case SOL_RAW:
    case SOL_PACKET:
    case SOL_NETLINK:
    case SOL_TLS:
        return true;
    default:
        return false;
    }
}

void perform_getsockopt(struct call *call) {
    int level = (int)call->argument[1];
    int name = (int)call->argument[2];
    int length = 0;
    user_read(&length, call->argument[4], sizeof length);
    /* Some options take a negative length for a large one. */
    if (length < 0 || !keeps_to_length(level, name)) {
        call_perform_by_comparison(call);
        return;
    }
    uint64_t size = (uint64_t)length;
    if (level == SOL_SOCKET && name == SO_GET_FILTER) {
        size = min_u64(size, BPF_MAXINSNS) * sizeof(struct sock_filter);
    }
    buffers_declare(call, &call->argument[3], size, EXTENT_WHOLE);
    buffers_declare(call, &call->argument[4], sizeof length, EXTENT_WHOLE);
    call_perform(call);
}

/* Replacing a table of netfilter's hands back the old one's counters, through a pointer in the request. */
void perform_setsockopt(struct call *call) {
    int level = (int)call->argument[1];
    int name = (int)call->argument[2];
    if ((level == IPPROTO_IP && (name == ARPTABLES_REPLACE || name == EBTABLES_REPLACE)) ||
        ((level == IPPROTO_IP || level == IPPROTO_IPV6) && name == IPTABLES_REPLACE)) {
        call_perform_by_comparison(call);
    } else {
        call_perform(call);
    }
}
