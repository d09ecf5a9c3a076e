# shellcheck shell=sh
# What the programs' tests in plain sh share. A script sets `program`, sources
# this, and gives each test's name to `check`, which runs it in a folder of its own.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
program=$(realpath "${program:?}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf 'FAILED: %s\n--- out\n%s\n--- err\n%s\n' "$*" "$(head -n 80 out)" "$(cat err)"
    exit 1
}

# run STATUS ARGUMENT...: leaves the output in the files `out` and `err`.
run() {
    expected=$1
    shift
    status=0
    # shellcheck disable=SC2086 # the wrapper is a command with its arguments
    env PATH="${program_path:-$PATH}" $wrapper "$program" "$@" >out 2>err || status=$?
    [ "$status" -eq "$expected" ] || fail "exit status $status, not $expected: $*"
}

# A full path, so that a test can take PATH away from the program.
wrapper=${MESON_EXE_WRAPPER:-}
if [ -n "$wrapper" ]; then
    wrapper="$(command -v "${wrapper%% *}")${wrapper#"${wrapper%% *}"}"
fi

# These see a file as one line with single spaces, so that wrapping and padding don't matter.
holds() { tr -s '\n ' '  ' <"$1" | grep -qF -- "$2"; }
has() { holds "$1" "$2" || fail "$1 lacks: $2"; }
lacks() {
    [ -f "$1" ] || fail "there is no $1"
    ! holds "$1" "$2" || fail "$1 has: $2"
}

check() {
    for name; do
        echo "$name"
        mkdir "$scratch/$name"
        cd "$scratch/$name"
        "$name"
    done
}

# skip REASON: ends the script, so a test that may skip is given a run of its own in meson.build.
skip() {
    echo "skipped: $*"
    exit 77
}

need_gnuplot() { command -v gnuplot >/dev/null || skip "no gnuplot"; }

# made_up VARIABLE=VALUE...: results for a machine that doesn't exist.
made_up() {
    for setting; do
        set -- "$@" -v "$setting"
        shift
    done
    LC_ALL=C awk "$@" -f "$here/made_up.awk"
}

# edit PROGRAM: awk over results whose cells hold no commas; c["name"] is a column's number.
edit() {
    LC_ALL=C awk -F, -v OFS=, "NR == 1 { for (i = 1; i <= NF; i++) c[\$i] = i; print; next } $1 1"
}
