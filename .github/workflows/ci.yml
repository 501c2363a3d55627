name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ubuntu:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-24.04]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the releases are built from history
      - run: make demo
      - run: make test

  # The formatter's and the linters' verdicts depend on their versions, which are Debian 12's.
  debian:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {image: "debian:12", command: .ci/run}
          - {image: "debian:13", command: make demo test}
    runs-on: ubuntu-24.04
    container:
      image: ${{ matrix.image }}
      options: --privileged --init
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install --yes git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ matrix.command }}

  machines:
    strategy:
      fail-fast: false
      matrix:
        machine: [container, glibc, qemu]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: sudo make test-machines ONLY=${{ matrix.machine }}

  dist:
    runs-on: ubuntu-22.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: make dist
      - run: mkdir unpacked && tar -xf build/reprise-*.tar.gz -C unpacked --strip-components=1
      - name: Record and replay in Alpine, under Docker's default filter
        run: |
          docker run --rm --volume "$PWD/unpacked:/opt/reprise:ro" alpine sh -ec '
            /opt/reprise/bin/reprise record od -An -N16 -tx1 /dev/urandom >recorded
            /opt/reprise/bin/reprise replay -a | cmp - recorded'
      - uses: actions/upload-artifact@v4
        with:
          name: reprise-linux-x86_64
          path: build/reprise-*.tar.gz
