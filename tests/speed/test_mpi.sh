#!/usr/bin/env bash
# Usage: test_mpi.sh GRADSTEP-BENCH FAULTY-PLUGIN SHARDED-EXAMPLE PRETEND-HOSTS MPIRUN [TEST]
# shellcheck source-path=SCRIPTDIR source=harness.sh
source "$(dirname "$0")/harness.sh"
plugin=$(realpath "$2")
example=$(realpath "$3")
pretend_hosts=$(realpath "$4")
mpirun=("$5")
# MPICH does both by default.
[[ $("$5" --version) == *HYDRA* ]] || mpirun+=(--oversubscribe --bind-to none)
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
# Everything runs on this host, so the ranks need no network between them.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
briefly=(--benchmark_repetitions=1 --benchmark_min_time=1x)
# Open MPI leaks in its own start-up, and one test preloads a library.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0:verify_asan_link_order=0

test_any_sharding_gives_the_checksums_of_one_process() {
    local cases=(--rule adamw:clip_norm=1 --rule 'adamw:state=int8,clip_norm=1,average=0.9'
        --size 1K --model resnet20 --variant auto --threads 1)
    expect 0 "${cases[@]}" --out alone.csv
    for ranks in 1 2 3; do
        launcher=("${mpirun[@]}" -n "$ranks")
        expect 0 "${cases[@]}" --out r.csv
        for column in checksum params cores; do
            same "$(cells r.csv $column)" "$(cells alone.csv $column)"
        done
        same "$(distinct r.csv ranks)" "$ranks"
        same "$(grep -c ',rank0=[0-9.e+-]*,' r.csv)" 4
    done
}

# This may be skipped, so meson.build runs it apart, by its name.
a_step_takes_as_long_as_its_slowest_rank_and_its_host_shows() {
    [[ $(uname) != Darwin ]] || skip "macOS has no LD_PRELOAD"
    launcher=("${mpirun[@]}" -n 3 env LD_PRELOAD="$pretend_hosts")
    FAULT=slow FAULT_RANK=1 expect 0 --rule sgd --size 4K --threads 1 --plugin "$plugin" \
        --benchmark_filter=textbook --benchmark_repetitions=5 --out r.csv
    has out '^Ranks +3, with 2 on this host'
    [[ $(cells r.csv host_ns_per_param) =~ ^rank0=([^ ]+)\ rank2=([^ ]+)$ ]] || fail "$(cat r.csv)"
    awk "BEGIN { slept = 20e6 / 4096; exit !($(cells r.csv ns_low) >= slept &&
        ${BASH_REMATCH[1]} >= slept && ${BASH_REMATCH[2]} < ${BASH_REMATCH[1]}) }"
}

test_one_failing_rank_ends_the_run() {
    local case=(--rule sgd --size 4K --threads 1 --variant auto --plugin "$plugin" --out r.csv)
    launcher=("${mpirun[@]}" -n 2)
    FAULT=exit FAULT_RANK=1 expect 1 "${case[@]}"
    has err 'rank 1 has failed'
    [[ ! -e r.csv ]] || fail "the failed run left a file"
    FAULT=tail FAULT_RANK=1 expect 1 "${case[@]}"
    has err 'textbook/4K/threads:1 failed'
    FAULT=interrupt FAULT_RANK=1 expect 1 "${case[@]}"
    has err interrupted
}

# with_second_rank COMMAND: the second rank runs it before it starts the program.
with_second_rank() {
    launcher=("${mpirun[@]}" -n 2 bash -c "((OMPI_COMM_WORLD_RANK + PMI_RANK == 0)) || $1; exec \"\$@\"" -)
}

test_ranks_that_disagree_are_refused() {
    mkdir elsewhere
    echo 5000 >shapes
    echo 6000 >elsewhere/shapes
    with_second_rank 'cd elsewhere'
    expect 2 --model shapes
    has err 'the ranks differ'
}

# So may this.
a_rank_without_memory_ends_the_run() {
    if grep -q __asan_init "$bench"; then skip "AddressSanitizer can't start under a memory cap"; fi
    [[ $(uname) != Darwin ]] || skip "macOS has no memory caps"
    with_second_rank 'ulimit -v 1000000'
    expect 2 --rule adam --variant auto --size 128M
    has err 'of memory on rank 1'
}

test_the_example_trains_alike_on_one_rank_and_three() {
    "${mpirun[@]}" -n 1 "$example" >one </dev/null
    "${mpirun[@]}" -n 3 "$example" >three </dev/null
    same "$(head -n 1 three)" "$(head -n 1 one)"
    awk 'NR == 1 { first = $4 + 0 } END { exit !(NR == 2 && $4 + 0 < first / 100) }' three
}

run_tests "${@:6}"
