#!/usr/bin/env bash
# Usage: scripts/figures.sh [NAME...]
# Redraws docs/figures/NAME.svg, by running the command that the docs show beside it.
# Without a name it redraws all such pictures, which takes a few minutes.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"
cd "$root"

# commands_for NAME_PATTERN: one a line.
commands_for() {
    sed ':join; /\\$/ { N; s/\\\n *//; b join }' docs/*.md |
        grep -E "^gradstep-(train|smooth) .*--plot docs/figures/$1\.svg" | sort -u
}

commands=
for name in "${@:-[a-z_-]+}"; do
    commands+=$(commands_for "$name")$'\n' || fail "no command in the docs draws $name.svg"
done

install_packages "${test_packages[@]}" dataset-fashion-mnist
configure "$root" "$root/build"
compile "$root/build" bench/train/gradstep-train bench/smooth/gradstep-smooth
PATH=$root/build/bench/train:$root/build/bench/smooth:$PATH

while read -r -a words; do
    ((${#words[@]})) || continue
    printf '\n%s\n' "${words[*]}"
    # gradstep-smooth prints its whole input again; the other's tables are what the docs quote.
    if [[ ${words[0]} == gradstep-smooth ]]; then "${words[@]}" >/dev/null; else "${words[@]}"; fi
done <<<"$commands"
