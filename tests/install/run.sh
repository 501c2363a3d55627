#!/bin/bash
# Builds a fresh clone of the last commit, installs it and packages it. Each result must record and replay from
# another directory, the last two once the clone is gone.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MFLAGS BUILD PREFIX DESTDIR
export _RR_TRACE_DIR=$scratch/traces
cd "$scratch"

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

in_clone() {
    make -C 'a clone' "$@" >make.log 2>&1 || fail "make $*: $(tail -n 30 make.log)"
}

# records_and_replays EXECUTABLE
records_and_replays() {
    "$1" record od -An -N16 -tx8 /dev/urandom >recorded
    "$1" replay -a >replayed
    [[ -s recorded ]] || fail "$1 recorded no output"
    cmp recorded replayed || fail "$1 replayed something else"
    rm -r "$_RR_TRACE_DIR"
    echo "ok: $1"
}

# is_installed PREFIX FILE...: the files are those that differ between the ways of installing.
is_installed() {
    local file
    for file in share/bash-completion/completions/reprise share/doc/reprise/docs/tutorial.md "${@:2}"; do
        [[ -s $1/$file ]] || fail "$1 lacks $file"
    done
    [[ $(ls "$1/bin") == reprise ]] || fail "$1/bin should hold only reprise"
    [[ $("$1/libexec/reprise/rr" --version) == 'rr version '* ]] || fail "rr in $1 does not answer as rr"
    records_and_replays "$1/bin/reprise"
    records_and_replays "$1/libexec/reprise/rr"
}

git clone --quiet --config advice.detachedHead=false "$checkout" 'a clone'
in_clone
records_and_replays "$scratch/a clone/build/reprise"

in_clone install PREFIX="$scratch/a prefix"
in_clone install PREFIX="$scratch/final" DESTDIR="$scratch/a stage"
in_clone install DESTDIR="$scratch/default"
[[ ! -e final ]] || fail "install wrote outside DESTDIR"
in_clone deb
in_clone dist
[[ -z $(git -C 'a clone' status --porcelain) ]] || fail "building changed the checkout"
mv 'a clone'/build/reprise_*_amd64.deb reprise.deb
mkdir unpacked
tar -xf 'a clone'/build/reprise-*-linux-x86_64.tar.gz -C unpacked --strip-components=1
rm -rf 'a clone'

for prefix in "$scratch/a prefix" "$scratch/a stage$scratch/final" "$scratch/default/usr/local"; do
    is_installed "$prefix" share/man/man1/reprise.1 share/zsh/site-functions/_reprise
done

is_installed "$scratch/unpacked" share/man/man1/reprise.1 share/doc/reprise/licences/zydis

# As in Alpine: musl's loader, and none of the libraries that the executable was built with.
mkdir -p bare/{bin,dev,lib,proc,tmp}
cp unpacked/bin/reprise "$(command -v busybox)" bare/bin
cp /lib/ld-musl-x86_64.so.1 bare/lib
musl-gcc -x c -o bare/bin/clock - <<'END'
#include <stdio.h>
#include <time.h>
int main(void) { printf("%ld\n", clock()); }
END
if unshare --map-root-user --pid --fork --mount-proc true; then
    unshare --map-root-user --pid --fork --root=bare --mount-proc /bin/busybox env _RR_TRACE_DIR=/tmp /bin/busybox sh -ec '
        /bin/reprise record /bin/clock >/tmp/recorded
        /bin/reprise pack -o /tmp/packed.tar.zst
        /bin/reprise replay -a /tmp/packed.tar.zst >/tmp/replayed' || fail "the static executable fails in a bare root"
    [[ -s bare/tmp/recorded ]] || fail "the static executable recorded no output"
    cmp bare/tmp/{recorded,replayed} || fail "the static executable replayed something else"
    echo "ok: a root with only musl"
fi

dpkg-deb --extract reprise.deb package
is_installed "$scratch/package/usr" share/man/man1/reprise.1.gz share/zsh/vendor-completions/_reprise
depends=$(dpkg-deb --field reprise.deb Depends)
for library in libarchive libc6 libelf libjansson libxxhash libzstd libzydis; do
    [[ $depends == *"$library"* ]] || fail "the package does not depend on $library: $depends"
done
apt-get install --simulate ./reprise.deb >apt.log 2>&1 || fail "apt cannot install the package: $(<apt.log)"
echo "ok: apt accepts the package"
