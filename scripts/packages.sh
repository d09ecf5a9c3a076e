# shellcheck shell=bash disable=SC2034
# The packages that each job needs, from apt unless named otherwise, and how they get installed. Sourced.

bench_packages=(gcc g++ libc6-dev meson ninja-build pkg-config libbenchmark-dev libhwloc-dev
    libjansson-dev)
run_packages=("${bench_packages[@]}" libcsv-dev gnuplot-nox)
test_packages=("${run_packages[@]}" libcmocka-dev libopenblas-openmp-dev locales zlib1g-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
clang_packages=(clang libclang-rt-dev libomp-dev)
aarch64_packages=(g++-aarch64-linux-gnu libbenchmark-dev:arm64 libcmocka-dev:arm64
    libgomp1:arm64 libhwloc-dev:arm64 libjansson-dev:arm64)
lint_packages=("${test_packages[@]}" "${mpi_packages[@]}" "${clang_packages[@]}" clang-format
    clang-tidy g++-aarch64-linux-gnu git jq shellcheck)
peer_conda_packages=('libtorch=2.13.0=cpu*' 'llama.cpp=*=cpu*') # llama.cpp brings ggml
portable_conda_packages=('zig=0.15' meson) # Debian's meson doesn't know zig's linker

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Prints NAME:ARCH for each installed package and for what it provides, so that gnuplot-qt counts
# as gnuplot-nox.
installed_packages() {
    dpkg-query --show --showformat '${db:Status-Status} ${Architecture} ${Package} ${Provides}\n' |
        tr -d , | awk '$1 == "installed" { for (i = 3; i <= NF; i++) print $i ":" $2 }'
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt. The job needs its equivalents of: $*" >&2
        return
    fi

    local installed native package missing=()
    installed=$(installed_packages)
    native=$(dpkg --print-architecture)
    for package; do
        grep -qxF -e "$package" -e "$package:$native" -e "$package:all" <<<"$installed" ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    ((EUID == 0)) || command -v sudo >/dev/null ||
        fail "there is no sudo here; as root, run: apt-get install ${missing[*]}"
    echo "Installing with apt: ${missing[*]}" >&2
    for package in "${missing[@]}"; do
        [[ $package != *:* ]] || as_root dpkg --add-architecture "${package#*:}"
    done
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get update -qq >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends --no-remove "${missing[@]}" >&2 ||
        fail "apt could not install: ${missing[*]}"
}

# install_from_conda_forge PREFIX PACKAGE...
install_from_conda_forge() {
    local prefix=$1 verb=create
    shift
    command -v micromamba >/dev/null ||
        fail "this needs micromamba on the PATH, to install $*. It is a single file: see" \
            "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    echo "Installing from conda-forge into $prefix: $*" >&2
    [[ ! -d $prefix/conda-meta ]] || verb=install
    quietly micromamba "$verb" --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
}
