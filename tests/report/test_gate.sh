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

# Every row's time and its ceiling's are each off by up to a fifth.
noisy() { scale "BEGIN { srand($1) } 1" "0.8 + 0.4 * rand()" "t / (0.8 + 0.4 * rand())"; }

kernel='$c["rule"] == "sgd" && $c["variant"] == "avx2"'

gate() { run "$1" --baseline old.csv --max-slowdown "${2:-10}" new.csv; }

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

the_limit_is_the_users() {
    made_up >old.csv
    made_up | scale "$kernel" 1.3 1.3 >new.csv
    gate 0 31
    gate 1 29
    has out "sgd avx2 SLOWER 18 +30.0% 0.0% -23.1%"
    has out "sgd scalar ok 18 +0.0% 0.0% +0.0%"
}

both_time_and_share_must_worsen() {
    made_up >old.csv
    made_up | scale 1 1.5 1 >new.csv
    gate 0
    has out "the ceiling slowed too"
    made_up | scale 1 1 1.5 >new.csv
    gate 0
}

one_disturbed_size_decides_nothing() {
    made_up >old.csv
    made_up | scale '$c["params"] == 4096' 20 20 >new.csv
    gate 0
}

medians_raised_by_other_programs_decide_nothing() {
    made_up >old.csv
    made_up | edit '{ $c["ns_per_param"] *= 3; $c["ns_high"] *= 9; $c["ceiling_fraction"] /= 2 }' >new.csv
    gate 0
}

a_change_within_the_runs_scatter_is_noise() {
    made_up >old.csv
    made_up | scale 1 'int(NR / 2) % 2 ? 2 : 0.7' t >new.csv
    gate 0
    has out "ok: within noise"
    has out "the noise is above the limit"
}

a_slowdown_in_cache_alone_fails() {
    made_up >old.csv
    made_up | scale "$kernel"' && $c["level"] ~ /L[12]/' 2 2 >new.csv
    gate 1
}

a_changed_checksum_fails() {
    made_up >old.csv
    made_up | edit "$kernel"' && $c["params"] == 4096 { $c["checksum"] = "x0bad" }' >new.csv
    gate 1
    has out "sgd, 4K avx2 1 thread"
    has out "the checksum changed in 2 cases"
}

judging_nothing_is_an_error() {
    made_up | grep -v ,sgd, >old.csv
    made_up | grep -v ,adam, >new.csv
    gate 2
    has err "no cases in common"
    made_up | sed 2q >new.csv
    gate 2
    has err "at least 3 cases"
    made_up | sed 2q | scale 1 3 3 >new.csv
    gate 1
    made_up emulated=1 >new.csv
    gate 2
}

machines_are_matched_by_name_only_when_several() {
    made_up name=runner1 >old.csv
    made_up name=runner2 | scale "$kernel" 1.3 1.3 >new.csv
    gate 1
    { made_up name=a && made_up name=b | scale 1 2 2; } >old.csv
    { made_up name=b | scale 1 2 2 && made_up name=a; } >new.csv
    gate 0
}

check noise_passes_and_a_slower_kernel_fails the_limit_is_the_users \
    both_time_and_share_must_worsen one_disturbed_size_decides_nothing \
    medians_raised_by_other_programs_decide_nothing a_change_within_the_runs_scatter_is_noise \
    a_slowdown_in_cache_alone_fails \
    a_changed_checksum_fails judging_nothing_is_an_error \
    machines_are_matched_by_name_only_when_several
