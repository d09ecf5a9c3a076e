#!/usr/bin/env bash
# Usage: scripts/run.sh [ARGUMENT...]
# Installs what is missing, builds in build/, runs gradstep-bench with the arguments, and makes a
# page of charts beside the CSV file that it wrote.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# Prints the file that --out names, or else the folder where gradstep-bench makes a new one.
destination() {
    local found=results
    while (($#)); do
        case $1 in
        --out) found=${2-} ;;
        --out=*) found=${1#*=} ;;
        esac
        shift
    done
    echo "$found"
}

build_benchmark

started=$root/build/run-started
touch "$started"
"$bench" "$@"

# --list, --describe, --help and "--out -" leave no file.
out=$(destination "$@")
[[ $out != - && -e $out ]] || exit 0
csv=$(find "$out" -type f -newer "$started" \( -path "$out" -o -name '*.csv' \) | tail -n 1)
[[ -z $csv ]] || make_page "$csv"
