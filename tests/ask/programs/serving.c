/* Echoes each line of its input, until that ends. */
#include <stdio.h>
#include <sys/prctl.h>

static int served;

static int serve(const char *line) {
    fputs(line, stdout);
    fflush(stdout);
    return ++served; /* count */
}

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (char line[64]; fgets(line, sizeof line, stdin) != NULL;) {
        serve(line);
    }
    return 0;
}
