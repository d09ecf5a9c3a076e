#!/usr/bin/env bash
# Usage: scripts/static.sh [aarch64]
# Builds gradstep-bench as one static file, to copy to a Linux machine that has no compiler.
# It is for this host's architecture, or with aarch64 for 64-bit Arm. It has neither MPI nor plugins.
# This script needs Debian or Ubuntu.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

# Fetches the source of the distribution's Google Benchmark, which it ships as a shared library
# only. apt gets lists of its own for this, so the system's stay as they are.
fetch_benchmark() {
    local private=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
    mkdir -p "$work/lists/partial" "$work/cache"
    [[ $(apt-cache madison libbenchmark-dev) ]] || quietly as_root apt-get update
    apt-cache madison libbenchmark-dev |
        sed -n 's,.*| *\([^ ]*\) \([^ ]*\)/\([^ /]*\) [^ ]* Packages$,deb-src \1 \2 \3,p' |
        sort -u >"$work/sources.list"
    quietly apt-get "${private[@]}" update
    (cd "$work" && quietly apt-get "${private[@]}" source --download-only benchmark)
    mkdir -p "$work/benchmark"
    tar -xf "$work"/benchmark_*.orig.tar.* -C "$work/benchmark" --strip-components 1
}

build_static_libraries() {
    echo "Building a static Google Benchmark from the distribution's source package" >&2
    fetch_benchmark
    quietly cmake -G Ninja -S "$work/benchmark" -B "$work/benchmark/build" \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER="${tools}g++" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_INSTALL_PREFIX="$work" -DCMAKE_INSTALL_LIBDIR=lib \
        -DBENCHMARK_ENABLE_TESTING=OFF -DBENCHMARK_ENABLE_WERROR=OFF
    compile "$work/benchmark/build" install
    "${tools}gcc" -c "$root/scripts/cross/no_udev.c" -o "$work/no_udev.o"
    "${tools}ar" rcs "$work/lib/libudev.a" "$work/no_udev.o"
}

arch=${1:-$(uname -m)}
packages=("${bench_packages[@]}" cmake)
options=(--prefer-static -Dmpi=disabled -Dtests=disabled -Dopenmp=enabled)
tools=
if [[ $arch != "$(uname -m)" ]]; then
    [[ $arch == aarch64 ]] || fail "cannot build for \"$arch\" (targets: this host, aarch64)"
    packages+=("${aarch64_packages[@]}")
    options+=(--cross-file "$root/scripts/cross/aarch64.ini")
    tools=aarch64-linux-gnu-
fi
command -v apt-get >/dev/null || fail "this needs apt, for the source of Google Benchmark"
install_packages "${packages[@]}"

work=$root/build-static/$arch
[[ -f $work/lib/libudev.a ]] || build_static_libraries
configure "$root" "$work/gradstep" "${options[@]}" --pkg-config-path "$work/lib/pkgconfig" \
    -Dc_link_args="-static -L$work/lib" -Dcpp_link_args="-static -L$work/lib"
compile "$work/gradstep" "$bench_target"

program=$root/build-static/gradstep-bench-$arch
"${tools}strip" "$work/gradstep/$bench_target" -o "$program"
echo "${program#"$PWD"/}"
