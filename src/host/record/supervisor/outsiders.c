#include "host/record/supervisor/outsiders.h"

#include <fcntl.h>

#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"
#include "host/record/supervisor/warnings.h"

/* A search reads every process's mappings, so it is kept for this many times as long as it took. */
#define SEARCH_LIFETIME 20

struct outside_mapping {
    struct inode_key key;
    unsigned long pid;
};

static VECTOR(struct outside_mapping) found;
static uint64_t expiry;

static void search_process(int directory, unsigned long pid) {
    struct proc_maps maps;
    size_t count_before = found.count;
    bool is_recorded = false;
    proc_maps_read(directory, &maps);
    VECTOR_EACH(mapping, &maps.mappings) {
        is_recorded |= mapping->start == RUNTIME_CODE;
        if (mapping->is_shared && (mapping->protection & PROT_WRITE)) {
            bool is_segment = strncmp(mapping->name, "/SYSV", strlen("/SYSV")) == 0;
            const struct inode_key key =
                is_segment ? inode_key_of_segment(proc_status_other_namespace(directory, "ipc"),
                                                  (uint32_t)mapping->inode)
                           : (struct inode_key){mapping->device, mapping->inode};
            VECTOR_PUSH(&found, (struct outside_mapping){key, pid});
        }
    }
    found.count = is_recorded ? count_before : found.count;
    proc_maps_free(&maps);
}

static void refresh(void) {
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    if (start < expiry) {
        return;
    }
    struct thread_list pids = proc_status_list_processes();
    found.count = 0;
    VECTOR_EACH(pid, &pids) {
        int directory = proc_status_open_directory(*pid);
        if (directory >= 0) {
            search_process(directory, (unsigned long)*pid);
            sys(SYS_close, directory);
        }
    }
    free(pids.items);
    expiry = start + SEARCH_LIFETIME * (sys_clock(CLOCK_MONOTONIC) - start);
}

void outsiders_check(uint32_t pid, struct inode_key key) {
    refresh();
    VECTOR_EACH(mapping, &found) {
        if (inode_keys_equal(mapping->key, key)) {
            warnings_add(pid, WARNING_OUTSIDER, mapping->pid);
            return;
        }
    }
}
