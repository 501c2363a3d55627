# shellcheck shell=bash
# runs: 1
# CPython's own test suite. Each module runs natively and recorded, each of its tests must end the same way in
# both, and the recording must replay. CPYTHON_MODULES names other modules, or is `all`.

system_modules='os posix signal threading thread threadsignals subprocess socket select selectors poll epoll mmap fcntl
    ioctl resource time pty openpty io fileio file_eintr eintr fork1 wait3 wait4 multiprocessing_fork asyncio ctypes
    faulthandler shutil tempfile socketserver queue'
other_modules='json re math decimal struct zlib hashlib sqlite3 gc sys pathlib random uuid'

# The first two would reach beyond this machine, even from a network namespace.
left_out=('*VSOCK*' test_host_resolution_bad_address)

suite=$(python3 -c 'import test; print(test.__path__[0])')
[[ -e $suite/test_os.py ]] || skip "CPython's test suite is not installed"
modules=${CPYTHON_MODULES:-$system_modules $other_modules}
[[ $modules != all ]] || modules=$(python3 -m test --list-tests | sed -E 's/^(test\.)?test_//')

cat >offline.py <<'END'
"""Brings the loopback device up, and runs a command without the capabilities that that took."""
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execvp("setpriv", ["setpriv", "--inh-caps=-all", "--ambient-caps=-all", *sys.argv[1:]])
END
offline=(unshare --map-current-user --keep-caps --net python3 "$PWD/offline.py")
"${offline[@]}" true || skip "there are no network namespaces to keep the tests offline"

cat >outcomes.py <<'END'
"""Lists how each test in a JUnit report ended."""
import sys, xml.etree.ElementTree as tree
for case in tree.parse(sys.argv[1]).iter("testcase"):
    ends = {part.tag for part in case} & {"skipped", "failure", "error"}
    print(case.get("name"), min(ends, default="passed"))
END

# run_suite NAME MODULE [RECORDER...]
run_suite() {
    run "$1" timeout -k 10 900 env --default-signal "${offline[@]}" "${@:3}" \
        python3 -m test --junit-xml "$WORK/$1.xml" "${left_out[@]/#/--ignore=}" "test_$2" </dev/null
    [[ -e $WORK/$1.xml ]] || echo '<none/>' >"$WORK/$1.xml"
    python3 "$WORK/../cwd/outcomes.py" "$WORK/$1.xml" | sort >"$WORK/$1.tests"
}

try_module() {
    local WORK=$WORK/$1
    mkdir "$WORK"
    cd "$WORK" || exit
    run_suite native "$1"
    run_suite record "$1" "$REPRISE" record -o trace
    diff native.tests record.tests >&2 || fail "test_$1 has other results when it is recorded"
    expect_outcome record "$(<native.outcome)"
    expect_replay trace
    rm -r trace
    touch passed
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
cut -d' ' -f2- "$WORK"/*/record.tests | awk '{ count[$NF]++ } END { for (end in count) print count[end], end }'
[[ -z ${failed-} ]] || fail "these modules differ or do not replay:$failed"
check grep -q ' passed$' "$WORK"/*/record.tests
