#!/bin/bash
# Usage: check-includes.sh [SRC]
#
# Keeps code from depending on what runs in another address space, or on a layer above it.
set -euo pipefail
cd "${1:-$(dirname "$0")/../src}"

status=0

# forbid DIRECTORY PATTERN REASON: nothing in DIRECTORY may include a path that starts with PATTERN.
forbid() {
    local line
    while IFS= read -r line; do
        echo "src/$line: $3" >&2
        status=1
    done < <(grep -rnP --include='*.[chS]' --include='*.inc' "^\s*#\s*include\s*$2" "$1")
}

for side in core guest host; do
    forbid "$side" '"(?!(core|guest|host)/)' "write the path from src/"
    forbid "$side" '["<][^">]*\.\./' "write the path without .."
done
forbid core '["<](guest|host)/' "core includes only core"
forbid guest '["<]host/' "guest includes only core and guest"
forbid host '["<]guest/' "host includes only core and host"
forbid host/record '["<]host/replay/' "record and replay meet only in the trace format"
forbid host/replay '["<]host/record/' "record and replay meet only in the trace format"
forbid host/translate '["<](core/format|host/trace|host/replay)/' "the translator knows nothing of traces"

exit "$status"
