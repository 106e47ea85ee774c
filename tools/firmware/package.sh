#!/bin/bash
# Packs an agent as a root-filesystem overlay and as a Debian package. The same input gives the
# same bytes. Run it from the top of the source tree.
#
#   package.sh AGENT ARCH OUTPUT_DIR
set -euo pipefail
umask 022

agent=$1
arch=$2
output=$3
version=$(sed -n 's/.*CARAVAN_VERSION "\(.*\)"/\1/p' common/version.h)
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

cp -r firmware-cfg/rootfs/. "$root"
mkdir -p "$root"/usr/{bin,share/{caravan,doc/caravan-agent}}
find firmware-cfg -mindepth 1 -maxdepth 1 ! -name rootfs ! -name debian \
    -exec cp -r {} "$root/usr/share/caravan" \;
cp docs/{flashing,buses}.md "$root/usr/share/doc/caravan-agent"
cp LICENSE "$root/usr/share/doc/caravan-agent/copyright"
chmod -R u=rwX,go=rX "$root"
install "$agent" "$root/usr/bin/caravan-agent"
# systemd would make this link itself, but not on a read-only root.
install -d -m 700 "$root/var/lib/private"
ln -s private/caravan "$root/var/lib/caravan"

mkdir -p "$output"
rm -f "$output"/caravan-agent_*_"$arch".deb
install "$agent" "$output/caravan-agent-$arch"

size_kib=$(du -sk --apparent-size "$root" | cut -f1)
install -d "$root/DEBIAN"
install firmware-cfg/debian/{postinst,prerm,postrm} "$root/DEBIAN"
install -m 644 firmware-cfg/debian/conffiles "$root/DEBIAN"
sed "s/@VERSION@/$version/; s/@ARCH@/$arch/; s/@SIZE@/$size_kib/" firmware-cfg/debian/control \
    >"$root/DEBIAN/control"
(cd "$root" && find usr -type f | sort | xargs md5sum) >"$root/DEBIAN/md5sums"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output" >/dev/null

# No script runs for an overlay, so it enables the service itself.
wanted=$root/etc/systemd/system/multi-user.target.wants
mkdir -p "$wanted"
ln -s /usr/lib/systemd/system/caravan-agent.service "$wanted"
tar -C "$root" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    -czf "$output/caravan-agent-$arch-overlay.tar.gz" etc usr var
