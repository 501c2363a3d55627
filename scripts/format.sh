#!/bin/bash
# Usage: format.sh [--check]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/sources.sh

action=(-i)
if [[ ${1-} == --check ]]; then
    action=(--dry-run --Werror)
fi
sources '*.c' '*.h' | xargs -0 -r "$(llvm_tool clang-format)" "${action[@]}"
