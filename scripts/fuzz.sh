#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]
# Runs libFuzzer on each target for that many seconds (default: 60), under AddressSanitizer and
# UndefinedBehaviorSanitizer. The targets are the parsers: csv, idx, results, safetensors, shapes,
# sheet and spec. An input that fails is saved in tests/fuzz/corpus, where the tests replay it.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

build=$root/build-fuzz
corpus=$root/tests/fuzz/corpus
ignored=$root/tests/fuzz/ignored.txt
seconds=${1:-60}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || fail "\"$seconds\" is not a number of seconds (see --help)"
targets=("${@:2}")
((${#targets[@]})) || targets=("$corpus"/*)
targets=("${targets[@]##*/}")

install_packages "${test_packages[@]}" "${clang_packages[@]}"
CC=clang CXX=clang++ configure "$root" "$build" -Dprograms=enabled -Dtests=enabled \
    -Dopenmp=disabled -Doptimization=1 -Ddebug=true -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args="-fsanitize=fuzzer-no-link -fno-sanitize-recover=all \
        -fsanitize-ignorelist='$ignored' -fsanitize-coverage-ignorelist='$ignored'"
compile "$build" "${targets[@]/#/tests/fuzz/fuzz_}"

fuzz() {
    local log=$build/$1.log
    mkdir -p "$build/grown/$1"
    if "$build/tests/fuzz/fuzz_$1" -max_total_time="$seconds" -timeout=20 \
        -artifact_prefix="$corpus/$1/" "$build/grown/$1" "$corpus/$1" 2>"$log"; then
        echo "$1: $(tail -n 1 "$log")"
    else
        grep -v '^#[0-9]' "$log" >&2
        return 1
    fi
}

export -f fuzz
export build corpus seconds
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\0' "${targets[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'fuzz "$1"' bash || exit 1
