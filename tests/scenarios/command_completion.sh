# shellcheck shell=bash
# Pressing Tab in a real bash and a real zsh completes commands, flags, values, traces and programs.

use_private_trace_directory
mkdir bin functions 'some directory'
touch some-file
ln -s "$REPRISE" bin/reprise
cp /bin/true 'bin/uncommon program'
cp /bin/true bin/unusual
export PATH=$PWD/bin:$PATH TERM=dumb
reprise record 'uncommon program'

cases=(
    'tracei' 'traceinfo'
    '-M repl' '-M replay'
    '--vers' '--version'
    'help doc' 'help doctor'
    'replay --autop' 'replay --autopilot'
    'replay -a unc' 'replay -a uncommon program-0'
    'ps uncommon\ p' 'ps uncommon program-0'
    'replay -qx some-' 'replay -qx some-file'
    'replay --gdb-x=some-' 'replay --gdb-x=some-file'
    'replay -s unc' 'replay -s unc'
    'ls som' 'ls some directory'
    'completion z' 'completion zsh'
    'record --without=p' 'record --without=pagemap-scan'
    'record -v A=b unus' 'record -v A=b unusual'
    'record unusual --wa' 'record unusual --wa'
    'record -w unusual some-' 'record -w unusual some-file'
)

# completes SHELL... <SETUP: each line is completed, and then turned into a command that writes it down.
completes() {
    local index
    rm -f expected found
    cat >keys
    for ((index = 0; index < ${#cases[@]}; index += 2)); do
        printf 'reprise %s\t\001echo >>found \n' "${cases[index]}" >>keys
        echo "reprise ${cases[index + 1]}" >>expected
    done
    echo exit >>keys
    on_terminal "$@" <keys >screen
    sed -i 's|/$||' found
    expect_same expected found
}

completes bash --norc <<<'source <(reprise completion bash)'
completes zsh -f <<<'bindkey -e; autoload compinit; compinit -Du; source <(reprise completion zsh)'

# As it is installed.
reprise completion zsh >functions/_reprise
completes zsh -f <<<'bindkey -e; fpath+=(~/cwd/functions); autoload compinit; compinit -Du'
