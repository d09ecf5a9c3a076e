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

bench=$root/build/bench/speed/gradstep-bench
report=$root/build/bench/report/gradstep-report

build_benchmark() {
    install_packages "${run_packages[@]}"
    configure "$root" "$root/build"
    compile "$root/build" "${bench#"$root"/build/}" "${report#"$root"/build/}"
}

make_page() {
    local csv=$1 page=${1%.csv}.html
    "$report" "$csv" --html "$page" >/dev/null
    printf '\nResults: %s\nCharts:  %s\n' "$csv" "$page"
}
