#!/usr/bin/env bash
# Usage: test_bench.sh GRADSTEP-BENCH FAULTY-PLUGIN HAS-OPENMP
# shellcheck source-path=SCRIPTDIR source=harness.sh
source "$(dirname "$0")/harness.sh"
plugin=$(realpath "$2")
has_openmp=$3
small=(--rule adam --size 1K --threads 1 --variant auto)

# A change to these is a change to every stored result's checksum.
test_checksums_are_the_same_on_every_machine_variant_and_team() {
    expect 0 --rule adam --rule adamw:clip_norm=1,state=int8,weights=bf16 --model mlp \
        --variant scalar,auto --threads 1,3 --data clean,unaligned --out r.csv
    same "$(distinct r.csv checksum)" "xc3179d32a17afce0 x2f92952425fcaf2e"
    same "$(distinct r.csv workload)" "mlp mlp+unaligned"
    same "$(distinct r.csv bytes_per_param)" "28 16.25"
}

test_a_row_says_what_was_run() {
    expect 0 --rule adam:threads=1,lr=0.5,variant=scalar --size 1.5K --cold --pin spread \
        --data subnormal --machine =1+1 --benchmark_min_time=1x --out -
    local pin=spread
    [[ $(uname) != Darwin ]] || pin=none
    for column in machine:"'=1+1" rule:adam options:lr=0.5 variant:scalar threads:1 ranks:1 \
        pin:$pin cold:1 workload:flat+subnormal params:1536 working_set_bytes:24576 \
        repetitions:2 arithmetic:2 host_ns_per_param:- "emulated:$((${#wrapper[@]} > 0))"; do
        same "$(cells out "${column%%:*}")" "${column#*:}"
    done
    awk "BEGIN { ns = $(cells out ns_per_param); moved = ns * $(cells out gb_per_s)
        exit !(0 < $(cells out ns_low) && $(cells out ns_low) <= ns && ns <= $(cells out ns_high) &&
               moved > 27.99 && moved < 28.01 && $(cells out ceiling_fraction) > 0) }"
    has err '^adam:lr=0.5'
}

test_a_row_has_a_clock_and_a_limit() {
    expect 0 --rule adam --rule sgd --size 16,4K --threads 1 --variant auto --benchmark_repetitions=5 \
        --benchmark_min_time=0.001 --out r.csv
    [[ $(cells r.csv limit) =~ ^((memory|divider|arithmetic|overhead) ?){4}$ ]] || fail "$(cat r.csv)"
    paste <(cells r.csv ghz | tr ' ' '\n') <(cells r.csv ns_per_param | tr ' ' '\n') \
        <(cells r.csv cycles_per_param | tr ' ' '\n') <(cells r.csv step_seconds | tr ' ' '\n') \
        <(cells r.csv params | tr ' ' '\n') |
        awk 'function near(a, b) { return a > 0.999 * b && a < 1.001 * b }
            !($1 > 0 && near($1 * $2, $3) && near($2 * $5, 1e9 * $4)) { exit 1 }'
    same "$(cells r.csv relative_times | wc -w)" 20
    [[ $(distinct r.csv machine) == *" core"* && $(distinct r.csv machine) != *quoted* ]]
}

test_quick_times_the_cases_of_the_scores() {
    HWLOC_SYNTHETIC='l3:1(size=1MiB) core:1 pu:1' expect 0 --quick --list
    same "$(grep -v /16K/ out | cut -d/ -f1,3 | paste -sd ' ')" "adamw/256K adamw/gpt2"
    has out '^adamw/scalar/16K/threads:1$'
    expect 2 --quick --size 1K
    has err 'fixed cases'
}

