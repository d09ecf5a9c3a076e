#!/usr/bin/env bash
# Usage: scripts/lint.sh [FILE or FOLDER...]
# Runs clang-format, clang-tidy and shellcheck on the given code, or on all of it.
# clang-tidy sees a header through the sources that include it.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

build=$root/build-lint

# Writes $build/compile_commands.json: how each source is compiled, for clang-tidy.
describe_sources() {
    CC=clang CXX=clang++ configure "$root" "$build/native" -Dprograms=enabled -Dtests=enabled
    configure "$root" "$build/aarch64" --cross-file "$root/scripts/cross/aarch64.ini" \
        -Dprograms=disabled -Dtests=disabled -Dmpi=disabled
    CC=clang CXX=clang++ configure "$root/bench/peers" "$build/peers" -Dpeer_prefix="$peer_prefix"
    # Once for each source: as the native build has it, or else as the Arm build does.
    jq --slurp 'add | unique_by(.file)' "$build"/{native,aarch64,peers}/compile_commands.json \
        >"$build/compile_commands.json"
}

tidy() {
    printf '%s\0' "$@" |
        xargs -0 -n 1 -P "$(nproc)" clang-tidy -p "$build" --quiet --extra-arg="-I$root/include" 2>&1 |
        sed '/^[0-9]* warnings* generated\.$/d'
}

install_packages "${lint_packages[@]}"

(($#)) || set -- "$root"
files=$(git ls-files --cached --others --exclude-standard --error-unmatch -- "$@")
formatted=() sources=() scripts=()
while read -r file; do
    [[ -f $file ]] || continue
    case $file in
    *.h) formatted+=("$file") ;;
    *ggml.c | *libtorch.cpp)
        formatted+=("$file")
        if has_peers; then
            sources+=("$file")
        else
            echo "No clang-tidy on $file until scripts/peers.sh has installed its headers"
        fi
        ;;
    *.c | *.cpp) formatted+=("$file") sources+=("$file") ;;
    *.sh | *.bash | *.ci/run) scripts+=("$file") ;;
    esac
done <<<"$files"

status=0
((${#formatted[@]} == 0)) || clang-format --dry-run --Werror "${formatted[@]}" || status=1
((${#scripts[@]} == 0)) || shellcheck -x --source-path="$root:SCRIPTDIR" "${scripts[@]}" || status=1
((${#sources[@]} == 0)) || describe_sources
((${#sources[@]} == 0)) || tidy "${sources[@]}" || status=1
((status == 0)) || fail "found the faults above"
echo "Clean: ${#formatted[@]} C and C++ files, ${#scripts[@]} scripts"
