# This workflow has not been run yet, and docshell has never been built on macOS.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: swift:6.3-bookworm
    timeout-minutes: 120
    steps:
      - name: Install what the image lacks
        run: apt-get update -qq && apt-get install -y -qq --no-install-recommends bzip2 ca-certificates curl git make
      - uses: actions/checkout@v4
      # The tests of MongoDB get their server through micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: brew install isa-l zstd libplist libfyaml libpq mongo-c-driver@1 libmicrohttpd
      - run: make build
      - run: .build/release/docshell examples/data -e 'users count'
