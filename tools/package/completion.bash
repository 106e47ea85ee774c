# shellcheck shell=bash
# Completes commands and options from what --help lists, and else file names.

_caravan() {
    local word=${COMP_WORDS[COMP_CWORD]} asked=("$1") pattern='--[a-z-]*'
    if [[ ${1##*/} = caravan ]] && ((COMP_CWORD == 1)); then
        pattern='[a-z]\+'
    elif [[ $word != -* ]]; then
        return
    elif [[ ${1##*/} = caravan ]]; then
        asked+=("${COMP_WORDS[1]}")
    fi
    local listed
    listed=$("${asked[@]}" --help 2>/dev/null | sed -n "s/^  \($pattern\) .*/\1/p")
    mapfile -t COMPREPLY < <(compgen -W "$listed" -- "$word")
}

complete -o default -F _caravan caravan caravan-server caravan-agent
