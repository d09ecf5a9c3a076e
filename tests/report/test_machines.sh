#!/bin/sh
# Which rows are one machine, one run and one level. The two real files have the same label.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"

zen1=$here/../../results/zen-1-2-cores.csv
zen4=$here/../../results/zen-4-2-cores.csv

two_cpus_under_one_name_are_two_machines() {
    run 0 "$zen1" "$zen4"
    has out "On large models, with all threads, AMD EPYC, 2 cores [avx512] is 1.86× as fast as AMD EPYC, 2 cores [avx2]"
    has out "takes 59.9 ms against 111 ms"
    has out "In cache, on one thread, AMD EPYC, 2 cores [avx512] is 3.70× as fast"
    lacks out "more than once"
    run 0 "Zen 1=$zen1" "Zen 4=$zen4"
    has out "Zen 4 is 1.86× as fast as Zen 1"
    # One name for both joins nothing.
    run 0 "same=$zen1" "same=$zen4"
    has out "same [avx512] is 1.86× as fast as same [avx2]"
}

any_feature_of_the_hardware_parts_machines() {
    made_up >a.csv
    for other in "l3=16777216:16.0 MiB of L3" "l2=524288:512 KiB of L2" "cores=8:8 cores" "variant=avx512:avx512"; do
        made_up "${other%%:*}" date=2027-02-01T00:00:00Z >b.csv
        run 0 a.csv b.csv
        has out "#2 alpha [${other#*:}]"
    done
    made_up design=Zen model=1 >a.csv
    made_up design=Zen model=2 >b.csv
    run 0 a.csv b.csv
    has out "#2 alpha [family 25 model 2 stepping 1]"
}

a_narrower_run_is_the_same_machine() {
    made_up >a.csv
    made_up date=2027-02-01T00:00:00Z | edit '$c["variant"] != "scalar" || $c["threads"] == 1 { next }' >b.csv
    run 0 a.csv b.csv
    lacks out "#2"
}

a_no_break_space_makes_no_other_machine() {
    made_up name="my box" >a.csv
    made_up name="$(printf '\302\240my\302\240box\302\240')" date=2027-02-01T00:00:00Z >b.csv
    run 0 a.csv b.csv
    has out "Speed of my box"
    lacks out "#2"
}

a_file_with_an_equals_sign_is_a_file() {
    made_up >lr=1.csv
    run 0 lr=1.csv
    has out "Speed of alpha"
    run 0 beta=lr=1.csv
    has out "Speed of beta"
    run 2 =lr=1.csv
}

no_ratio_mixes_two_runs() {
    made_up | grep -v ,avx2, >scalar.csv
    made_up date=2027-02-01T00:00:00Z slowdown=0.5 | grep -v ,scalar, >vector.csv
    run 0 scalar.csv vector.csv
    lacks out "×"
    made_up >both.csv
    run 0 both.csv vector.csv
    has out "adam at 0.100 ns per parameter. The avx2 code is 10.0× as fast as scalar"
    # Without dates, each file is a run.
    cut -d, -f1-34 scalar.csv >a.csv
    cut -d, -f1-34 vector.csv >b.csv
    run 0 a.csv b.csv
    lacks out "×"
}

a_level_takes_its_sizes_from_one_run() {
    made_up >a.csv
    made_up date=2027-02-01T00:00:00Z slowdown=4 | edit '$c["params"] != 4096 { next }' >b.csv
    run 0 a.csv b.csv
    has out "L2 0.800"
}

a_ratio_pairs_the_repetitions_of_a_round() {
    made_up | edit '$c["rule"] != "adam" || $c["params"] != 16384 || $c["threads"] > 1 { next }' |
        sed -e '1s/$/,relative_times/' -e '/avx2/s/$/,0.5 1 2/' -e '/scalar/s/$/,1 2 0.5/' >a.csv
    run 0 a.csv
    has out "20.0× as fast as scalar"
}

a_preempted_row_is_noisy_however_tight() {
    made_up | sed -e '1s/$/,preempted/' -e '2,$s/$/,4/' >a.csv
    run 0 a.csv
    has out "78 of 78 timings on alpha are noisy"
}

a_report_says_when_versions_differ() {
    made_up name=a >a.csv
    made_up name=b >b.csv
    run 0 a.csv b.csv
    lacks out "several versions"
    made_up name=b version=1.1.0 >b.csv
    run 0 a.csv b.csv
    has out "several versions of gradstep (1.0.0, 1.1.0)"
}

sizes_that_a_cache_helps_are_not_dram() {
    run 0 "one=$zen1" "four=$zen4" --csv -
    grep -q '^one,,momentum,,0,flat,1048576,all,2,avx2,between,' out || fail "1M counts as DRAM"
    grep -q '^one,,momentum,,0,flat,1048576,one,1,avx2,DRAM,' out || fail "one thread's 1M is DRAM"
    grep -q '^four,,sgd,,0,flat,4194304,one,1,avx512,between,' out || fail "4M counts as L3"
    run 0 "one=$zen1" "four=$zen4"
    has out "DRAM ≈0.641 1.81× ≈0.355 best"
    # With nothing larger to confirm it, twice the cache is not enough.
    grep -E '^format|,1048576,28,' "$zen1" >small.csv
    run 2 small.csv --params 7B
}

a_cache_that_is_only_claimed_is_no_level() {
    made_up | edit '{ $c["l3_bytes"] = 2^28 } $c["params"] == 4194304 && $c["rule"] == "adam" { $c["level"] = "L3" }' >a.csv
    run 0 a.csv --csv -
    grep -q ',adam,,0,flat,4194304,one,1,avx2,between,' out || fail "DRAM's speed counts as L3"
    grep -q ',adam,,0,flat,1048576,one,1,avx2,L3,' out || fail "L3 is lost"
}

check two_cpus_under_one_name_are_two_machines any_feature_of_the_hardware_parts_machines \
    a_narrower_run_is_the_same_machine a_file_with_an_equals_sign_is_a_file \
    no_ratio_mixes_two_runs a_level_takes_its_sizes_from_one_run \
    a_ratio_pairs_the_repetitions_of_a_round a_preempted_row_is_noisy_however_tight \
    a_report_says_when_versions_differ sizes_that_a_cache_helps_are_not_dram \
    a_cache_that_is_only_claimed_is_no_level a_no_break_space_makes_no_other_machine
