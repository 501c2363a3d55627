#!/bin/bash
# Usage: each_python.sh BUILD
# Runs the tests of Python's questions and steps on each version that Reprise knows, and two that it does not, as conda-forge
# builds them.
set -euo pipefail

build=$(realpath "$1")
if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to fetch the interpreters; install it and run this again" >&2
    exit 1
fi
cd "$(dirname "$0")"
mkdir -p "$build/tests"

# check NAME PACKAGE TEST...
check() {
    local prefix=$build/pythons/$1
    echo "Python $1"
    [[ -x $prefix/bin/pytest ]] || micromamba create --quiet --yes --prefix "$prefix" -c conda-forge "$2" pytest toolz
    REPRISE_BUILD=$build REPRISE_PYTHON=$prefix/bin/python PYTHONPATH=../dap python3 -B -m unittest "${@:3}"
}

for version in 3.10 3.11 3.12 3.13 3.14; do
    check $version "python=$version" test_python test_python_why test_dap_python python_builds.SelfTracingTest
done
for version in 3.10 3.14; do
    check $version "python=$version" python_builds.SuiteTest
done
for version in 3.13 3.14; do
    check $version "python=$version" python_builds.CompilerTest
done
REPRISE_COMPLAINT="older than 3.10" check 3.9 python=3.9 python_builds.UnknownBuildTest
REPRISE_COMPLAINT="free-threaded" check free-threaded python-freethreading python_builds.UnknownBuildTest
