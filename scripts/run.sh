#!/usr/bin/env bash
# Usage: scripts/run.sh [ARGUMENT...]
# Installs what is missing, builds in build/, runs gradstep-bench with the arguments, places
# this machine among those in results/, and makes a page of charts beside the new CSV file.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build_benchmark
measure "$bench" "$@"
