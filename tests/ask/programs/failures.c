/* Fails in the way that its argument names. */
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;

static void raise_again(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void abort_instead(int number) {
    (void)number;
    abort();
}

static void exit_instead(int number) {
    _exit(number);
}

__attribute__((noinline)) static int crash(void) {
    return *nowhere; /* crashes */
}

static int complain(const char *path) {
    if (fopen(path, "r") == NULL) {       /* opens */
        fprintf(stderr, "no %s\n", path); /* complains */
        exit(3);                          /* exits */
    }
    return 0;
}

int main(int count, char **words) {
    const char *how = words[1];
    if (strcmp(how, "raise") == 0) {
        signal(SIGSEGV, raise_again);
    } else if (strcmp(how, "raise_at_once") == 0) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_NODEFER}, NULL);
    } else if (strcmp(how, "abort") == 0) {
        signal(SIGSEGV, abort_instead);
    } else if (strcmp(how, "exit") == 0) {
        signal(SIGSEGV, exit_instead);
    } else if (strcmp(how, "assert") == 0) {
        const char *text = words[count - 1];
        assert(text == NULL && "<b>bold</b>"); /* asserts <script>document.title = "run"</script> */
    } else if (strcmp(how, "complain") == 0) {
        return complain(words[count - 1]);
    } else if (strcmp(how, "pass") == 0) {
        return 0;
    }
    return crash();
}
