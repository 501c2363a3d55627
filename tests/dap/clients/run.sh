#!/bin/bash
# Usage: run.sh BUILD
#
# Drives the debug adapter with two clients that others wrote, and checks every message of the quick tests
# against the protocol's schema. It needs npm, to fetch VS Code's client, and micromamba, to fetch the
# schema with conda-forge's build of Microsoft's debugpy.
set -euo pipefail
build=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
top=$(realpath "$here/../../..")
fetched=$build/editors
work=$(mktemp -d "$build/editors-XXXXXX")
trap 'rm -rf "$work"' EXIT

[[ -d $fetched/node_modules ]] ||
    npm install --silent --ignore-scripts --prefix "$fetched" @vscode/debugadapter-testsupport@1.68.0
[[ -d $fetched/debugpy ]] ||
    micromamba create --quiet --yes --no-deps --prefix "$fetched/debugpy" --channel conda-forge debugpy

export _RR_TRACE_DIR=$work/traces PATH=$build:$PATH LEDGER_SOURCE=$top/tests/dap/programs/ledger.c
gcc -g "$LEDGER_SOURCE" -o "$work/ledger"
reprise record "$work/ledger" &>/dev/null || true

unzip -q "$build/reprise.vsix" -d "$work/vsix"
NODE_PATH=$fetched/node_modules timeout 120 node "$here/vscode.js" "$work/vsix/extension"
HOME=$work timeout 120 emacs --batch -l "$top/editors/emacs/reprise.el" -l "$here/dap-mode-test.el"

REPRISE_BUILD=$build PYTHONPATH=$top/tests/ask DAP_MESSAGES=$work/messages \
    /usr/bin/python3 -B -m unittest discover -s "$top/tests/dap"
/usr/bin/python3 "$here/check_schema.py" "$(find "$fetched/debugpy" -name debugProtocol.json -print -quit)" \
    "$work/messages"
