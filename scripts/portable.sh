#!/usr/bin/env bash
# Usage: scripts/portable.sh [macos] [musl]
# Checks that every source compiles for macOS on Apple silicon, and for Arm Linux with musl.
# For macOS it also links the library and its tests. The compiler is zig, from conda-forge.
# Nothing that this builds can run, since it has only the headers of the other libraries.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

build=$root/build-portable
tools=$build/conda
borrowed=$build/borrowed
export ZIG_GLOBAL_CACHE_DIR=$build/cache ZIG_LOCAL_CACHE_DIR=$build/cache

# Those headers alone: /usr/include would bring glibc's too.
borrow_headers() {
    local name multiarch
    multiarch=/usr/include/$(gcc -print-multiarch)
    mkdir -p "$borrowed/hwloc"
    cp -RL /usr/include/{benchmark,cmocka.h,csv.h,hwloc,hwloc.h,jansson*.h,zconf.h,zlib.h} \
        "$multiarch"/{cblas.h,hwloc,openblas_config.h} \
        "$(clang -print-file-name=include/omp.h)" "$borrowed"
    # Two of them record that they were built on Linux.
    sed -i '/define HWLOC_LINUX_SYS\|define OPENBLAS_OS_LINUX/d' \
        "$borrowed"/{hwloc/autogen/config.h,openblas_config.h}
    for name in benchmark cmocka hwloc jansson openblas zlib; do
        printf 'Name: %s\nDescription: headers\nVersion: %s\n' \
            "$name" "$(pkg-config --modversion "$name")" >"$borrowed/$name.pc"
    done
    ar rc "$borrowed/libcsv.a"
}

# build_for NAME TARGET SYSTEM [LINKED...]
build_for() {
    local folder=$build/$1 flags="'-Werror', '-target', '$2', '-isystem', '$borrowed'" objects
    # It would take minutes to optimize the kernels. So it would to build zig's musl and libc++,
    # which -c keeps meson's checks from doing.
    flags+=", '-Xclang', '-disable-llvm-passes', '-fno-sanitize=undefined'"
    local c_flags=$flags
    (($# > 3)) || c_flags+=", '-c'"
    cat >"$folder.ini" <<INI
[binaries]
c = ['zig', 'cc', $c_flags]
cpp = ['zig', 'c++', $flags, '-c']
ar = ['zig', 'ar']
ranlib = ['zig', 'ranlib']
pkg-config = 'pkg-config'
[built-in options]
c_link_args = ['-rtlib=none', '-L$borrowed']
[properties]
pkg_config_libdir = '$borrowed'
needs_exe_wrapper = true
[host_machine]
system = '$3'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
INI
    configure "$root" "$folder" --cross-file "$folder.ini" -Doptimization=0 \
        -Dprograms=enabled -Dtests=enabled -Dopenmp=enabled -Db_lundef=false
    read -ra objects <<<"$(jq -r 'map(.output) | join(" ")' "$folder/compile_commands.json")"
    compile "$folder" -k 0 "${objects[@]}" "${@:4}"
}

install_packages "${test_packages[@]}" "${clang_packages[@]}" jq
[[ -x $tools/bin/zig ]] || install_from_conda_forge "$tools" "${portable_conda_packages[@]}"
borrow_headers
PATH=$tools/bin:$PATH

(($#)) || set -- macos musl
for name; do
    case $name in
    macos) build_for macos aarch64-macos.13.0 darwin src/libgradstep.1.dylib tests/library/test-library ;;
    musl) build_for musl aarch64-linux-musl linux ;;
    *) fail "unknown target \"$name\" (targets: macos, musl)" ;;
    esac
done
