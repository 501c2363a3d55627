#include "host/why/causes.h"

void causes_explain_failure(struct visit *visit, struct explanation *explanation) {
    (void)visit;
    explanation->cause = CAUSE_UNKNOWN;
}

void causes_explain_value(struct visit *visit, const char *expression, struct explanation *explanation) {
    (void)visit;
    (void)expression;
    explanation->cause = CAUSE_UNKNOWN;
}
