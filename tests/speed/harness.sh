# shellcheck shell=bash
# Shared by the tests that run gradstep-bench. Each function named test_* runs in a new folder.

bench=$(realpath "$1")
read -ra wrapper <<<"${MESON_EXE_WRAPPER:-}"
launcher=()
briefly=(--benchmark_repetitions=2 --benchmark_min_time=2x)

fail() {
    echo "$*" >&2
    exit 1
}

# skip REASON: only for a test that has a run of its own in meson.build.
skip() {
    echo "skipped: $*"
    exit 77
}

# expect STATUS ARGUMENT...: runs the program, and leaves what it printed in `out` and `err`.
expect() {
    local wanted=$1 status=0
    shift
    "${launcher[@]}" "${wrapper[@]}" "$bench" "${briefly[@]}" "$@" >out 2>err </dev/null || status=$?
    [[ $status == "$wanted" ]] || fail "exit status $status, not $wanted, for $*: $(cat out err)"
}

has() { grep -Eq -- "$2" "$1" || fail "$1 lacks \"$2\": $(cat "$1")"; }
same() { [[ $1 == "$2" ]] || fail "got \"$1\", not \"$2\""; }

# cells FILE COLUMN: that column's cells on one line, with "-" for an empty one.
cells() {
    tr -d '\r' <"$1" | sed -E 's/"[^"]*"/quoted/g' | awk -F, -v name="$2" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i }
        NR > 1 { printf "%s%s", (NR > 2 ? " " : ""), ($at == "" ? "-" : $at) }'
}

distinct() { cells "$@" | tr ' ' '\n' | awk '!seen[$0]++' | paste -sd ' ' -; }

# run_tests [NAME...]: those, or else every test_*. Gives 1 if one failed, or else 77 if one skipped.
# shellcheck disable=SC2120 # most scripts give no names
run_tests() {
    local scratch name names=("$@") status=0
    (($#)) || read -ra names <<<"$(compgen -A function test_ | tr '\n' ' ')"
    scratch=$(mktemp -d)
    for name in "${names[@]}"; do
        mkdir "$scratch/$name"
        # As a condition, the subshell would ignore its set -e.
        (set -e && cd "$scratch/$name" && "$name")
        case $? in
        0) echo "ok      $name" ;;
        77) echo "skipped $name" && status=$((status ? status : 77)) ;;
        *) echo "FAILED  $name" && status=1 ;;
        esac
    done
    rm -rf "$scratch"
    return "$status"
}
