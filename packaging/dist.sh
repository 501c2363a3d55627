#!/bin/bash
# Usage: dist.sh BUILD
#
# Makes BUILD/reprise-VERSION-linux-x86_64.tar.gz: what `make install` delivers, with the static executable, and the
# licence of every library in it.
set -euo pipefail
umask 022

build=$(realpath "$1")
version=$("$build/static/reprise" --version)
name=reprise-${version##* }-linux-x86_64
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
licences=$root/share/doc/reprise/licences

# The archives that gave the executable some code, but for those in BUILD. Only these have relative paths.
system_archives() {
    grep -oE '^/[^(]+\.a\(' "$build/static/reprise.map" | tr -d '(' | grep -vF "$build/zydis/" | sort -u
}

# Where /lib is a link to /usr/lib, dpkg knows a file by only one of its paths.
package_of() {
    local path
    path=$(realpath "$1")
    { dpkg-query --search "$path" 2>/dev/null || dpkg-query --search "${path#/usr}"; } | cut -d: -f1
}

add_licences() {
    local archive package source source_version text
    cp -r "$build/zydis/licences" "$licences"
    cp "$build/zydis/versions" "$stage/versions"
    system_archives >"$stage/archives"
    while read -r archive; do
        package=$(package_of "$archive")
        read -r source source_version < <(
            dpkg-query --show --showformat='${source:Package} ${source:Version}\n' "$package:amd64")
        cp "/usr/share/doc/$package/copyright" "$licences/$source"
        echo "$source $source_version" >>"$stage/versions"
    done <"$stage/archives"

    # Those files only point to the commonest licences.
    mkdir "$licences/common-licenses"
    for text in /usr/share/common-licenses/*; do
        if grep -rqF "$text" "$licences"; then
            cp "$text" "$licences/common-licenses"
        fi
    done
    cat >"$licences/README" <<END
bin/reprise has code from these source packages of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release | tr -d '"'):

$(sort -u "$stage/versions" | sed 's/^/    /')

The file of the same name here has each one's terms, and \`apt-get source NAME=VERSION\` fetches its source. To link
Reprise with a changed library, as the LGPL allows, install that library and run \`make dist\` in Reprise's source.
END
}

DESTDIR=$stage cmake --install "$build" --prefix "/$name" >/dev/null
strip -o "$root/bin/reprise" "$build/static/reprise"
add_licences

tar --create --gzip --file "$build/$name.tar.gz" --directory "$stage" --sort=name --owner=0 --group=0 \
    --numeric-owner --mtime="@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}" "$name"
echo "$build/$name.tar.gz"
