#!/bin/sh
# The regression gate of gradstep-report.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"

# scale CONDITION TIME SHARE: multiplies the times, and divides the share of the ceiling.
scale() {
    edit "$1 { t = $2; s = $3"'
        $c["ns_per_param"] *= t; $c["ns_low"] *= t; $c["ns_high"] *= t; $c["ceiling_fraction"] /= s }'
}

# In cache, a row's time and its ceiling's are each off by up to a tenth. In DRAM the two move
# together, by up to 2×, as a shared host's bandwidth does.
noisy() {
    draw='(x = (75 * x + 74) % 65537) / 65537' # the same in every awk
    scale "BEGIN { x = 1000 * $1 } "'$c["level"] != "DRAM"' "0.9 + 0.2 * $draw" "t / (0.9 + 0.2 * $draw)" |
        scale "BEGIN { x = 1000 * $1 } "'$c["level"] == "DRAM"' "0.7 + 0.7 * $draw" "0.97 + 0.06 * $draw"
}

# interrupt CONDITION: other programs took a CPU in most repetitions of those rows.
interrupt() { sed -e '1s/$/,preempted/' -e '2,$s/$/,0/' | edit "$1"' { $c["preempted"] = 7 }'; }

int8='$c["options"] ~ /int8/'
kernel='$c["rule"] == "sgd" && $c["variant"] == "avx2"'

gate() { run "$1" --baseline old.csv --max-slowdown "${2:-10}" new.csv; }

fails_for() {
    made_up cores=64 | noisy 1 >old.csv
    made_up cores=64 | noisy 2 | scale "$1" "${3:-1.5}" t >new.csv
    gate 1
    has out "FAILED: slower: $2"
}

noise_passes_and_a_slower_kernel_fails() {
    for seed in 1 2 3 4 5; do
        made_up cores=64 | noisy "$seed" >old.csv
        made_up cores=64 | noisy "1$seed" >new.csv
        gate 0
        made_up cores=64 | noisy "1$seed" | scale "$kernel" 1.3 1.3 >new.csv
        gate 1
        has out "FAILED: slower: sgd on avx2."
    done
}

a_slowdown_along_any_one_line_fails() {
    fails_for '$c["workload"] == "gpt2"' "every rule for gpt2."
    fails_for '$c["workload"] == "gpt2"' "every rule for gpt2." 100
    fails_for '$c["level"] == "DRAM"' "every rule in DRAM"
    fails_for '$c["level"] == "DRAM"' "every rule in DRAM" 5
    fails_for '$c["level"] == "L1"' "every rule in L1"
    fails_for '$c["threads"] == 16' "every rule with 16 threads; every rule with 1 of 16 threads."
    fails_for '$c["workload"] == "resnet20"' "every rule for resnet20."
    fails_for "$int8" "adam:state=int8."
    fails_for '$c["variant"] == "scalar"' "every rule on scalar."
    fails_for "$kernel"' && $c["level"] == "L2"' "sgd on avx2 in L2." 2
    fails_for 1 "every rule."
}

not_judged() {
    gate 2
    has out "too unsteady to rule out a slowdown of: ${1:-}"
    lacks out Passed
}

one_case_must_stand_out_from_its_luck() {
    one_case="$kernel"' && $c["params"] == 65536 && $c["threads"] == 1'
    made_up >old.csv
    made_up | scale "$one_case" 1.5 t >new.csv
    gate 0
    made_up | scale "$one_case" 2 t >new.csv
    not_judged "sgd for 64K on avx2 with 1 thread."
    made_up | scale "$one_case" 5 t >new.csv
    gate 1
    has out "FAILED: slower: sgd for 64K on avx2 with 1 thread."
}

some_nanoseconds_a_step_are_luck() {
    made_up >old.csv
    made_up | scale '$c["params"] == 1024' '1 + 40 / 1024 / $c["ns_per_param"]' t |
        grep -v ,scalar, >new.csv
    run 0 --baseline old.csv new.csv --common --max-slowdown 20
}

noise_that_could_hide_a_slowdown_is_no_pass() {
    made_up spread=0.5 >old.csv
    made_up spread=0.5 | scale "$int8" 1.48 t >new.csv
    not_judged
    has out adam:state=int8
    made_up >old.csv
    made_up | interrupt "$int8" >new.csv
    not_judged "adam:state=int8."
    # Steps that stayed on one thread don't speak for the others.
    made_up | interrupt '$c["threads_used"] > 1' >new.csv
    not_judged "every rule with 4 threads."
}

ceilings_that_moved_unevenly_are_noise() {
    made_up >old.csv
    made_up | scale "$int8" 1.25 t >new.csv
    gate 1
    made_up | scale "$int8" 1.25 t | scale "!($int8)" 1 '1.1 ^ (NR % 3 - 1)' >new.csv
    not_judged "adam:state=int8."
}

interrupted_cases_are_left_to_the_others() {
    some='$c["threads"] == 4 && $c["params"] > 1e6'
    made_up >old.csv
    made_up | scale "$some" 2 t | interrupt "$some" >new.csv
    gate 0
    made_up | scale "$some" 2 t | scale "$int8" 1.5 t | interrupt "$some" >new.csv
    gate 1
    has out "FAILED: slower: adam:state=int8."
}

the_best_of_several_runs_counts() {
    made_up >old.csv
    made_up date=2027-01-03T00:00:00Z slowdown=0.5 | interrupt 1 >new.csv
    made_up date=2027-01-02T00:00:00Z slowdown=2 >slow.csv
    run 1 --baseline old.csv new.csv slow.csv
    run 0 --baseline old.csv new.csv slow.csv old.csv
}

