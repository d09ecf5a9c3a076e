#!/usr/bin/env bash
# Usage: scripts/run.sh [ARGUMENT...]
# Installs what is missing, builds in build/, and runs gradstep-bench with the arguments.
# Then it compares this machine with those in results/, and writes a page of charts beside the CSV.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build_benchmark
measure "$bench" "$@"
