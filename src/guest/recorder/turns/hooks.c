#include "guest/recorder/turns/hooks.h"

const struct turn_hooks *turn_hooks;
