# shellcheck shell=bash
# runs: 1
# stress-ng's harmless stressors. Each does a few operations natively and recorded, checking its own work. It must
# end the same way in both, and the recording must replay. STRESSORS names others.
#
# Left out are those that use devices, settings of the whole machine or random syscalls, and those that set out to
# exhaust memory or processes. The rest run in namespaces of their own, with only a loopback network.

# NAME does 20 operations, and NAME:N does N.
computing='atomic branch bsearch:2 cache:2 cacheline:2 context cpu crypt:2 dekker far-branch:2 flushcache:1 fp fp-error
    funccall:2 funcret goto hash heapsort:1 hsearch icache:1 judy:1 list:1 lockbus:1 longjmp lsearch:1 matrix matrix-3d:2
    memcpy:2 mergesort:1 misaligned:2 nop peterson priv-instr qsort:1 radixsort:1 randlist:2 rdrand regs rotate
    shellsort:1 skiplist:2 sparsematrix:1 str tree:1 tsc tsearch:1 vecfp:2 vecmath vecshuf:2 vecwide wcs x86cpuid zlib:2'
memory='bigheap brk dynlib fault madvise:1 malloc:200 mcontend:2 membarrier memfd:2 mincore mlock:200 mmap:2 mmapaddr
    mmapfixed mmaphuge:2 mmapmany:2000 mprotect:200 mremap:2 msync msyncmany:1 munmap numa:2 pagemove:2 pageswap pkey remap:2
    rmap:2 seal secretmem shm:2 shm-sysv:2 stack stackmmap:2 tlb-shootdown:2 tmpfs:1 userfaultfd vm:200 vm-addr:2 vm-rw:2
    vm-segv vm-splice'
files='access aio aiol chattr:2 chdir:1 chmod chown close copy-file dentry dir dirdeep dirmany dnotify:2 dup fallocate:2
    fcntl fiemap:2 file-ioctl filename flock fpunch:2 fsize:2 fstat full getdent:2 handle hdd inotify:2
    io-uring lease link:1 locka lockf lockofd mknod null open readahead rename revio seek sendfile splice symlink:1
    sync-file:2 tee touch urandom utime xattr:1 zero'
processes='affinity cap clone daemon env exec exit-group fork futex get getrandom kcmp landlock mutex nanosleep nice
    personality pidfd prctl pthread ptrace resched rlimit rseq schedpolicy seccomp session sleep spawn switch unshare:2
    usersyscall vdso vfork wait x86syscall yield zombie'
signals='alarm bad-altstack hrtimers itimer kill sigabrt sigchld sigfd sigfpe sigio signal signest sigpending sigpipe sigq
    sigrt sigsegv sigsuspend sigtrap timer timerfd'
messages='epoll eventfd fifo mq msg pipe pipeherd poll pty:1 ring-pipe sem sem-sysv sock:2 sockabuse sockfd sockpair udp'

# These find that the recorder withholds what they are about, and must say that they are skipped.
withheld='rdrand rseq userfaultfd'

declare -A options=(
    [chdir]='--chdir-dirs 64' [copy-file]='--copy-file-bytes 128m' [fallocate]='--fallocate-bytes 4m'
    [fiemap]='--fiemap-bytes 4m' [hdd]='--hdd-bytes 4m' [mmap]='--mmap-bytes 1m' [mmaphuge]='--mmaphuge-mmaps 16'
    [mremap]='--mremap-bytes 1m' [msync]='--msync-bytes 1m' [readahead]='--readahead-bytes 4m'
    [revio]='--revio-bytes 4m' [seek]='--seek-size 4m' [shm]='--shm-bytes 1m' [shm-sysv]='--shm-sysv-bytes 1m'
    [sleep]='--sleep-max 8' [sync-file]='--sync-file-bytes 4m' [vm]='--vm-bytes 1m' [vm-rw]='--vm-rw-bytes 1m'
)

apart=(unshare --map-current-user --keep-caps --net --ipc --pid --kill-child --mount-proc
    sh -c 'ip link set lo up && setpriv --inh-caps=-all --ambient-caps=-all "$@"; exit' sh)
"${apart[@]}" true || skip "there are no namespaces to keep the stressors apart"

# stress NAME STRESSOR OPERATIONS [RECORDER...]: leaves in NAME.result how it ended, and whether it did its work.
stress() {
    local words
    read -ra words <<<"${options[$2]-}"
    run "$1" timeout -s KILL 90 env --default-signal "${apart[@]}" "${@:4}" \
        stress-ng "--$2" 1 "--$2-ops" "$3" "${words[@]}" --verify --timeout 30 --metrics-brief </dev/null
    {
        cat "$WORK/$1.outcome"
        awk -v name="$2" -v wanted="$3" '
            / fail: / { failed = 1 }
            $4 == name && $5 ~ /^[0-9]+$/ { done = $5 }
            END { print (failed ? "failed" : done >= wanted ? "finished" : done > 0 ? "unfinished" : "skipped") }
        ' "$WORK/$1.out" "$WORK/$1.err"
    } >"$WORK/$1.result"
}

# try_stressor STRESSOR OPERATIONS
try_stressor() {
    local WORK=$WORK/$1
    mkdir "$WORK"
    cd "$WORK" || exit
    stress native "$1" "$2"
    stress record "$1" "$2" "$REPRISE" record -o trace
    if [[ " $withheld " == *" $1 "* ]]; then
        check grep -qx skipped record.result
    else
        expect_same native.result record.result
    fi
    expect_replay trace
    rm -r trace
}

for item in ${STRESSORS:-$computing $memory $files $processes $signals $messages}; do
    [[ $item == *:* ]] || item+=:20
    try_stressor "${item%:*}" "${item#*:}" &
    wait $! || failed+=" ${item%:*}"
done

tail -qn 1 "$WORK"/*/record.result | sort | uniq -c
[[ -z ${failed-} ]] || fail "these stressors differ or do not replay:$failed"
check grep -qx finished "$WORK"/*/record.result
