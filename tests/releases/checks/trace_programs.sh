# shellcheck shell=bash
# Between them, a release's own test programs put every kind of effect into a trace.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

replay_programs 'cpu memory process syscall time world'
