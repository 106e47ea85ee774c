#!/bin/bash
# Packs the server and the command. The agent has a package of its own, for gateways. Run it from
# the top of the source tree.
#
#   deb.sh BUILD OUTPUT_DIR
set -euo pipefail
umask 022

here=$PWD/tools/package
version=$(sed -n 's/.*CARAVAN_VERSION "\(.*\)"/\1/p' common/version.h)
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/caravan

"$here/install.sh" "$1" "$root" /usr /etc
rm "$root/usr/bin/caravan-agent"
strip "$root"/usr/bin/*
gzip -9n "$root"/usr/share/man/man1/*

install -D -t "$root/DEBIAN" "$here"/debian/{postinst,prerm,postrm}
echo /etc/caravan/server.conf >"$root/DEBIAN/conffiles"
(cd "$root" && find usr -type f | sort | xargs md5sum) >"$root/DEBIAN/md5sums"
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$root"/usr/bin/*)
sed "s/@VERSION@/$version/; s/@ARCH@/$(dpkg --print-architecture)/
     s/@SIZE@/$(du -sk --apparent-size "$root" | cut -f1)/; s/@LIBRARIES@/${libraries#*=}/" \
    "$here/debian/control" >"$root/DEBIAN/control"

mkdir -p "$2"
rm -f "$2"/*.deb
dpkg-deb --root-owner-group --build "$root" "$2" >/dev/null
