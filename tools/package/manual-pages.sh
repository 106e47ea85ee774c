#!/bin/bash
# Writes a manual page for each program and command, from its --help.
#
#   manual-pages.sh BUILD OUTPUT_DIR MANUAL_DIR
set -euo pipefail

build=$1
output=$2
manual=$3
version=$("$build/caravan" --version)

# page SUMMARY PROGRAM [COMMAND]
page() {
    local name=$2${3:+-$3}
    {
        printf '.TH %s 1 "" "Caravan %s"\n' "${name^^}" "${version##* }"
        printf '.SH NAME\n%s \\- %s\n' "$name" "$1"
        "$build/$2" "${@:3}" --help | sed -E '
            s/\\/\\e/g; s/-/\\-/g; s/^[.'\'']/\\\&&/; s/'\''/\\(aq/g
            1,/^$/ { s/^ +//; s/^Usage: /.SH SYNOPSIS\n.nf\n/; s/^$/.fi\n.SH DESCRIPTION/; b }
            s/^$/.PP/
            s/^(Options|Commands):$/.SH \U\1/
            s/^  (\\-\\-[^ ]+( [^ ]+)?|[a-z]+)  +/.TP\n.B \1\n/
            s/^  [^ ].*/&\n.br/'
        printf '.SH SEE ALSO\nThe manual starts at %s/README.md.\n' "$manual"
    } >"$output/$name.1"
}

mkdir -p "$output"
page "manage a Caravan server, and work on CAN logs" caravan
page "receive, store and serve vehicles' telemetry" caravan-server
page "send a vehicle's telemetry to a Caravan server" caravan-agent
"$build/caravan" --help | sed -n 's/^  \([a-z]\)/\1/p' | while read -r command summary; do
    page "$summary" caravan "$command"
done
