#include "host/why/page.h"

#include "host/ask/engine/rows.h"
#include "host/base/report.h"
#include "host/symbols/sources.h"
#include "host/why/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LINES_AROUND 2
#define MOST_FRAMES 64

static const char template[] = {
#include <page.html.inc>
    0};

struct lane {
    uint32_t pid;
    uint32_t tid;
};

struct page {
    FILE *file;
    VECTOR(struct lane) lanes;
    bool has_processes; /* more than one */
};

/* Controls and bytes that are not UTF-8 become U+FFFD. */
static void put_bytes(const struct page *page, const char *text, size_t size) {
    for (size_t length; size > 0; text += length, size -= length) {
        length = text_character_bytes(text, size);
        if (length == 0 || (text_is_control(text) && *text != '\n' && *text != '\t')) {
            fputs("&#xfffd;", page->file);
            length = max_u64(length, 1);
        } else if (strchr("<>&\"'", *text) != NULL) {
            fprintf(page->file, "&#%d;", *text);
        } else {
            fwrite(text, 1, length, page->file);
        }
    }
}

/* Only `text` is escaped. */
static void put(const struct page *page, const char *before, const char *text, const char *after) {
    fputs(before, page->file);
    put_bytes(page, text, strlen(text));
    fputs(after, page->file);
}

static void put_headline(const struct page *page, const struct explanation *explanation) {
    struct byte_buffer text = {0};
    explanation_add_headline(explanation, &text);
    put_bytes(page, (char *)text.items, text.count);
    free(text.items);
}

static void put_frame(const struct page *page, const struct frame *frame) {
    struct byte_buffer text = {0};
    rows_add_frame_text(&text, frame);
    put_bytes(page, (char *)text.items, text.count);
    free(text.items);
}

static void put_source(const struct page *page, const struct frame *frame) {
    struct place place = *frame->place;
    bool is_open = false;
    for (place.line -= (uint32_t)min_u64(place.line, LINES_AROUND);
         place.line <= frame->place->line + LINES_AROUND; place.line++) {
        char *line = sources_line(frame->code.module, &place);
        const char *tag = place.line == frame->place->line ? "mark" : "span";
        if (line != NULL) {
            fprintf(page->file, "%s<%s><span class=\"number\">%u</span>",
                    is_open ? "" : "<pre class=\"source\">", tag, place.line);
            put(page, "", line, "");
            fprintf(page->file, "</%s>", tag);
            is_open = true;
        }
        free(line);
    }
    fputs(is_open ? "</pre>\n" : "", page->file);
}

static void put_details(const struct page *page, const struct step *step) {
    fputs("<dl class=\"values\">", page->file);
    VECTOR_EACH(value, &step->values) {
        put(page, "<dt>", value->name, "</dt>");
        put(page, "<dd>", value->value, "</dd>");
    }
    fputs("</dl>\n<details><summary>Stack</summary><ol class=\"stack\" start=\"0\">", page->file);
    for (size_t index = 0; index < min_u64(step->stack.count, MOST_FRAMES); index++) {
        fputs("<li>", page->file);
        put_frame(page, &step->stack.items[index]);
        fputs("</li>", page->file);
    }
    fputs(step->stack.count > MOST_FRAMES ? "<li>...</li></ol></details>\n" : "</ol></details>\n",
          page->file);
}

/* `number` is 0 for the failure. */
static void put_step(const struct page *page, const struct step *step, size_t number) {
    const struct frame *frame = stack_own_frame(&step->stack);
    char moment[MOMENT_NAME_BYTES];
    moment_name_format(step->moment, moment);
    fprintf(page->file, "<li class=\"step%s\"><div class=\"lanes\" aria-hidden=\"true\">",
            number == 0       ? " failure"
            : step->is_guilty ? " guilty"
                              : "");
    VECTOR_EACH(lane, &page->lanes) {
        if (lane->pid != step->moment.pid || lane->tid != step->tid) {
            fputs("<span></span>", page->file);
        } else if (number == 0) {
            fputs("<span class=\"here\" data-number=\"!\"></span>", page->file);
        } else {
            fprintf(page->file, "<span class=\"here\" data-number=\"%zu\"></span>", number);
        }
    }
    put(page, "</div>\n<article><h2>", step->what, "</h2>\n");
    fprintf(page->file, "<p class=\"where\">thread %u &middot; ", step->tid);
    if (frame != NULL) {
        put_frame(page, frame);
        fputs(" &middot; ", page->file);
    }
    put(page, "<code class=\"command\">reprise replay --at ", moment, "</code></p>\n");
    if (frame != NULL && frame_is_own(frame) && frame->place->line < UINT32_MAX - LINES_AROUND) {
        put_source(page, frame);
    }
    put_details(page, step);
    fputs("</article></li>\n", page->file);
}

static void add_lane(struct page *page, const struct step *step) {
    VECTOR_EACH(lane, &page->lanes) {
        if (lane->pid == step->moment.pid && lane->tid == step->tid) {
            return;
        }
        page->has_processes |= lane->pid != step->moment.pid;
    }
    VECTOR_PUSH(&page->lanes, (struct lane){step->moment.pid, step->tid});
}

static void put_timeline(struct page *page, const struct explanation *explanation) {
    VECTOR_EACH(step, &explanation->steps) {
        add_lane(page, step);
    }
    add_lane(page, &explanation->failure);
    fputs("<ol class=\"timeline\">\n<li><div class=\"lanes names\">", page->file);
    VECTOR_EACH(lane, &page->lanes) {
        fprintf(page->file, "<span>%s<br>%u</span>",
                page->has_processes && lane->pid == lane->tid ? "process" : "thread", lane->tid);
    }
    fputs("</div></li>\n", page->file);
    VECTOR_EACH(step, &explanation->steps) {
        put_step(page, step, (size_t)(step - explanation->steps.items) + 1);
    }
    put_step(page, &explanation->failure, 0);
    fputs("</ol>", page->file);
}

static void put_body(struct page *page, const struct explanation *explanation) {
    fputs("<h1>", page->file);
    put_headline(page, explanation);
    fputs("</h1>\n", page->file);
    if (explanation->failure.what == NULL) {
        return;
    }
    if (explanation->message != NULL) {
        put(page, "<pre class=\"message\">", explanation->message, "</pre>\n");
    }
    put(page, "<p class=\"cause\"><b>", cause_name(explanation->cause), "</b>: ");
    put(page, "", explanation_summary(explanation), "</p>\n");
    put_timeline(page, explanation);
}

/* Writes the template up to a mark, and returns what follows that. */
static const char *put_until(const struct page *page, const char *rest, const char *mark) {
    const char *found = strstr(rest, mark);
    fwrite(rest, 1, (size_t)(found - rest), page->file);
    return found + strlen(mark);
}

bool page_write(const struct explanation *explanation, const char *path) {
    struct page page = {.file = fopen(path, "we")};
    bool is_written = page.file != NULL;
    if (is_written) {
        const char *rest = put_until(&page, template, "@TITLE@");
        put_headline(&page, explanation);
        rest = put_until(&page, rest, "@BODY@");
        put_body(&page, explanation);
        fputs(rest, page.file);
        is_written = !ferror(page.file);
        is_written &= fclose(page.file) == 0;
    }
    free(page.lanes.items);
    return is_written || failure("cannot write %s: %s; give --html another file", path, strerror(errno));
}
