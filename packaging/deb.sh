#!/bin/bash
# Usage: deb.sh BUILD
#
# Makes BUILD/reprise_VERSION_amd64.deb, for the distribution that it runs on.
set -euo pipefail
umask 022

build=$(realpath "$1")
version=$("$build/reprise" --version)
version=${version##* }
maintainer="${DEBFULLNAME:-The Reprise authors} <${DEBEMAIL:-reprise@example.invalid}>"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/debian/reprise

DESTDIR=$root cmake --install "$build" --prefix /usr --strip >/dev/null
cd "$root"
gzip -9n usr/share/man/man1/reprise.1
mv usr/share/zsh/{site-functions,vendor-completions}
mv usr/share/doc/reprise/{LICENSE,copyright}
# These two are linked statically, so their terms go along.
static_packages=(libdw-dev:amd64 libiberty-dev:amd64)
for static in "${static_packages[@]%:*}"; do
    cp "/usr/share/doc/$static/copyright" "usr/share/doc/reprise/copyright.${static%-dev}"
done
built_using=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' "${static_packages[@]}")
gzip -9n >usr/share/doc/reprise/changelog.gz <<END
reprise ($version) unstable; urgency=medium

  * Built from source. The git log has the history.

 -- $maintainer  $(date -R -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
END
mkdir DEBIAN
find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums

# dpkg-shlibdeps works only in what looks like a source package. It cannot see libarchive, which Reprise loads
# when it first needs it.
cd "$stage"
touch debian/control
libraries=$(dpkg-shlibdeps -O "$root/usr/bin/reprise")

cat >"$root/DEBIAN/control" <<END
Package: reprise
Version: $version
Architecture: amd64
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, libarchive13
Recommends: gdb
Suggests: libdebuginfod1
Built-Using: ${built_using%, }
Section: devel
Priority: optional
Description: record-and-replay debugger that needs no performance counters
 Reprise records an unmodified program, with its threads, signals and child
 processes. It replays that run exactly, and lets gdb run it backwards. It
 works in virtual machines and on CI runners, without root.
END
package=$build/reprise_${version}_amd64.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
