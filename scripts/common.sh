# shellcheck shell=bash
# What the scripts share. Sourced.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Answers --help with the comment at the top of the calling script.
offer_help() {
    [[ ${1-} == -h || ${1-} == --help ]] || return 0
    sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0"
    exit
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# configure SOURCE BUILD [OPTION...]: a second call looks for the dependencies again.
configure() {
    local source=$1 build=$2
    shift 2
    [[ ! -f $build/build.ninja ]] || set -- --reconfigure "$@"
    quietly meson setup "$@" "$build" "$source"
}

# compile BUILD [TARGET...]: leaves standard output to the job's results.
compile() {
    echo "Building in ${1#"$PWD"/}" >&2
    if [[ -t 2 ]]; then ninja -C "$@" >&2; else quietly ninja -C "$@"; fi
}

peer_prefix=$root/build-peers/prefix
has_peers() { [[ -f $peer_prefix/lib/libtorch_cpu.so && -f $peer_prefix/lib/libggml-cpu.so ]]; }

bench_target=bench/speed/gradstep-bench
report_target=bench/report/gradstep-report
# shellcheck disable=SC2034 # for the scripts that source this
bench=$root/build/$bench_target

build_benchmark() {
    install_packages "${run_packages[@]}"
    configure "$root" "$root/build"
    # meson has left out any program that lacks a dependency.
    ninja -C "$root/build" -t query "$bench_target" "$report_target" >/dev/null 2>&1 ||
        fail "a dependency is missing (docs/building.md lists them). meson says:
$(grep -E '(benchmark|csv|hwloc|jansson).*: NO|language cpp.* not found' "$root/build/meson-logs/meson-log.txt")"
    compile "$root/build" "$bench_target" "$report_target"
}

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

# measure COMMAND...: runs gradstep-bench, places its CSV file among those in results/, and makes
# a page of charts from them.
measure() {
    local started=$root/build/run-started out csv
    touch "$started"
    "$@"

    # --list, --describe, --help and "--out -" leave no file.
    out=$(destination "$@")
    if [[ -d $out ]]; then
        csv=$(find "$out/" -maxdepth 1 -name '*.csv' -newer "$started" | sort | tail -n 1)
    elif [[ $out != - && $out != /dev/* && -f $out ]]; then
        # The -nt of bash 3.2 compares whole seconds.
        [[ $(find "$started" -newer "$out") ]] || csv=$out
    fi
    [[ ${csv-} ]] || return 0
    "$root/build/$report_target" "$csv" --html "${csv%.csv}.html" --among="$root/results" >&2
    printf '\nResults: %s\nCharts:  %s\n' "$csv" "${csv%.csv}.html" >&2
}
