#!/bin/bash
# Installs the programs and all that goes with them. Run it from the top of the source tree.
#
#   install.sh BUILD DESTDIR PREFIX SYSCONFDIR
set -euo pipefail
umask 022

build=$1
prefix=$3
settings=$4/caravan/server.conf
top=$2$prefix
here=tools/package

install -D -t "$top/bin" "$build"/{caravan,caravan-server,caravan-agent}
install -D -m 644 $here/completion.bash "$top/share/bash-completion/completions/caravan"
for program in caravan-server caravan-agent; do
    ln -sf caravan "$top/share/bash-completion/completions/$program"
done
install -D -m 644 $here/sysusers.conf "$top/lib/sysusers.d/caravan.conf"
install -d "$top/lib/systemd/system"
for unit in "$here"/systemd/*; do
    text=$(<"$unit")
    text=${text//@BINDIR@/"$prefix/bin"}
    printf '%s\n' "${text//@SETTINGS@/"$settings"}" >"$top/lib/systemd/system/${unit##*/}"
done
[ -e "$2$settings" ] || install -D -m 644 server/server.conf "$2$settings"

# In the source tree's layout, so that the manual's links hold.
manual=$top/share/doc/caravan
install -d "$manual"
cp -r --parents --no-preserve=mode README.md LICENSE docs examples firmware-cfg proto \
    server/server.conf "$manual"
install -m 644 LICENSE "$manual/copyright"

$here/manual-pages.sh "$build" "$top/share/man/man1" "$prefix/share/doc/caravan"
