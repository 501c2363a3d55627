#include "host/record/supervisor/inherited_files.h"

#include "host/process/proc_status.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void note_link(struct trace_writer *writer, int directory, const char *name,
                      struct descriptor_record record) {
    char path[PATH_MAX];
    const ssize_t length = readlinkat(directory, name, path, sizeof path);
    if (length > 0 && length < PATH_MAX) {
        path[length] = '\0';
        trace_writer_note(writer, RECORD_DESCRIPTOR, &record, sizeof record, path, (size_t)length + 1);
    }
}

static bool closes_on_exec(int process, int descriptor) {
    char text[128];
    snprintf(text, sizeof text, "fdinfo/%d", descriptor);
    const int file = openat(process, text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const ssize_t length = read(file, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    close(file);
    return (strtoul(proc_status_field(text, "flags"), NULL, 8) & O_CLOEXEC) != 0;
}

void inherited_files_note(struct trace_writer *writer, pid_t pid) {
    const int process = proc_status_open_directory(pid);
    if (process < 0) {
        return;
    }
    note_link(writer, process, "cwd", (struct descriptor_record){.descriptor = AT_FDCWD});
    const int listed = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *list = listed < 0 ? NULL : fdopendir(listed);
    const struct dirent *entry;
    for (size_t count = 1;
         list != NULL && count < MAX_INHERITED_DESCRIPTORS && (entry = readdir(list)) != NULL; count++) {
        if (entry->d_name[0] != '.') {
            const int descriptor = (int)strtol(entry->d_name, NULL, 10);
            note_link(writer, listed, entry->d_name,
                      (struct descriptor_record){.descriptor = descriptor,
                                                 .closes_on_exec = closes_on_exec(process, descriptor)});
        }
    }
    if (list != NULL) {
        closedir(list);
    }
    close(process);
}
