#!/bin/bash
# Unpacks Debian packages of any architecture into a folder, without running their scripts.
# Needs no privilege, and leaves the system's own apt state alone.
#
#   unpack-packages.sh [--with-dependencies] APT_DIR ARCH DESTINATION PACKAGE...
#
# APT_DIR caches the package lists. For linux-image-ARCH it takes the kernel that this stands for.
set -euo pipefail

download=(download)
if [ "$1" = --with-dependencies ]; then
    download=(install --download-only --no-install-recommends --yes)
    shift
fi
arch=$2
apt=$(realpath -m "$1/$arch")
destination=$(realpath -m "$3")
mkdir -p "$apt"/{lists/partial,cache/archives/partial,none}
exec 9>"$apt/lock"
flock 9

options=(-qq -o Dir::Etc::SourceList="$apt/list" -o Dir::Etc::SourceParts="$apt/none"
    -o Dir::State::Lists="$apt/lists" -o Dir::State::Status="$apt/status" -o Dir::Cache="$apt/cache"
    -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o Acquire::Languages=none
    -o Acquire::Retries=3 -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)")

update_lists() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands these itself
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        awk -v wanted="^$release(-security)?\$" '$2 ~ wanted && !seen[$2]++ {
            print "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]", $1, $2, "main"
        }' >"$apt/list"
    touch "$apt/status"
    apt-get "${options[@]}" update
    touch "$apt/updated"
}

real_name() {
    if [ "$1" = "linux-image-$arch" ]; then
        apt-cache "${options[@]}" depends "$1" | awk '$1 == "Depends:" && !seen++ {print $2}'
    else
        echo "$1"
    fi
}

# Mirrors drop old versions, so a list is good for a day.
[ -n "$(find "$apt" -maxdepth 1 -name updated -mtime -1)" ] || update_lists
packages=()
for package in "${@:4}"; do
    packages+=("$(real_name "$package")")
done

mkdir -p "$destination"
cd "$apt/cache/archives"
rm -f ./*.deb
apt-get "${options[@]}" "${download[@]}" "${packages[@]}"
for deb in *.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$destination"
    rm "$deb"
done
