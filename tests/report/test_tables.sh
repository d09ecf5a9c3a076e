#!/bin/sh
# The tables and findings of gradstep-report. Expected figures follow by hand from made_up.awk.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"

one_machine_gets_a_summary() {
    made_up >a.csv
    run 0 a.csv
    has out "In the L2 cache, one thread runs adam at 0.200 ns per parameter. The avx2 code is 10.0× as fast as scalar"
    has out "In DRAM, one adam step for gpt2 takes 62.2 ms on 4 threads (0.500 ns per parameter, 56.0 GB/s)"
    has out "DRAM 1.00 2.00× 100% memory 0.500 100% memory 56.0"
    has out "gpt2 1.00 - 100% memory 0.500 100% memory 56.0 62.2 ms"
    has out "That is 100% of the memory limit"
    has out "record only the memory limit"
    has out "Checksums agree"
    lacks out "≈0"
    made_up spread=0.2 >a.csv
    run 0 a.csv
    has out "L2 ≈0.200"
    has out "78 of 78 timings on alpha are noisy"
}

machines_meet_on_their_best_variants() {
    made_up name=slow variant=neon slowdown=2 largest=4194304 >a.csv
    made_up name=fast variant=avx512 >b.csv
    run 0 a.csv b.csv
    has out "- On large models, with all threads, fast is 2.00× as fast as slow. One adam step for gpt2 takes 62.2 ms against 124 ms."
    has out "- In cache, on one thread, fast is 2.00× as fast as slow"
    has out "#2 fast 2.00× 2.00× 2.00× 2.00× 17"
    has out "L2 0.400 2.00× 0.200 best"
    has out "4M 2.00 2.00× 1.00 best resnet20"
    has out "slow lacks 4 jobs that others ran (16M, 64M)"
    has out "Checksums agree: the machines computed the same weights"
}

many_machines_get_a_line_each_where_they_ran() {
    for n in 1 2 3 4 5 6 7 8 9 10 11 12; do made_up name="m$n" slowdown=2 | grep -v ,adam,; done >a.csv
    { made_up name=slow slowdown=2 && made_up name=fast; } >>a.csv
    run 0 a.csv
    has out "adam L1 #13 slow 1 thread 0.400 2.00× L1 #14 fast 1 thread 0.200 best L2 #13"
    has out "gpt2 #14 fast 4 threads 0.500 best"
    has out "m7 lacks 12 jobs that others ran (all of adam, all of adam:state=int8)"
}

a_difference_within_noise_is_none() {
    made_up name=a >a.csv
    for noise in "slowdown=1.04:a and b tie" "slowdown=1.2 spread=0.2:1.20× apart, but too noisy"; do
        # shellcheck disable=SC2086 # one or two settings
        made_up name=b ${noise%:*} >b.csv
        run 0 a.csv b.csv
        has out "${noise#*:}"
        lacks out "× as fast as"
        lacks out "best L2"
    done
}

machines_without_common_work_are_not_ranked() {
    made_up name=a | grep -v ,sgd, >a.csv
    made_up name=b | grep -v ,adam, >b.csv
    run 0 a.csv b.csv
    has out "No two machines ran the same rule"
    has out "a lacks 9 jobs that others ran (all of sgd)"
}

scalar_rows_never_stand_in_for_a_vector_variant() {
    made_up name=a >a.csv
    made_up name=b | grep -v ',avx2,.*,flat,4096,' >b.csv
    run 0 a.csv b.csv
    has out "b lacks 2 jobs that others ran (4K)"
}

a_differing_checksum_is_named() {
    made_up name=a >a.csv
    made_up name=b emulated=1 | edit '$c["params"] == 4096 { $c["checksum"] = "x0bad" }' >b.csv
    run 0 a.csv b.csv
    has out "Checksums DIFFER in 2 of 21"
    has out "adam, 4K a avx2 1 thread x0000040000001000 b avx2 1 thread x0bad"
}

emulated_rows_are_never_ranked() {
    made_up name=a >a.csv
    made_up name=b slowdown=2 >b.csv
    made_up name=emulator emulated=1 slowdown=0.001 >c.csv
    run 0 c.csv a.csv b.csv
    has out "with all threads, a is 2.00× as fast as b. One"
    has out "emulator ran under an emulator"
    lacks out "0.000200"
    run 2 c.csv --params 7B
}

the_newest_run_of_a_case_counts() {
    made_up date=2027-02-01T00:00:00Z ns=0.3 >new.csv
    made_up >old.csv
    run 0 new.csv old.csv
    has out "one thread runs adam at 0.300 ns"
    has out "measured more than once"
}

params_extrapolates_from_dram() {
    made_up name=big cores=16 gib=128 >a.csv
    made_up name=small total_gb=28 gib=64 >b.csv
    made_up name=cached | grep -v DRAM >c.csv
    run 0 a.csv b.csv c.csv --params 7B
    has out "adam for 7B parameters (extrapolated)"
    has out "7000000000 parameters need 104 GiB"
    has out "big 3.50 128 GiB yes 4 1.00× gpt2 small 7.00 64.0 GiB NO 1 2.00× (1.96 to 2.04) gpt2 cached no large size"
    run 0 b.csv --params 1.5b --rule adam:lr=0.01,state=int8
    has out "adam:state=int8 for 1.5b"
    has out "small 0.857 64.0 GiB yes"
    run 2 a.csv --params 7B --rule lion
    has err "no rows for lion (they have adam, adam:state=int8, sgd)"
    for bad in 7X 0 -1B "" 7BB nan; do run 2 a.csv --params "$bad"; done
}

