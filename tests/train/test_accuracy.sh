#!/bin/sh
# Usage: test_accuracy.sh GRADSTEP-TRAIN formats | SPEC PYTORCHS-ACCURACY
# Mean test accuracy on Fashion-MNIST. Skipped where that set is not installed.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
spec=$2
goal=${3:-}
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"
[ -d /usr/share/datasets/fashion-mnist ] || skip "no Fashion-MNIST"

# A run's last accuracy varies by a point or two with the seed, so five seeds can't settle this.
the_rule_comes_within_three_tenths_of_a_point_of_pytorch() {
    run 0 --rule "$spec" --seeds 25 --target 0 --threads 1
    awk -v goal="$goal" 'END { exit !($4 + 0.3 >= goal) }' out || fail "$spec is below $goal"
}

formats_lose_at_most_three_tenths_of_a_point() {
    run 0 --study formats --seeds 5 --target 0 --threads 1
    awk '$1 == "adam" { f32 = $4 + 0 }
         $1 ~ /^adam:/ { formats++; if ($4 + 0 < f32 - 0.3) missed = 1 }
         END { exit missed || formats < 8 || f32 < 80 }' out || fail "a format fell short"
}

if [ "$spec" = formats ]; then
    check formats_lose_at_most_three_tenths_of_a_point
else
    check the_rule_comes_within_three_tenths_of_a_point_of_pytorch
fi
