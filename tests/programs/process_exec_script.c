// A script whose interpreter is itself a script.
#include "support/process.h"

static void write_script(const char *name, const char *text) {
    int fd = create_file(name, 0);
    CHECK(dprintf(fd, "%s", text) > 0 && close(fd) == 0);
}

static void run_script(void) {
    CHECK(execl("./outer", "ignored", "last", NULL) == 0);
}

int main(void) {
    write_script("inner", "#!/bin/sh\necho $$ $0 $*\ntest \"$*\" = 'option ./outer last' && exit 6\n");
    write_script("outer", "#!./inner option\n");
    expect_exit(start_child(run_script), 6);
}
