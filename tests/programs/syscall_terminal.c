// A pseudo-terminal and its ioctls.
#include "support/check.h"

#include <pty.h>
#include <sys/ioctl.h>
#include <termios.h>

int main(void) {
    int master;
    int slave;
    skip_unless(openpty(&master, &slave, NULL, NULL, &(struct winsize){.ws_row = 31, .ws_col = 97}) == 0,
                "pseudo-terminals");
    struct winsize size = {0};
    CHECK(isatty(slave) && ioctl(slave, TIOCGWINSZ, &size) == 0 && size.ws_col == 97);
    struct termios modes = {0};
    CHECK(tcgetattr(slave, &modes) == 0 && (modes.c_lflag & ICANON) != 0);
    cfmakeraw(&modes);
    CHECK(tcsetattr(slave, TCSADRAIN, &modes) == 0);
    char key = 0;
    CHECK(write(master, "k", 1) == 1 && read(slave, &key, 1) == 1 && key == 'k');
    SAY("%s: %d by %d, %c", ptsname(master), size.ws_row, size.ws_col, key);
    SAY_BYTES(modes);
    CHECK_FAILS(ioctl(make_pipe().read, TIOCGWINSZ, &size), ENOTTY);
}