peers_stand_beside_us() {
    made_up peer=rival ns=0.1 >a.csv
    run 0 a.csv
    has out "as fast as rival. Of"
    has out "1K, 1 thread 0.100 0.300 3.00×"
    has out "gpt2, 4 threads 0.500 0.500 tie"
    has out "adam:state=int8 gpt2, 1 thread 0.571 1.00 1.75× (f32)"
    has out "x86_64 avx2"
}

a_faster_peer_is_admitted_but_is_not_our_variant() {
    made_up peer=rival | edit '$c["variant"] == "rival" && $c["params"] == 1024 {
        $c["ns_per_param"] = $c["ns_low"] = $c["ns_high"] = 0.1 }' >a.csv
    run 0 a.csv
    has out "loses 2. The worst is 0.50× (adam, 1K, 1 thread)"
    has out "adam L1 0.200"
}

a_drift_that_slows_both_alike_hides_no_difference() {
    made_up peer=rival ns=0.1 spread=0.6 >a.csv
    run 0 a.csv
    has out "1K, 1 thread ≈0.100 ≈0.300 3.00×"
    # A peer that is ahead at the fast end only has not been beaten.
    made_up peer=rival ns=0.1 spread=0.6 | edit '$c["variant"] == "rival" { $c["ns_low"] = 0.01 }' >a.csv
    run 0 a.csv
    has out "1K, 1 thread ≈0.100 ≈0.300 tie"
}

the_fastest_peer_of_each_case_comes_first() {
    {
        made_up peer=slow | edit '$c["variant"] == "slow" { $c["ns_per_param"] = $c["ns_low"] = $c["ns_high"] = 9 }'
        made_up peer=quick | edit '$c["variant"] != "quick" || $c["rule"] != "adam" || $c["params"] > 4096 { next }
            { $c["ns_per_param"] = $c["ns_low"] = $c["ns_high"] = $c["params"] == 1024 ? 0.1 : 0.2 }'
    } >a.csv
    run 0 a.csv
    has out "as fast as the fastest other optimizer in each comparison. Of 40"
    has out "40 comparisons, it wins 36, ties 2 and loses 2. The worst is 0.50× (adam, 1K, 1 thread). - On average"
    has out "as fast as slow. Of"
    has out "1K, 1 thread 0.200 0.50× 9.00 45.0× 0.100 0.50×"
    has out "4K, 1 thread 0.200 tie (1.00×) 9.00 45.0× 0.200 tie"
}

peers_are_compared_within_their_own_run() {
    made_up peer=rival >race.csv
    made_up date=2027-02-01T00:00:00Z slowdown=0.5 >later.csv
    run 0 race.csv later.csv
    has out "1K, 1 thread 0.200 0.600 3.00×"
}

ranks_scale_and_a_straggler_is_named() {
    run 0 "$here/format-1.csv"
    has out "Split over 4 MPI ranks with 1 thread each, one adam step for 64M parameters takes 33.6 ms"
    has out "avx2 2 × 1 1 41.9 ms 1.60× tie (1.00×) none"
    has out "avx2 4 × 1 2 33.6 ms 2.00× - host of rank 2, 1.60× as long"
    has out "One slow host holds back 1 of 1 timing"
}

results_of_format_1_stay_readable() {
    run 0 "$here/format-1.csv" --params 1B
    has out "need 14.9 GiB"
    has out "Stored, 2 cores 0.625 16.0 GiB NO 2 64M"
    cut -d, -f1-26 "$here/format-1.csv" | head -n 1 >core.csv
    made_up | sed 1d | cut -d, -f1-26 >>core.csv
    run 0 core.csv
    has out "one thread runs adam at 0.200 ns"
}

bad_usage_exits_2() {
    made_up >a.csv
    run 2
    run 2 a.csv --nonsense
    run 2 a.csv --max-slowdown 5
    run 2 missing.csv
    has err "missing.csv"
    run 0 --help
    has out "Examples:"
}

check one_machine_gets_a_summary machines_meet_on_their_best_variants \
    many_machines_get_a_line_each_where_they_ran \
    a_difference_within_noise_is_none machines_without_common_work_are_not_ranked \
    scalar_rows_never_stand_in_for_a_vector_variant a_differing_checksum_is_named \
    emulated_rows_are_never_ranked the_newest_run_of_a_case_counts params_extrapolates_from_dram \
    peers_stand_beside_us a_faster_peer_is_admitted_but_is_not_our_variant \
    a_drift_that_slows_both_alike_hides_no_difference the_fastest_peer_of_each_case_comes_first \
    peers_are_compared_within_their_own_run ranks_scale_and_a_straggler_is_named \
    results_of_format_1_stay_readable bad_usage_exits_2
