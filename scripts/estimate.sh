#!/usr/bin/env bash
# Usage: scripts/estimate.sh
# Estimates, with llvm-mca, the cycles that the main loops take on CPUs that are not at hand. These
# are a model's figures for data in L1, not measurements. Runs on an x86-64 host.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

build=$root/build-estimate

# main_loop ARCH SET KERNEL: the kernel's first loop, which does the bulk of a long tensor.
main_loop() {
    local objdump=objdump
    [[ $1 == x86_64 ]] || objdump=$1-linux-gnu-objdump
    "$objdump" --no-show-raw-insn --disassemble="$3" "$build/$1/src/libkernels_$2.a" | awk -F '\t' '
        found || $1 !~ /^ *[0-9a-f]+:$/ { next }
        {
            gsub(/[ :]/, "", $1); line_at[$1] = ++lines
            text = $2 " " $3; target = ""
            if (match(text, /[0-9a-f]+ <.*/) && text !~ /#/) {
                split(substr(text, RSTART), words, " "); target = words[1]
                text = substr(text, 1, RSTART - 1) "loop"
            }
            code[lines] = text
        }
        target in line_at {
            print "loop:"
            for (i = line_at[target]; i <= lines; i++) print code[i]
            found = 1
        }'
}

# estimate CPU ARCH SET LANES
estimate() {
    local cpu=$1 arch=$2 set=$3 lanes=$4 rule loop stores parameters spills
    local -A arrays_stored=([adam]=3 [rmsprop]=2 [sgd]=1)
    for rule in adam rmsprop sgd; do
        loop=$(main_loop "$arch" "$set" "${rule}_$set")
        stores=$(awk '/^stp +q/ { n += 2 } /^stu?r +q/ || /^vmovups +%[yz]mm.*\(/ { n++ }
            END { print n }' <<<"$loop")
        parameters=$((stores * lanes / arrays_stored[$rule]))
        spills=$(grep -cE '\[sp|\(%r[sb]p\)' <<<"$loop" || true)
        llvm-mca-19 -mtriple="$arch" -mcpu="$cpu" -iterations=1000 -json <<<"$loop" |
            jq -r --arg row "$cpu | $set | $rule" --argjson parameters "$parameters" \
                --arg spills "$spills" '
                .TargetInfo.Resources as $units | .CodeRegions[0] |
                (.SummaryView.TotalCycles / .SummaryView.Iterations) as $cycles |
                (.Instructions | length) as $totals |
                (.ResourcePressureView.ResourcePressureInfo |
                    map(select(.InstructionIndex == $totals)) | max_by(.ResourceUsage)) as $busiest |
                "| \($row) | \($cycles / $parameters * 100 | round / 100) | " +
                "\($units[$busiest.ResourceIndex] | sub("[^!-~]"; "")), " +
                "\($busiest.ResourceUsage / $cycles * 100 | round)% | \($spills) |"'
    done
}

install_packages gcc libc6-dev meson ninja-build g++-aarch64-linux-gnu jq llvm-19
library_only=(-Dprograms=disabled -Dtests=disabled -Dmpi=disabled)
configure "$root" "$build/x86_64" "${library_only[@]}"
configure "$root" "$build/aarch64" "${library_only[@]}" --cross-file "$root/scripts/cross/aarch64.ini"
compile "$build/x86_64" src/libkernels_{avx2,avx512}.a
compile "$build/aarch64" src/libkernels_neon.a

echo "| CPU | kernels | rule | estimated cycles a parameter | busiest unit | stack accesses |"
echo "| --- | --- | --- | --- | --- | --- |"
for cpu in neoverse-n1 neoverse-v1 neoverse-v2; do estimate "$cpu" aarch64 neon 4; done
# LLVM's Sapphire Rapids never waits for its divider. Its Ice Lake does, so that stands beside it.
for cpu in sapphirerapids icelake-server; do
    estimate "$cpu" x86_64 avx512 16
    estimate "$cpu" x86_64 avx2 8
done
