# shellcheck shell=bash
# The page of `reprise why --html`, in a real browser. `make test` skips this where there is none.
# runs: 1

check command -v chromium
mkdir -p build/tests
ln -s "$REPRISE" build/reprise
check env REPRISE_BUILD="$PWD/build" PYTHONPATH="$(dirname "${BASH_SOURCE[0]}")/../ask" \
    /usr/bin/python3 -B -m unittest test_why_page
