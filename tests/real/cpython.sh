# shellcheck shell=bash
# runs: 1
# CPython's own test suite. Each module runs natively and recorded, each of its tests must end the same way in
# both, and the recording must replay. CPYTHON_MODULES names other modules, or is `all`.

system_modules='os posix signal threading thread threadsignals subprocess socket select selectors poll epoll mmap fcntl
    resource time pty openpty io fileio file_eintr eintr fork1 wait3 wait4 multiprocessing_fork asyncio ctypes
    faulthandler shutil tempfile queue'
other_modules='json re math decimal struct zlib hashlib gc sys pathlib random uuid'

# The first two would reach beyond this machine, even from a network namespace.
left_out=('*VSOCK*' test_host_resolution_bad_address)

suite=$(python3 -c 'import test; print(test.__path__[0])')
[[ -e $suite/test_os.py ]] || skip "CPython's test suite is not installed"
modules=${CPYTHON_MODULES:-$system_modules $other_modules}
[[ $modules != all ]] || modules=$(python3 -m test --list-tests | sed -E 's/^(test\.)?test_//; s/\..*//' | uniq)

cat >offline.py <<'END'
"""Brings the loopback device up, and runs a command without the capabilities that that took."""
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execvp("setpriv", ["setpriv", "--inh-caps=-all", "--ambient-caps=-all", *sys.argv[1:]])
END
offline=(unshare --map-current-user --keep-caps --net python3 "$PWD/offline.py")
"${offline[@]}" true || skip "there are no network namespaces to keep the tests offline"

# The suite's own JUnit report captures stdout and stderr, which some of the tests do not survive.
cat >suite.py <<'END'
"""Runs the suite, and then lists how each test ended in the file that the first argument names."""
import os, runpy, sys
from test.support.testresult import RegressionTestResult

def note_calls(method, outcome):
    original = getattr(RegressionTestResult, method)
    def wrapper(self, test, *rest):
        if method != "addSubTest" or rest[1] is not None:
            lines.append(f"{test.id()!a} {outcome}\n")
        original(self, test, *rest)
    setattr(RegressionTestResult, method, wrapper)

if __name__ == "__main__":
    lines, path, pid = [], sys.argv.pop(1), os.getpid()
    for method, outcome in dict(addSuccess="passed", addExpectedFailure="passed", addSkip="skipped", addError="failed",
                                addFailure="failed", addSubTest="failed", addUnexpectedSuccess="failed").items():
        note_calls(method, outcome)
    try:
        runpy.run_module("test", run_name="__main__", alter_sys=True)
    finally:
        if os.getpid() == pid:
            with open(path, "w") as file:
                file.writelines(sorted(set(lines)))
END
runner=$PWD/suite.py

# run_suite NAME MODULE [RECORDER...]
run_suite() {
    run "$1" timeout -k 10 900 env --default-signal "${offline[@]}" "${@:3}" \
        python3 "$runner" "$WORK/$1.tests" "${left_out[@]/#/--ignore=}" "test_$2" </dev/null
}

tally() {
    awk '{ count[$NF]++ } END { printf "%d passed, %d skipped, %d failed", count["passed"], count["skipped"], count["failed"] }' "$@"
}

try_module() {
    local WORK=$WORK/$1
    mkdir "$WORK"
    cd "$WORK" || exit
    run_suite native "$1"
    [[ -s native.tests || -n ${CPYTHON_MODULES-} ]] || fail "test_$1 ran no test"
    ! grep -a 'uncaught exception' native.out >&2 || fail "test_$1 breaks off, even unrecorded"
    run_suite record "$1" "$REPRISE" record -o trace
    diff native.tests record.tests >&2 || fail "test_$1 has other results when it is recorded"
    expect_outcome record "$(<native.outcome)"
    expect_replay trace
    rm -r trace
    touch passed
    echo "test_$1: $(tally record.tests)"
}

# Most of the time goes in sleeps, so a few modules run at once.
for module in $modules; do
    (($(jobs -pr | wc -l) < 3)) || wait -n || true
    try_module "$module" &
done
wait

for module in $modules; do
    [[ -e $WORK/$module/passed ]] || failed+=" $module"
done
echo "In all: $(tally "$WORK"/*/record.tests)"
[[ -z ${failed-} ]] || fail "these modules differ or do not replay:$failed"
check grep -q ' passed$' "$WORK"/*/record.tests
