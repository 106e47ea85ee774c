# shellcheck shell=bash
# Completes commands, their verbs and options from what --help lists, and else file names.

_caravan() {
    local word=${COMP_WORDS[COMP_CWORD]} asked=("$1") pattern='  \(--[a-z-]*\) '
    if [[ ${1##*/} = caravan ]] && ((COMP_CWORD > 1)); then
        asked+=("${COMP_WORDS[1]}")
    fi
    if [[ ${1##*/} = caravan ]] && ((COMP_CWORD == 1)); then
        pattern='  \([a-z]\+\) '
    elif [[ ${1##*/} = caravan && $word != -* ]] && ((COMP_CWORD == 2)); then
        pattern='[A-Za-z: ]\{7\}caravan [a-z]\+ \[\?\([a-z|]\+\)'
    elif [[ $word != -* ]]; then
        return
    fi
    local listed
    listed=$("${asked[@]}" --help 2>/dev/null | sed -n "s/^$pattern.*/\1/p" | tr '|' ' ')
    mapfile -t COMPREPLY < <(compgen -W "$listed" -- "$word")
}

complete -o default -F _caravan caravan caravan-server caravan-agent
