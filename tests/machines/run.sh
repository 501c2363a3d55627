#!/bin/bash
# Usage: run.sh BUILD [PATTERN]
#
# Runs the core tests on each of these machines whose name matches:
#
#   container   this one, under a seccomp filter like Docker's default
#   glibc       a root of Debian 13, which has glibc 2.41; the tests are built there
#   qemu        an emulated Intel processor, with Debian 12's Linux 6.1
set -uo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")

# Each program natively and recorded, and the translator against the processor.
core='^(test_(translator|xstate|cpuid|flags)|.*[.](native|plain))$'
select=(ctest --output-on-failure --no-tests=error -R "$core" -L 'program|unit')

on_container() {
    (cd "$build" && "$build/tests/tools/bin/deny" container "${select[@]}" -j2)
}

on_glibc() {
    # shellcheck disable=SC2016 # The inner shell expands it.
    "$here/root.sh" "$build" trixie bash -c \
        'scripts/install-packages.sh build && make BUILD=/build everything >/dev/null && cd /build && "$@" -j2' \
        bash "${select[@]}"
}

# Emulation is too slow for the programs that exist to be large.
on_qemu() {
    (cd "$build" && "$here/qemu.sh" "$build" "${select[@]}" -E '^hard_|thread_thousand|exec_huge')
}

results=()
status=0
for machine in container glibc qemu; do
    [[ $machine =~ ${2:-.} ]] || continue
    echo "== $machine"
    if "on_$machine"; then
        results+=("$machine: passed")
    else
        results+=("$machine: FAILED")
        status=1
    fi
done
if ((${#results[@]} == 0)); then
    echo "No machine matches '$2'." >&2
    exit 2
fi
printf '%s\n' "${results[@]}"
exit "$status"
