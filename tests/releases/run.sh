#!/bin/bash
# Usage: run.sh BUILD NAME SCRIPT COMMIT
#
# Runs one of checks/ as a scenario, with that release beside today's executable. See support.sh.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
"$here/build.sh" "$1" "$4"
RELEASE=$(realpath "$1")/releases/$4 exec "$here/../run-scenario.sh" "$1" "$2" "$3"
