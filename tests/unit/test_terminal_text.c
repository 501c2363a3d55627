/* What reaches a terminal: text of unknown origin, and the progress line. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/base/json.h"
#include "host/base/progress.h"
#include "host/base/report.h"
#include "unit/unit.h"

/* Jansson has a validator of its own. */
static void characters_are_valid_where_jansson_says_so(void **state) {
    (void)state;
    static const uint8_t edges[] = {'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                    0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char text[6] = {0};
        for (uint64_t index = random_below(&seed, sizeof text); index-- > 0;) {
            text[index] = (char)edges[random_below(&seed, sizeof edges)];
        }
        json_t *checked = json_string(text);
        json_t *mended = json_text(text);
        json_t *rechecked = json_string(json_string_value(mended));
        assert_non_null(rechecked);
        assert_int_equal(checked != NULL, strcmp(json_string_value(mended), text) == 0);
        json_decref(checked);
        json_decref(mended);
        json_decref(rechecked);
    }
}

static void progress_is_drawn_late_and_gives_way_to_messages(void **state) {
    (void)state;
    int screen = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    assert_true(screen >= 0 && unlockpt(screen) == 0);
    int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
    int original = dup(STDERR_FILENO);
    dup2(terminal, STDERR_FILENO);
    unsetenv("TERM");

    char shown[4096] = {0};
    size_t size = 0;
    progress_show("too soon");
    while (read(screen, shown, 1) != 1) {
        progress_show_share("Work\033", 1, 4);
        usleep(1000);
    }
    report("news");
    progress_finish();
    dup2(original, STDERR_FILENO);
    fcntl(screen, F_SETFL, 0);
    while (++size < sizeof shown - 1 && read(screen, shown + size, 1) == 1 && shown[size] != '\n') {
    }
    assert_null(strstr(shown, "too soon"));
    assert_non_null(strstr(shown, "\r\033[KWork?: 25%\r\r\033[Kreprise: news\r\n"));
    close(original);
    close(terminal);
    close(screen);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(characters_are_valid_where_jansson_says_so),
                                       cmocka_unit_test(progress_is_drawn_late_and_gives_way_to_messages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
