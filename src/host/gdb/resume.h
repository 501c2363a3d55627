/* The packets that move the program.
 *
 * When gdb resumes only one thread, as it does to step over a breakpoint, it cannot cope with a stop in
 * another. That thread therefore moves alone, and the session defers such a stop until gdb resumes them all.
 */
#pragma once

#include "host/gdb/server_state.h"

packet_handler handle_resume_threads, handle_continue, handle_continue_with_signal, handle_step,
    handle_step_with_signal, handle_reverse_continue, handle_reverse_step;
