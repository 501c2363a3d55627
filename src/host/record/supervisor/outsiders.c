#include "host/record/supervisor/outsiders.h"

#include <dirent.h>
#include <fcntl.h>

#include "host/process/proc_maps.h"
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
            VECTOR_PUSH(&found, (struct outside_mapping){
                                    {is_segment ? DEVICE_SYSTEM_V : mapping->device, mapping->inode}, pid});
        }
    }
    found.count = is_recorded ? count_before : found.count;
    proc_maps_free(&maps);
}

static void refresh(void) {
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    DIR *processes = start < expiry ? NULL : opendir("/proc");
    if (processes == NULL) {
        return;
    }
    found.count = 0;
    for (const struct dirent *entry; (entry = readdir(processes)) != NULL;) {
        unsigned long pid = strtoul(entry->d_name, NULL, 10);
        int directory =
            pid == 0 ? -1 : openat(dirfd(processes), entry->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (directory >= 0) {
            search_process(directory, pid);
            sys(SYS_close, directory);
        }
    }
    closedir(processes);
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
