#!/bin/bash
# Installs whichever Debian packages of the named lists (packages/*.txt) are missing.
set -euo pipefail

lists=$(dirname "$0")/packages
mapfile -t wanted < <(for list in "$@"; do sed 's/#.*//' "$lists/$list.txt"; done | xargs -n 1)

if ! command -v apt-get >/dev/null; then
    echo "Not a Debian system; it needs the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}" | sort -u) \
    <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=(env)
[ "$(id -u)" = 0 ] || as_root=(sudo env)
echo "Installing with ${as_root[*]%env}apt-get: ${missing[*]}" >&2
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install -y \
    --no-install-recommends "${missing[@]}" >/dev/null
