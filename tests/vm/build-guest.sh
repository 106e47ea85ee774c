#!/bin/bash
# Makes a small Debian for QEMU: a kernel, an initramfs with its drivers, and a root folder.
#
#   build-guest.sh APT_DIR ARCH OUTPUT_DIR
set -euo pipefail

apt=$1
arch=$2
output=$(realpath -m "$3")
here=$(dirname "$0")
unpack=$here/../../tools/setup/unpack-packages.sh
modules=(virtio_pci 9pnet_virtio 9p overlay virtio_net can-raw can-isotp vcan kvaser_pci)

make_root() {
    mkdir -p "$root"/{usr/{bin,sbin,lib},dev,proc,sys,run,tmp,opt,host,var/{tmp,lib/dpkg}}
    ln -s usr/{bin,sbin,lib} "$root"
    "$unpack" --with-dependencies "$apt" "$arch" "$root" \
        busybox-static can-utils dash dnsmasq-base dpkg iproute2 systemd
    install "$here/guest/serve" "$root/usr/bin"
    cp "$here/guest/serve.service" "$root/lib/systemd/system"
    # Each service and generator costs an emulated second.
    find "$root"/lib/systemd/system{,-generators} ! -type d ! -name '*.target' ! -name 'serve.*' \
        ! -name 'systemd-journald.s*' -delete
    ln -s /bin/true "$root/usr/sbin/ldconfig" # dpkg insists on one
    ln -s /run "$root/var/run"
    printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/false >"$root/etc/passwd"
    printf '%s\n' root:x:0: dialout:x:20: >"$root/etc/group"
    printf '%032d\n' 1 >"$root/etc/machine-id"
    echo ID=debian >"$root/etc/os-release"
    touch "$root/var/lib/dpkg/status"
}

# After those that it needs. A driver that is built into the kernel has no file.
add_module() {
    local file needed
    file=$(find "$work/lib/modules" -name "${1//[-_]/[-_]}.ko")
    if [ -z "$file" ] || [ -e "$initrd/${file##*/}" ]; then
        return
    fi
    for needed in $(tr '\0' '\n' <"$file" | sed -n 's/^depends=//p' | tr , ' '); do
        add_module "$needed"
    done
    cp "$file" "$initrd"
    echo "${file##*/}" >>"$initrd/modules"
}

# An emulated x86 would spend seconds on unpacking itself.
take_kernel() {
    local packed=("$work"/boot/vmlinuz-*) offset
    if [ "$arch" = amd64 ]; then
        offset=$(LC_ALL=C grep -aboP '\xfd7zXZ\x00' "${packed[0]}" | cut -d: -f1 | sed -n 1p)
        xz -dc --single-stream < <(tail -c "+$((offset + 1))" "${packed[0]}") >"$output/kernel"
    else
        cp "${packed[0]}" "$output/kernel"
    fi
}

root=$output/root
work=$output/work
initrd=$work/initrd
rm -rf "$output"
mkdir -p "$initrd"
make_root
"$unpack" "$apt" "$arch" "$work" "linux-image-$arch"
take_kernel
for module in "${modules[@]}"; do
    add_module "$module"
done
install "$root/bin/busybox" "$here/guest/init" "$initrd"
(cd "$initrd" && find . | cpio --quiet -o -H newc) >"$output/initrd"
rm -rf "$work"
