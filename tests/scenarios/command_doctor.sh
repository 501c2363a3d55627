# shellcheck shell=bash
# doctor passes this machine, leaves nothing behind, and names what has been taken away, with a remedy.

use_private_trace_directory
run doctor "$REPRISE" doctor
expect_outcome doctor exit=0
expect_line doctor '^ok +round trip'
expect_line doctor '^ok +gdb +[0-9]'
check [ ! -e "$_RR_TRACE_DIR" ]
check [ -z "$(find "$WORK" -name '.reprise-doctor-*')" ]

# diagnoses CHECK VERDICT REMEDY COMMAND...: the command runs doctor, which finds no gdb to wait for.
diagnoses() {
    run doctor "${@:4}" env PATH=/nowhere "$REPRISE" doctor --json
    expect_outcome doctor "$([[ $2 == failed ]] && echo exit=69 || echo exit=0)"
    expect_json doctor "${@:1:3}" <<'END'
name, verdict, remedy = arguments
found = next(check for check in data["checks"] if check["name"] == name)
assert found["verdict"] == verdict and remedy in found["remedy"], found
assert data["ready"] == (verdict != "failed"), data
first = next((check for check in data["checks"] if check["verdict"] == "failed"), found)
assert first is found, first
END
}

# Usage: refuse.py errno|kill SYSCALL FIRST-ARGUMENT|any COMMAND...
cat >refuse.py <<'END'
import ctypes, os, struct, sys
how, number, first, *command = sys.argv[1:]
LOAD, SKIP_UNLESS, RETURN, ALLOW = 0x20, 0x15, 0x06, 0x7fff0000
steps = [(LOAD, 0, 0, 0), (SKIP_UNLESS, 0, 3, int(number)),
         (LOAD, 0, 0, 16), (SKIP_UNLESS, 0, 0, 0) if first == "any" else (SKIP_UNLESS, 0, 1, int(first)),
         (RETURN, 0, 0, 0x80000000 if how == "kill" else 0x50001), (RETURN, 0, 0, ALLOW)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execvp(command[0], command)
END
refuse=(python3 -IS refuse.py)
ioctl=16 shmget=29 personality=135 prctl=157 process_vm_readv=310 seccomp=317 pidfd_open=434 set_tsc=26

diagnoses gdb warning 'install'
diagnoses 'syscall dispatch' failed 5.11 "$TOOLS/deny" dispatch
diagnoses ptrace failed ptrace_scope "$TOOLS/deny" ptrace
diagnoses seccomp failed CONFIG_SECCOMP_FILTER "${refuse[@]}" errno $seccomp any
diagnoses 'shared memory' failed 'ulimit -v' prlimit --as=$((2 << 30))
diagnoses 'shared memory' failed shmmax "${refuse[@]}" kill $shmget any
diagnoses 'rdtsc trapping' failed PR_SET_TSC "${refuse[@]}" errno $prctl $set_tsc
diagnoses pidfds failed pidfd_open "${refuse[@]}" errno $pidfd_open any
diagnoses 'fixed addresses' warning personality "${refuse[@]}" errno $personality any
diagnoses PAGEMAP_SCAN warning 6.7 "${refuse[@]}" errno $ioctl any
diagnoses 'replay memory' failed process_vm_readv "${refuse[@]}" errno $process_vm_readv any
diagnoses 'trace directory' failed _RR_TRACE_DIR env _RR_TRACE_DIR="$PWD/refuse.py/traces"
diagnoses 'trace directory' failed _RR_TRACE_DIR env -u _RR_TRACE_DIR -u XDG_DATA_HOME -u HOME

run doctor "$TOOLS/deny" ptrace "$REPRISE" doctor
expect_outcome doctor exit=69
expect_line doctor '^failed +ptrace +cannot trace a child'
expect_line doctor '^ +Remedy: .*SYS_PTRACE'
