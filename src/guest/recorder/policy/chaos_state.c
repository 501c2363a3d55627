#include "guest/recorder/policy/chaos_state.h"

THREAD_PART_STORAGE(chaos_of);
