#!/usr/bin/env bash
# Usage: scripts/peers.sh [--prefix FOLDER] [--build-only | --only] [ARGUMENT...]
# Times gradstep against its peers: libtorch, ggml, and plain C that the compiler vectorizes.
# It installs the first two from conda-forge, and builds the plugins in bench/peers. Then it runs
# the race, a fixed list of rules and sizes, and writes a new CSV in results/races/.
# Further arguments go to gradstep-bench.
#   --prefix FOLDER  where the peers are, or are to be installed (default: build-peers/prefix)
#   --build-only     stop before the race
#   --only           time only what the arguments choose, in place of the race, as in:
#                    scripts/peers.sh --only --rule lion --size 1M

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"
[[ $(uname) == Linux ]] || fail "this runs on Linux only"

# The race: each spec, as gradstep-bench --list writes it, and the workloads that it runs on.
cases='
sgd                                      2K|32K|1M|64M
momentum                                 2K|32K|1M|64M
heavy_ball                               32K|1M
rmsprop                                  32K|1M|64M
adagrad                                  32K|1M
adam                                     2K|32K|1M|64M
lion                                     32K|1M
ema                                      32K|1M
adamw                                    mlp|resnet20|resnet50|gpt2
adamw:clip_norm=1,average=0.999          resnet20|resnet50
adamw:grads=bf16,clip_norm=1,copy=bf16   resnet50|gpt2
adamw:weights=bf16,master=split,grads=bf16,clip_norm=1 gpt2
adamw:state=bf16,weights=bf16,master=split,grads=bf16,clip_norm=1 gpt2
adamw:state=bf16                         gpt2
adamw:state=int8                         gpt2
adamw:state=int8,weights=bf16,grads=bf16 gpt2'

# One run with a filter, so that the rounds of all cases share its conditions.
choose_race() {
    local spec workloads filter=
    while read -r spec workloads; do
        [[ $spec ]] || continue
        options+=(--rule "$spec")
        filter+="|^$spec/[^/]+/($workloads)/"
    done <<<"$cases"
    options+=(--size '2K,32K,1M,64M' --model 'mlp,resnet20,resnet50,gpt2' --variant auto
        --benchmark_filter="${filter#|}" --out "results/races/race-$(date -u +%Y-%m-%d-%H%M%S).csv")
    mkdir -p results/races
}

plugins=$root/build-peers/plugins
mode=race
while :; do
    case ${1-} in
    --prefix) peer_prefix=$(realpath -m "${2:?--prefix needs a folder}") && shift ;;
    --build-only | --only) mode=$1 ;;
    *) break ;;
    esac
    shift
done

has_peers || install_from_conda_forge "$peer_prefix" "${peer_conda_packages[@]}"
build_benchmark
configure "$root/bench/peers" "$plugins" -Dpeer_prefix="$peer_prefix"
compile "$plugins"
[[ $mode != --build-only ]] || exit 0

options=()
for peer in libtorch libtorch-stock ggml autovec; do options+=(--plugin "$plugins/$peer.so"); done
[[ $mode == --only ]] || choose_race

# libtorch needs the prefix's C++ and OpenMP runtimes. Through the library path the benchmark gets
# the same ones, so all contestants share one team of pinned threads. The tunable gives the peers'
# state huge pages, as gradstep's has.
measure env LD_LIBRARY_PATH="$peer_prefix/lib" GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
    "$bench" "${options[@]}" "$@"
