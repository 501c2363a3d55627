#include "host/record/supervisor/outputs.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/sysmacros.h>

#include "host/base/io.h"

#define FIELDS_BEFORE_TERMINAL 4 /* after the name */

static uint64_t controlling_terminal(int process) {
    struct byte_buffer text = {0};
    const char *field =
        io_read_file(process, "stat", PAGE_BYTES, &text) ? strrchr((char *)text.items, ')') : NULL;
    for (int spaces = 0; field != NULL && spaces <= FIELDS_BEFORE_TERMINAL; spaces++) {
        field = strchr(field + 1, ' ');
    }
    uint64_t device = field == NULL ? 0 : (uint32_t)strtol(field, NULL, 10);
    free(text.items);
    return device;
}

void outputs_describe(struct tables *tables, int process) {
    struct terminals *terminals = &tables->terminals;
    *terminals = (struct terminals){.devices[OUTPUT_TERMINAL - 1] = controlling_terminal(process)};
    struct stat status;
    if (terminals->devices[OUTPUT_TERMINAL - 1] != 0 && fstatat(process, "root/dev/pts", &status, 0) == 0) {
        terminals->file_system = status.st_dev;
    }
    for (unsigned stream = 1; stream <= 2; stream++) {
        status = (struct stat){0};
        fstatat(process, stream == 1 ? "fd/1" : "fd/2", &status, 0);
        tables->outputs[stream - 1] = inode_key_of(&status);
        if (S_ISCHR(status.st_mode)) {
            bool is_own_terminal = status.st_rdev == makedev(TTYAUX_MAJOR, 0);
            terminals->devices[stream - 1] =
                is_own_terminal ? terminals->devices[OUTPUT_TERMINAL - 1] : status.st_rdev;
            terminals->file_system =
                major(status.st_rdev) == UNIX98_PTY_SLAVE_MAJOR ? status.st_dev : terminals->file_system;
        }
    }
}