test_the_sweep_ends_in_memory_on_any_topology() {
    HWLOC_SYNTHETIC='pack:2 [numa] l3:1(size=1MiB) l2:2(size=64KiB) core:1 pu:2' \
        OMP_NUM_THREADS=8 expect 0 --list --variant scalar
    has out '^adam/scalar/256K/threads:1$'
    has out '^adamw:clip_norm=1,average=0.999/scalar/mlp/threads:1$'
    same "$(grep -c '^adam/scalar/.*threads:1$' out)" 5
    HWLOC_SYNTHETIC='l3:1(size=32KiB) l1:1(size=16KiB) pu:1' \
        expect 0 --rule sgd --variant auto --threads 1 --benchmark_repetitions=5 --out r.csv
    [[ $(cells r.csv params) == "1024 4096 16384"* && $(cells r.csv extended) == "0 0 0"* ]] ||
        fail "$(cat r.csv)"
    # The sweep goes on past caches that it can't believe, unless an emulator makes its times void.
    if ((${#wrapper[@]} == 0)); then
        [[ $(cells r.csv level) == "L1 "*DRAM ]] || fail "$(cat r.csv)"
        [[ $(cells r.csv params) == *" 16777216"* && $(cells r.csv extended) == "0 0 0 1 1"* ]] ||
            fail "$(cat r.csv)"
    fi
    HWLOC_SYNTHETIC='pu:2' expect 0 "${small[@]}" --out r.csv
    has out '^Caches +none'
    HWLOC_SYNTHETIC='l3:1(size=16KiB) pu:1' expect 0 --list --dense --rule adam --variant scalar
    same "$(cut -d/ -f3 out | paste -sd ' ')" "1K 1536 2K 3K 4K"
}

test_threads_keep_to_what_the_process_was_given() {
    expect 0 --describe
    local unbound last
    unbound=$(grep -E '^(Cores|Pinning)' out)
    last=${unbound% ...}
    last=${last##* }
    OMP_PROC_BIND=true expect 0 --describe
    same "$(grep -E '^(Cores|Pinning)' out)" "$unbound"

    local big=(--rule adam --size 256K --variant auto --out r.csv)
    OMP_THREAD_LIMIT=1 expect 0 "${big[@]}"
    same "$(cells r.csv threads)" 1
    OMP_THREAD_LIMIT=1 expect 0 "${big[@]}" --threads 2
    same "$(cells r.csv threads), $(cells r.csv threads_used)" "2, 1"
    command -v taskset >/dev/null || return 0 # macOS gives each process all CPUs
    launcher=(taskset -c "$last")
    expect 0 "${big[@]}"
    same "$(cells r.csv cores), $(cells r.csv threads)" "1, 1"
    has out "to CPUs $last\$"
    if [[ $has_openmp == true ]]; then
        expect 0 "${big[@]}" --threads 2
        has err 'more threads than CPUs'
    fi
}

# refused MESSAGE ARGUMENT...
refused() {
    expect 2 "${@:2}"
    has err "$1"
    [[ ! -s out && ! -e results ]] || fail "something ran for ${*:2}"
}

test_what_cannot_run_is_refused_before_any_timing() {
    local lacking=neon
    expect 0 --describe
    if grep -q '^Variants.*neon' out; then lacking=avx2; fi
    refused "lacks the variant $lacking" --variant $lacking
    refused "lacks the variant $lacking" --rule adam:variant=$lacking
    refused 'needs .* of memory' --size 1K,16000G
    refused 'cannot write missing/r.csv' "${small[@]}" --out missing/r.csv
    refused 'cannot write missing/r.json' "${small[@]}" --out r.csv --benchmark_out missing/r.json
    refused 'unknown rule "adan"' --rule adan
    for size in 0 1.5 -4 4X 1KK 0x10 nan 1e99; do refused "size can't be" --size $size; done
    refused 'neither a model' --model gpt3
    printf '8\n8x\n' >shapes.txt
    refused 'shapes.txt:2: ' --model shapes.txt
    refused 'matches none' --benchmark_filter=nothing
    refused 'not an option' --size 1K 4K
    refused 'cannot load the plugin shapes.txt' --plugin shapes.txt
    FAULT=entry refused 'is not a plugin' --plugin "$plugin"
    FAULT=version refused 'of version 2' --plugin "$plugin"
    FAULT=name refused 'name of its own' --plugin "$plugin"
    refused 'another one is called' --plugin "$plugin" --plugin "$plugin"
    HWLOC_SYNTHETIC=pu:2 refused 'of that kind' --cores efficiency
    SLURM_STEP_NUM_TASKS=4 refused "can't reach each other"
}

test_no_run_overwrites_another() {
    expect 0 "${small[@]}" --machine '../My Box'
    local first
    first=$(echo results/my-box-*.csv)
    cp "$first" kept
    expect 0 "${small[@]}" --machine '../My Box'
    cmp "$first" kept
    same "$(find results -name 'my-box-*.csv' | wc -l)" 2
}

test_runs_that_end_together_get_a_file_each() {
    local run
    for run in 1 2 3 4 5 6 7 8; do
        "${wrapper[@]}" "$bench" "${briefly[@]}" "${small[@]}" --machine box >"out$run" &
    done
    wait
    same "$(cat results/box-*.csv | grep -c ,adam,)" 8
}

test_a_wrong_plugin_gets_no_timing() {
    for fault in beta2 create late; do
        FAULT=$fault expect 1 "${small[@]}" --plugin "$plugin" --out r.csv --benchmark_out r.json
        has err 'adam/textbook/1K/threads:1 failed'
        has out FAILED
        same "$(cells r.csv rule)" adam
        same "$(grep -c textbook r.json)" 0
    done
}

test_a_plugin_that_declines_a_format_is_compared_in_f32() {
    echo '16 repeat 50' >tiny.txt
    FAULT=f32_only expect 0 --rule adam:zero_grads=1 --rule adam:zero_grads=1,state=int8 \
        --model tiny.txt --threads 1 --variant scalar --plugin "$plugin" --out r.csv
    same "$(cells r.csv variant)" "scalar textbook scalar"
    same "$(cells r.csv checksum | cut -d ' ' -f 2)" -
    has out 'tiny.txt .* - .*×\*'
    has out '^textbook declined: '
}

test_ctrl_c_keeps_the_rows_so_far() {
    FAULT=interrupt expect 1 --rule sgd --size 16,1K,2K,4K --threads 1 --variant scalar \
        --plugin "$plugin" --out r.csv
    has err interrupted
    same "$(cells r.csv params), $(distinct r.csv repetitions)" "16 16 1024 1024, 1"
    cp r.csv kept
    FAULT=interrupt expect 1 --rule sgd --size 2K --plugin "$plugin" --out r.csv
    cmp r.csv kept
}

test_a_second_ctrl_c_stops_a_hung_plugin() {
    launcher=(timeout --signal=KILL 60)
    FAULT=hang expect 130 "${small[@]}" --plugin "$plugin" --out r.csv
}

aggregate() { sed -n "/\"sgd\/scalar.*_$1\"/,/}/s/.*\"real_time\": \(.*\),/\1/p" out; }
is_one() { awk "BEGIN { ratio = $1; exit !(ratio > 0.999 && ratio < 1.001) }"; }

test_google_benchmark_flags_work() {
    expect 0 --rule sgd --rule adam --size 1K --threads 1 --benchmark_filter='^sgd/scalar' \
        --benchmark_repetitions=7 --benchmark_min_time=13x --benchmark_format=json --out r.csv
    same "$(cells r.csv rule), $(cells r.csv repetitions)" "sgd, 7"
    same "$(grep -c '"name": "sgd/scalar/1K/threads:1"' out)" 7
    has out '"iterations": 13,'
    same "$(head -n 1 out)$(tail -n 1 out)" '{}'
    is_one "$(aggregate median) / 1024 / $(cells r.csv ns_per_param)"
    is_one "$(aggregate cv) * $(aggregate mean) / $(aggregate stddev)"
    expect 0 --rule sgd --rule adam --size 1K --threads 1 --variant scalar \
        --benchmark_filter=-sgd --benchmark_list_tests=true
    same "$(cat out)" adam/scalar/1K/threads:1
}

test_specs_that_differ_only_in_formats_take_turns_in_each_round() {
    FAULT=trace expect 0 --rule adam --rule adam:state=bf16 --size 1K --threads 1 \
        --plugin "$plugin" --benchmark_filter=textbook --benchmark_repetitions=20 --out r.csv
    (($(grep '^step on state' err | uniq | wc -l) >= 40)) || fail "$(uniq -c err)"
}

run_tests
