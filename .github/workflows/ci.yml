name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  # The README's two commands on real x86-64 and Arm cores, and on macOS with its bash 3.2.
  # Each runner's results are kept.
  native:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test.sh
      - run: scripts/run.sh --machine "GitHub $RUNNER" --out "$RUNNER.csv"
        env:
          RUNNER: ${{ matrix.runner }}
      - uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.runner }}
          path: ${{ matrix.runner }}.*
          if-no-files-found: error

  stages:
    strategy:
      fail-fast: false
      matrix:
        stages:
          - test slow old_cpus
          - gcc clang install
          - sanitizers fuzz simde
          - aarch64 static portable
          - peers pytorch lint
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run ${{ matrix.stages }}
