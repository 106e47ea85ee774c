#!/bin/bash
# Builds static mbedtls 3.6 and libcoap into PREFIX, from Debian's source packages.
# Debian 12's own builds have no Connection IDs and no mbedtls back end.
#
#   build-dtls-libs.sh SOURCE_DIR PREFIX
#
# MBEDTLS_SRC and LIBCOAP_SRC name source trees to use instead; CC names a cross compiler.
set -euo pipefail

sources=$(realpath -m "$1")
prefix=$(realpath -m "$2")
work=$prefix.work
mkdir -p "$sources" "$work"
log=$work/log

# download SUITE PACKAGE VERSION_GLOB DESTINATION
download() {
    local apt=$work/apt-$1-$2 mirror
    # shellcheck disable=SC2016 # apt expands these itself
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        awk '$2 ~ /^(bookworm|trixie|stable)$/ && !seen++ {print $1}')
    mkdir -p "$apt"/{lists/partial,cache/archives/partial,none,tree}
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$apt/list"
    local options=(-qq -o Dir::Etc::SourceList="$apt/list" -o Dir::Etc::SourceParts="$apt/none"
        -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt/cache")
    # shellcheck disable=SC2086 # the version is a glob
    apt-get "${options[@]}" update &&
        (cd "$apt" && apt-get "${options[@]}" source --download-only --tar-only "$2") &&
        tar xf "$apt/$2"_$3.orig.tar.[bgx]z* -C "$apt/tree" --strip-components=1 &&
        mv "$apt/tree" "$4"
}

get_sources() {
    if [ ! -d "${MBEDTLS_SRC:=$sources/mbedtls}" ]; then
        download trixie mbedtls '3.6.*[0-9]' "$MBEDTLS_SRC" ||
            download forky mbedtls '3.6.*[0-9]' "$MBEDTLS_SRC"
    fi
    # 4.3.5 has security fixes that bookworm's 4.3.1 lacks.
    if [ ! -d "${LIBCOAP_SRC:=$sources/libcoap}" ]; then
        download forky libcoap3 '4.3.*' "$LIBCOAP_SRC" ||
            download bookworm libcoap3 '4.3.*' "$LIBCOAP_SRC"
    fi
}

# build NAME CMAKE_OPTION...
build() {
    cmake -S "$work/$1" -B "$work/$1-build" -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF \
        -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
    cmake --build "$work/$1-build" -j"$(nproc)" --target install
}

echo "Building mbedtls and libcoap (about a minute, once)" >&2
exec >"$log" 3>&2 2>&1
trap 'tail -n 30 "$log" >&3; echo "Building the DTLS libraries failed; see $log" >&3' ERR
set -E
get_sources
rm -rf "$work"/{mbedtls,libcoap}{,-build}
cp -r "$MBEDTLS_SRC" "$work/mbedtls"
cp -r "$LIBCOAP_SRC" "$work/libcoap"
# In the header itself, so that every user of the library sees the same struct layouts.
cat "$(dirname "$0")/mbedtls-overrides.h" >>"$work/mbedtls/include/mbedtls/mbedtls_config.h"

export CFLAGS="-ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables"
CFLAGS+=" -Wno-error=implicit-function-declaration"
build mbedtls -DENABLE_TESTING=OFF -DENABLE_PROGRAMS=OFF -DMBEDTLS_FATAL_WARNINGS=OFF -DGEN_FILES=OFF
build libcoap -DDTLS_BACKEND=mbedtls -DENABLE_DOCS=OFF -DENABLE_EXAMPLES=OFF -DENABLE_TCP=OFF \
    -DENABLE_OSCORE=OFF -DENABLE_WS=OFF -DENABLE_Q_BLOCK=OFF -DENABLE_THREAD_SAFE=OFF -DWITH_EPOLL=OFF \
    -DCMAKE_BUILD_TYPE=MinSizeRel -DMAX_LOGGING_LEVEL=0
touch "$prefix/built"
rm -rf "$work"
