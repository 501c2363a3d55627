# shellcheck shell=bash
# Shared by the formatter and the linters, which run from the top of the checkout.

# sources PATTERN...: the matching files, committed or not, each followed by a NUL.
sources() {
    local file
    git ls-files -z --cached --others --exclude-standard -- "$@" | while IFS= read -r -d '' file; do
        if [[ -e $file ]]; then
            printf '%s\0' "$file"
        fi
    done
}

# llvm_tool NAME: layout and checks change between releases, so prefer the one the settings are for.
llvm_tool() {
    command -v "$1-14" || echo "$1"
}
