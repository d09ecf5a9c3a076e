# shellcheck shell=bash
# What these tests share. Each works in a folder of its own, on the last commit. Sourced.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

consumer=$root/tests/install/consumer
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# expect_step THREADS PROGRAM: the consumer gets the right weights, on that many threads.
expect_step() {
    local printed
    printed=$("$2") || fail "$2 failed: $printed"
    [[ $printed == "weights -1 to -1, threads $1" ]] || fail "$2 printed: $printed"
}

# with_pkg_config COMPILER PKG_CONFIG_OPTIONS ARGUMENT...: builds the consumer as ./consumer.
with_pkg_config() {
    local compiler=$1 flags
    read -ra flags <<<"$(pkg-config --cflags --libs ${2:+"$2"} gradstep)"
    shift 2
    "$compiler" "$@" "$consumer/main.c" "${flags[@]}" -o consumer
}

export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig
# In SOURCE/build, the kernels have the commands of the checkout's own build, which ccache knows.
install_from() {
    configure "$1" "$1/build" --prefix "$scratch/prefix" --libdir lib "${@:2}"
    compile "$1/build" install
}
