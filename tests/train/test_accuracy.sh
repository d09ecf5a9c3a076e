#!/bin/sh
# Mean test accuracy on Fashion-MNIST over five seeds. Skipped where that set is not installed.
# shellcheck disable=SC2016 # the dollar signs are awk's
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/../report/check.sh"
[ -d /usr/share/datasets/fashion-mnist ] || exit 77

# Each is held to the lowest of PyTorch's five seeds.
rules_reach_the_accuracy_of_pytorch() {
    for goal in sgd:lr=0.1/83.2 heavy_ball:lr=0.01/85.5 rmsprop/84.0 adam/86.5; do
        run 0 --rule "${goal%/*}" --seeds 5 --target 0
        awk -v lowest="${goal#*/}" 'END { exit !($4 + 0 >= lowest) }' out || fail "below $goal"
    done
}

formats_lose_at_most_three_tenths_of_a_point() {
    run 0 --study formats --seeds 5 --target 0
    awk '$1 == "adam" { f32 = $4 + 0 }
         $1 ~ /^adam:/ { formats++; if ($4 + 0 < f32 - 0.3) missed = 1 }
         END { exit missed || formats < 8 || f32 < 80 }' out || fail "a format fell short"
}

check rules_reach_the_accuracy_of_pytorch formats_lose_at_most_three_tenths_of_a_point
