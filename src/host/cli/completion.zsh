#compdef reprise
# Completion for reprise, which itself says what may come next.

_reprise() {
    local -a answer candidates
    local line result=1
    answer=("${(@f)$(${(Q)~words[1]} _complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
    for line in "${(@)answer[2,-1]}"; do
        line=${${line//\\/\\\\}//:/\\:}
        candidates+=("${line/$'\t'/:}")
    done

    if [[ $answer[1] == command\ * ]]; then
        shift ${answer[1]#command } words
        ((CURRENT -= ${answer[1]#command }))
        _normal
        return
    fi
    compset -P 1 '--*='
    _describe -t values 'reprise' candidates && result=0
    case $answer[1] in
    files) _files && result=0 ;;
    directories) _files -/ && result=0 ;;
    esac
    return result
}

# The file is either loaded as the function's body, from fpath, or sourced.
if [[ $funcstack[1] == _reprise ]]; then
    _reprise "$@"
else
    compdef _reprise reprise
fi
