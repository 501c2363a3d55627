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

run_on() {
    case $1 in
    container)
        (cd "$build" && "$build/tests/tools/bin/deny" container "${select[@]}" -j2)
        ;;
    glibc)
        # shellcheck disable=SC2016 # The inner shell expands it.
        "$here/root.sh" "$build" trixie bash -c \
            'scripts/install-packages.sh build && make BUILD=/build everything >/dev/null && cd /build && "$@" -j2' \
            bash "${select[@]}"
        ;;
    qemu)
        # Emulation is too slow for the programs that exist to be large. And it is no measure for the translator, as
        # QEMU 7.2 misplaces some operands that are relative to rip. The store goes with the machine.
        (cd "$build" && "$here/qemu.sh" "$build" "${select[@]}" -FC shared_store \
            -E '^hard_|thread_thousand|exec_huge|test_translator')
        ;;
    esac
}

results=()
status=0
for machine in container glibc qemu; do
    [[ $machine =~ ${2:-.} ]] || continue
    echo "== $machine"
    if run_on "$machine"; then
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
