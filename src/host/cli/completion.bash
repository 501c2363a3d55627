# shellcheck shell=bash
# Completion for reprise, which itself says what may come next.

_reprise() {
    local words kind start candidate
    # COMP_WORDS is split at = and :, so read the line afresh. The dot keeps an empty last word.
    # shellcheck disable=SC2162 # Backslashes quote spaces here.
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    words[-1]=${words[-1]%.}
    local typed=${words[-1]##*[=:]}
    typed=${typed#[\"\']}

    COMPREPLY=()
    {
        read -r kind start
        while IFS=$'\t' read -r candidate _; do
            [[ $candidate != "$typed"* ]] || COMPREPLY+=("$candidate")
        done
    } < <("${words[0]/#\~\//$HOME/}" _complete "${words[@]:1}" 2>/dev/null)

    local action=file
    case $kind in
    files) ;;
    directories) action=directory ;;
    command) ((start < ${#words[@]} - 1)) || action='command' ;;
    *) return 0 ;;
    esac
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$action" -- "$typed")
}

complete -F _reprise reprise
