# Completion for bash. assay works out the candidates: see src/cli/complete.h.
# shellcheck shell=bash

# bash splits words at = and :, so it counts them differently.
_assay_program() {
    local before offset=0
    printf -v before %s "${words[@]:0:$1}"
    while [[ $before && $offset -lt $COMP_CWORD ]]; do
        before=${before#"${COMP_WORDS[offset++]}"}
    done
    _command_offset "$offset"
}

_assay() {
    # shellcheck disable=SC2034 # _init_completion sets all four
    local cur prev words cword kind number kept candidate lines
    _init_completion -n =: || return
    # Without their quotes, but with nothing in them run.
    local typed=("${words[@]:0:cword+1}")
    typed[cword]=$cur
    typed=("${typed[@]//[\\\'\"]/}")
    typed=("${typed[@]/#\~\//$HOME/}")
    mapfile -t lines < <("${typed[0]}" --complete "${typed[@]:1}" 2>/dev/null </dev/null)
    read -r kind number <<<"${lines[0]-}"
    if [[ $kind == program ]]; then
        _assay_program "$number"
        return
    fi

    local word=${typed[cword]} quote=${cur%%[!\'\"]*} replaced=$2
    kept=${word:0:number}
    [[ $kept ]] && cur=${cur:number}
    case $kind in
    files) _filedir ;;
    results) _filedir assay ;;
    directories) _filedir -d ;;
    pids) mapfile -t COMPREPLY < <(cd /proc && compgen -G "${cur//[!0-9]/}*" -X '*[!0-9]*') ;;
    esac
    for candidate in "${lines[@]:1}"; do
        candidate=${candidate%%$'\t'*}
        [[ $kept$candidate == "$word"* ]] || continue
        # Readline quotes the names of files itself.
        [[ $kind != words || $quote ]] || printf -v candidate %q "$candidate"
        COMPREPLY+=("$candidate")
    done
    [[ $kind != @(files|results) ]] || compopt -o filenames

    # Readline replaces only what follows the last = or :.
    replaced=${replaced//\\/}
    local stays=${word%"$replaced"} index
    for index in "${!COMPREPLY[@]}"; do
        candidate=$kept${COMPREPLY[index]}
        COMPREPLY[index]=${candidate#"$stays"}
    done
}

complete -F _assay assay
