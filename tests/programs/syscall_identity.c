// Calls that describe the process and the machine.
#include "support/check.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/utsname.h>

static struct {
    struct utsname system;
    struct sysinfo load;
    struct rusage usage;
    struct tms times;
    struct rlimit limit;
    cpu_set_t cores;
    struct sched_param priority;
    uid_t users[3];
    gid_t groups[1024];
    char name[16];
    int death_signal;
} facts;

int main(void) {
    CHECK(uname(&facts.system) == 0 && strcmp(facts.system.sysname, "Linux") == 0);
    CHECK(sysinfo(&facts.load) == 0 && facts.load.totalram > 0);
    CHECK(getrusage(RUSAGE_SELF, &facts.usage) == 0 && times(&facts.times) != -1);
    CHECK(prlimit(0, RLIMIT_STACK, NULL, &facts.limit) == 0 && facts.limit.rlim_cur > 0);
    CHECK(sched_getaffinity(0, sizeof facts.cores, &facts.cores) == 0 && CPU_COUNT(&facts.cores) > 0);
    CHECK(sched_getparam(0, &facts.priority) == 0);
    CHECK(getresuid(&facts.users[0], &facts.users[1], &facts.users[2]) == 0 && facts.users[0] == getuid());
    CHECK(getgroups(COUNT(facts.groups), facts.groups) >= 0);
    CHECK(prctl(PR_GET_NAME, facts.name) == 0 && strcmp(facts.name, "syscall_identit") == 0);
    CHECK(prctl(PR_SET_PDEATHSIG, SIGUSR1) == 0);
    CHECK(prctl(PR_GET_PDEATHSIG, &facts.death_signal) == 0 && facts.death_signal == SIGUSR1);
    CHECK(gettid() == getpid());
    SAY("%d, child of %d, in group %d", getpid(), getppid(), getpgrp());
    SAY_BYTES(facts);
}
