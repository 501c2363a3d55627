#!/bin/bash
# Usage: each_python.sh BUILD
# Runs the tests of Python's questions and steps on each version that Reprise knows, as conda-forge builds it.
set -euo pipefail

build=$(realpath "$1")
if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to fetch the interpreters; install it and run this again" >&2
    exit 1
fi
cd "$(dirname "$0")"
mkdir -p "$build/tests"
for version in 3.10 3.11 3.12 3.13 3.14; do
    prefix=$build/pythons/$version
    [[ -x $prefix/bin/python ]] || micromamba create --quiet --yes --prefix "$prefix" -c conda-forge "python=$version" pytest
    echo "Python $version"
    REPRISE_BUILD=$build REPRISE_PYTHON=$prefix/bin/python PYTHONPATH=../dap \
        python3 -B -m unittest test_python test_python_why test_dap_python
done
