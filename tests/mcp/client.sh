# shellcheck shell=bash
# The client of the Model Context Protocol's own SDK records a crash, and asks about it.

command -v npm >/dev/null || skip "npm is not installed."
check npm install --silent --no-audit --no-fund --prefix . @modelcontextprotocol/sdk@1
cp "$(dirname "${BASH_SOURCE[0]}")/client.mjs" .
check gcc -g -pthread "$(dirname "${BASH_SOURCE[0]}")/../ask/programs/changing.c" -o changing
check node client.mjs "$REPRISE" ./changing
