/* `ask print`: one value, at one moment. */
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/engine/visit.h"

#include <stdlib.h>

static void answer(struct inquiry *inquiry) {
    struct visit visit;
    const struct frame *frame;
    struct binding *binding =
        visit_open(&visit, inquiry) ? visit_bind(&visit, inquiry->question->subject, &frame) : NULL;
    if (binding != NULL) {
        struct byte_buffer value = {0};
        binding_print(binding, session_program(visit.session), frame, &value);
        VECTOR_PUSH(&value, 0);
        if (inquiry_is_json(inquiry)) {
            inquiry_print_object(inquiry,
                                 json_pack("{so so so sI}", "value", json_text((char *)value.items), "type",
                                           json_text(binding_type_name(binding)), "moment",
                                           rows_json_moment(moment_name_of(session_moment(visit.session))),
                                           "frame", (json_int_t)(frame - visit.frames.items)));
        } else {
            fprintf(inquiry->out, "%s\n", value.items);
        }
        free(value.items);
        binding_free(binding);
    }
    visit_close(&visit);
}

const struct verb print_verb = {"print", "EXPRESSION", TAKES_PROCESS | TAKES_AT | TAKES_FRAME | TAKES_JSON,
                                answer};
