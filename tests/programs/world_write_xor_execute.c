// A process that may not have writable code is still recorded, with its cpuid and xsave, also after an exec.
#include "support/process.h"

#include <cpuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 1) {
        skip_unless(prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) == 0, "PR_SET_MDWE");
    }
    CHECK_FAILS(mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), EACCES);
    for (int round = 0; round < 10; round++) {
        unsigned leaf[4] = {0};
        __cpuid(1, leaf[0], leaf[1], leaf[2], leaf[3]);
        SAY_BYTES(leaf);
    }
    if (argc == 1) {
        exec_self("confined");
    }
}
