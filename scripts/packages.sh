# shellcheck shell=bash disable=SC2034
# The packages that each job needs, from apt unless named otherwise, and how they get installed. Sourced.

bench_packages=(gcc g++ libc6-dev meson ninja-build pkg-config libbenchmark-dev libhwloc-dev
    libjansson-dev)
run_packages=("${bench_packages[@]}" libcsv-dev gnuplot-nox)
test_packages=("${run_packages[@]}" libcmocka-dev libopenblas-openmp-dev locales zlib1g-dev
    coreutils grep sed)
mpi_packages=(libopenmpi-dev openmpi-bin)
mpich_packages=(libmpich-dev mpich)
clang_packages=(clang libclang-rt-dev libomp-dev)
aarch64_packages=(g++-aarch64-linux-gnu libbenchmark-dev:arm64 libcmocka-dev:arm64
    libgomp1:arm64 libhwloc-dev:arm64 libjansson-dev:arm64)
lint_packages=("${test_packages[@]}" "${mpi_packages[@]}" "${clang_packages[@]}" clang-format
    clang-tidy "${aarch64_packages[@]}" git jq shellcheck)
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

# is_older VERSION LEAST
is_older() { [[ $(printf '%s\n' "$2" "$1" | sort -t . -k 1,1n -k 2,2n -k 3,3n | head -n 1) != "$2" ]]; }

# require_version PACKAGE LEAST ADVICE COMMAND...: the version that the command prints will do, or
# else the one that apt would install.
require_version() {
    local package=$1 least=$2 advice=$3 version
    shift 3
    version=$("$@" 2>/dev/null) || version=$(LC_ALL=C apt-cache policy "$package" 2>/dev/null |
        sed -n 's/^ *Candidate: \([0-9]*:\)\{0,1\}\([0-9][0-9.]*\).*/\2/p') || true
    [[ -z $version ]] || ! is_older "$version" "$least" ||
        fail "this needs $package $least or later, and the system has $version. $advice"
}

require_versions() {
    local static="Or run a static gradstep-bench from a newer system (docs/building.md)."
    [[ " $* " != *" meson "* ]] ||
        require_version meson 1.0 "\"pipx install meson\" gives a newer one. $static" meson --version
    [[ " $* " != *" libbenchmark-dev "* ]] ||
        require_version libbenchmark-dev 1.7.1 "Install Google Benchmark from its source. $static" \
            pkg-config --modversion benchmark
}

install_with_apt() {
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
    for package in "${missing[@]}"; do
        [[ $package != *:* ]] || as_root dpkg --add-architecture "${package#*:}"
    done
    echo "Installing with apt: ${missing[*]}" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get update -qq >&2 || true
    require_versions "$@" # a new container knows of none before the update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends --no-remove "${missing[@]}" >&2 ||
        fail "apt could not install: ${missing[*]}"
}

# Homebrew's name for one of Debian's. The compilers and zlib come with Apple's developer tools.
formula_for() {
    case $1 in
    gcc) echo libomp ;;
    g++ | libc6-dev | locales | zlib1g-dev) ;;
    meson | coreutils | grep) echo "$1" ;;
    ninja-build) echo ninja ;;
    pkg-config) echo pkgconf ;;
    libbenchmark-dev) echo google-benchmark ;;
    libhwloc-dev) echo hwloc ;;
    libjansson-dev) echo jansson ;;
    libcsv-dev) echo libcsv ;;
    gnuplot-nox) echo gnuplot ;;
    libcmocka-dev) echo cmocka ;;
    libopenblas-openmp-dev) echo openblas ;;
    sed) echo gnu-sed ;;
    *) fail "this script needs Debian's $1, and doesn't run on macOS" ;;
    esac
}

install_with_brew() {
    command -v brew >/dev/null || fail "on macOS this needs Homebrew (https://brew.sh)"
    local prefix package formula missing=()
    prefix=$(brew --prefix)
    for package; do
        formula=$(formula_for "$package") || exit
        [[ $formula ]] || continue
        [[ -d $prefix/opt/$formula ]] || missing+=("$formula")
        # GNU's tools get their usual names only in this folder.
        PATH=$prefix/opt/$formula/libexec/gnubin:$PATH
    done
    if ((${#missing[@]})); then
        echo "Installing with Homebrew: ${missing[*]}" >&2
        brew install "${missing[@]}" >&2 || fail "Homebrew could not install: ${missing[*]}"
    fi
    # Apple's compiler doesn't look there for libcsv, nor pkg-config for OpenBLAS.
    export CPPFLAGS="${CPPFLAGS-} -isystem $prefix/include" LDFLAGS="${LDFLAGS-} -L$prefix/lib"
    export PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$prefix/opt/openblas/lib/pkgconfig
}

install_packages() {
    if [[ $(uname) == Darwin ]]; then
        install_with_brew "$@"
        return
    fi
    require_versions "$@"
    if command -v apt-get >/dev/null; then
        install_with_apt "$@"
    else
        echo "This system has no apt. It needs its equivalents of these Debian packages: $*" >&2
    fi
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