the_limit_is_the_users() {
    made_up >old.csv
    made_up | scale "$kernel" 1.3 1.3 >new.csv
    gate 0 31
    gate 1 27
    has out "sgd on avx2 SLOWER 18 of 18 +30.0% -23.1%"
    made_up | scale "$kernel" 1.7 1.7 >new.csv
    gate 0 80
}

a_machine_that_moved_is_not_called_a_slowdown() {
    made_up >old.csv
    made_up | scale 1 1.3 1 >new.csv
    gate 0
    made_up | scale 1 1 1.3 >new.csv
    gate 0
    made_up | scale '$c["level"] == "DRAM"' 5 1 >new.csv
    not_judged
    has out "every rule in DRAM"
    # The memory got faster, and the step didn't.
    made_up | scale '$c["level"] == "DRAM"' 1 1.6 >new.csv
    not_judged
}

a_step_that_loses_its_threads_is_no_pass() {
    made_up >old.csv
    made_up | scale '$c["threads_used"] > 1' 2 1 | edit '{ $c["threads_used"] = 1 }' >new.csv
    not_judged "every rule with 4 threads."
    has out "used fewer threads in 31 cases"
    run 2 --baseline new.csv old.csv --only gpt2/threads:4
}

medians_raised_by_other_programs_fail_nothing() {
    made_up >old.csv
    made_up | edit '{ $c["ns_per_param"] *= 3; $c["ns_high"] *= 9; $c["ceiling_fraction"] /= 1.3 }' >new.csv
    gate 0
}

a_changed_checksum_fails_within_one_arithmetic() {
    made_up >old.csv
    made_up | edit "$kernel"' && $c["params"] == 4096 { $c["checksum"] = "x0bad" }' >new.csv
    gate 1
    has out "sgd/avx2/4K/threads:1"
    has out "the checksum changed in 2 cases"
    sed -e '1s/$/,arithmetic/' -e '2,$s/$/,2/' new.csv >revised.csv
    run 0 --baseline old.csv revised.csv
    has out "78 cases were not compared"
    run 0 old.csv revised.csv
    has out "compared only between runs that round alike"
    scale "$kernel" 1.5 t <revised.csv >new.csv
    gate 1
}

a_missing_case_is_no_pass_unless_left_out() {
    made_up >old.csv
    made_up | grep -v ,scalar, >new.csv
    gate 2
    has out "lacks 36 cases"
    has out "adam/scalar/1K/threads:1"
    lacks out Passed
    run 0 --baseline old.csv new.csv --common
    run 0 --baseline old.csv new.csv --only /avx2/
    run 2 --baseline old.csv new.csv --only ^sgd/
    made_up | grep -v ,avx2, >new.csv
    gate 2
    made_up | sed 4q >new.csv
    gate 2
    made_up | sed 4q | scale 1 3 3 >new.csv
    gate 1
    run 2 --baseline old.csv new.csv --only '('
}

a_size_that_the_sweep_added_may_be_missing() {
    made_up | sed -e '1s/$/,extended/' -e '/,67108864,/s/$/,1/' >old.csv
    made_up largest=16777216 >new.csv
    gate 0
}

judging_nothing_is_an_error() {
    made_up | grep -v ,sgd, >old.csv
    made_up | grep -v ,adam, >new.csv
    run 2 --baseline old.csv new.csv --common
    has out "no cases in common"
    made_up >old.csv
    run 2 --baseline old.csv old.csv --only nothing
    made_up emulated=1 >new.csv
    gate 2
    has out "emulator"
}

other_hardware_is_called_that() {
    cp "$here/../../results/zen-4-2-cores.csv" old.csv
    cp "$here/../../results/zen-1-2-cores.csv" new.csv
    gate 2
    has out "different hardware (32.0 MiB of L3, then 8.00 MiB of L3)"
    lacks out "FAILED"
}

machines_are_matched_by_name_only_when_several() {
    made_up name=runner1 >old.csv
    made_up name=runner2 | scale "$kernel" 1.3 1.3 >new.csv
    gate 1
    { made_up name=a && made_up name=b | scale 1 2 2; } >old.csv
    { made_up name=b | scale 1 2 2 && made_up name=a; } >new.csv
    gate 0
    made_up name=a >new.csv
    gate 2
    has out "lacks 78 cases"
    made_up name=a >old.csv
    { made_up name=a && made_up name=b | scale 1 2 2; } >new.csv
    gate 2
    has out '"b" has the baseline'
}

check noise_passes_and_a_slower_kernel_fails a_slowdown_along_any_one_line_fails \
    one_case_must_stand_out_from_its_luck some_nanoseconds_a_step_are_luck \
    noise_that_could_hide_a_slowdown_is_no_pass interrupted_cases_are_left_to_the_others \
    ceilings_that_moved_unevenly_are_noise the_best_of_several_runs_counts the_limit_is_the_users \
    a_machine_that_moved_is_not_called_a_slowdown a_step_that_loses_its_threads_is_no_pass \
    medians_raised_by_other_programs_fail_nothing \
    a_changed_checksum_fails_within_one_arithmetic a_missing_case_is_no_pass_unless_left_out \
    a_size_that_the_sweep_added_may_be_missing judging_nothing_is_an_error \
    other_hardware_is_called_that machines_are_matched_by_name_only_when_several
