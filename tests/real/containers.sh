# shellcheck shell=bash
# bubblewrap, and a rootless crun container whose root holds nothing but busybox.

unshare --map-root-user --pid --fork true || skip "there are no user namespaces"
# shellcheck disable=SC2016 # The inner shell expands it.
job='echo "pid $$ of $(hostname) drew $(od -An -N4 -tx4 /dev/urandom | tr -d " ")"'

repeat_round_trip '^pid 2 of box drew [0-9a-f]{8}$' bwrap --unshare-all --hostname box --die-with-parent \
    --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --chdir / sh -c "$job"

mkdir -p bundle/rootfs/bin
cp "$(command -v busybox)" bundle/rootfs/bin
for name in sh hostname od tr; do
    ln -s busybox "bundle/rootfs/bin/$name"
done
crun spec --rootless --bundle bundle
python3 - "$job" <<'END'
import json, sys
config = json.load(open("bundle/config.json"))
config["process"].update(terminal=False, args=["sh", "-c", sys.argv[1]])
config["mounts"] = [mount for mount in config["mounts"] if mount["type"] != "cgroup"]
json.dump(config, open("bundle/config.json", "w"))
END
# crun refuses some arrangements of cgroups, even when it is to use none.
container=(bwrap --dev-bind / / --tmpfs /sys/fs/cgroup crun --root "$PWD/state" --cgroup-manager=disabled run --bundle bundle box)
run native "${container[@]}" </dev/null
[[ $(<"$WORK/native.outcome") == exit=0 ]] || skip "crun does not run here: $(<"$WORK/native.err")"
repeat_round_trip '^pid 1 of crun drew [0-9a-f]{8}$' "${container[@]}"
