#!/usr/bin/env bash
# Usage: scripts/run.sh [ARGUMENT...]
# Installs what is missing, builds in build/, runs gradstep-bench with the arguments, and makes a
# page of charts beside the CSV file that it wrote.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build_benchmark
measure "$bench" "$@"
