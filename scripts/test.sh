#!/usr/bin/env bash
# Usage: scripts/test.sh [ARGUMENT...]
# Installs what is missing, builds everything in build/ and runs the tests.
# The arguments go to `meson test`, as in: scripts/test.sh --suite library

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

install_packages "${test_packages[@]}"
configure "$root" "$root/build" -Dprograms=enabled -Dtests=enabled
compile "$root/build"
meson test -C "$root/build" --print-errorlogs "$@"
