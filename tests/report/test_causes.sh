#!/bin/sh
# Limits, scores, and why one machine is faster. Expected figures follow by hand from made_up.awk.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"

# 6× in cache: 1.5 from the clock, 2 from the work in a cycle, and 2 from wider vectors.
fast() { made_up name=fast design=New variant=avx512 narrow=avx2 ghz=4.5 ns=0.1 rule=adamw core_gb=56 total_gb=56 "$@"; }
slow() { made_up name=slow design=Old ghz=3 ns=0.6 rule=adamw core_gb=14 total_gb=28 "$@"; }

a_ratio_is_split_into_its_causes() {
    fast >a.csv
    slow >b.csv
    run 0 a.csv b.csv
    has out "fast is 6.00× as fast as slow"
    has out "the clock gives 1.50× (4.50 against 3.00 GHz). The work per cycle gives 2.00×, with both on avx2. Vector width gives 2.00× (avx512 against avx2)."
    has out "memory bandwidth gives 2.00× (56.0 against 28.0 GB/s). How fully the step uses the bandwidth gives 1.00×."
    has out "One thread alone moves 56.0 against 14.0 GB/s. To reach 95% of its bandwidth, the first machine needs 1 of 4 threads, and the second 4 of 4"
}

files_without_a_clock_get_what_can_be_said() {
    fast >a.csv
    slow design= variant=neon >b.csv
    run 0 a.csv b.csv
    has out "together give 6.00×, with both on scalar"
    has out "Vector width gives 1.00× (avx512 against neon)"
    grep -v ,scalar, b.csv >c.csv
    run 0 a.csv c.csv
    has out "They share no instruction set"
}

three_machines_get_a_table_of_causes() {
    { fast && slow && slow name=middle ns=0.3 ghz=4 total_gb=42; } >a.csv
    run 0 a.csv
    has out "#1 fast 2.00× 1.00× 1.50× 2.00× 2.00× #3 middle 1.50× 1.00× 1.33× 1.50× 1.00×"
}

one_variant_compares_like_with_like() {
    { fast && slow; } >a.csv
    run 0 a.csv --variant AVX2
    has out "In cache, on one thread, fast is 3.00× as fast as slow"
    has out "Both run avx2"
    run 2 a.csv --variant neon
    has err "none of the files"
}

a_row_stands_beside_its_limit() {
    slow >a.csv
    run 0 a.csv
    has out "at 0.600 ns per parameter (1.80 cycles at 3.00 GHz)"
    has out "95% of the divider limit"
    lacks out "record only the memory limit"
    has out "DRAM 2.00 3.00× 95% memory"
}

the_scores_come_from_fixed_cases() {
    slow | edit '$c["params"] != 16384 && $c["workload"] != "gpt2" { $c["ns_per_param"] = $c["ns_low"] = $c["ns_high"] = 9 }' >a.csv
    run 0 a.csv
    has out "1.67 on one core in cache, 1.00 on the whole machine in DRAM."
    # Some of the cores are not the whole machine.
    slow | edit '{ $c["cores"] = 8 }' >a.csv
    run 0 a.csv
    has out "1.67 on one core in cache."
}

a_run_is_placed_among_known_ones() {
    mkdir known
    fast >known/fast.csv
    slow design= total_gb=14 >known/old-one.csv
    echo "a,b" >known/notes.csv
    slow date=2027-03-01T00:00:00Z >known/mine.csv
    slow ns=0.5 total_gb=35 >known/earlier.csv
    run 0 known/mine.csv --among=known
    has out "fast 2.00 10.0 avx512 4.50 slow 1.25 2.00 avx2 3.00 yours: slow 1.00 1.67 avx2 3.00 old-one 0.500 1.67 avx2 -"
    has err "leaving out notes.csv"
    [ "$(wc -l <out)" -le 12 ] || fail "more than a few lines"
    made_up >other.csv
    run 0 other.csv --among=known
    has out "gradstep-bench --quick"
    run 2 other.csv --among=nowhere
}

the_comparison_comes_as_csv() {
    { fast name==1+1 && slow; } >a.csv
    run 0 a.csv --csv out.csv
    has out.csv "'=1+1,New,adamw,,0,flat,16384,one,1,avx512,L2,0.1,0.099,0.101,1.6384e-06,4.5,0.45,divider,0.95,0,1,1,1,1"
    has out.csv "slow,Old,adamw,,0,gpt2,124439808,all,4,avx2,DRAM,1,0.99,1.01,0.12444,3,3,memory,0.95,0,2,1.9604,2.0404,0"
    [ "$(awk -F, '{ print NF }' out.csv | sort -u)" = 24 ] || fail "lines of different lengths"
    cp a.csv kept
    run 2 --csv a.csv kept
    cmp -s a.csv kept || fail "results were lost"
}

check a_ratio_is_split_into_its_causes files_without_a_clock_get_what_can_be_said \
    three_machines_get_a_table_of_causes one_variant_compares_like_with_like \
    a_row_stands_beside_its_limit the_scores_come_from_fixed_cases \
    a_run_is_placed_among_known_ones the_comparison_comes_as_csv
