#!/usr/bin/env bash
# Usage: scripts/estimate.sh
# Estimates the speed of the main loops on CPUs that are not at hand, with llvm-mca. Needs x86-64.
# The figures are cycles for one parameter, with the data in L1. They come from a model of each CPU.
# Each loop has several forms. x4, x2 and x1 take that many vectors at a time. r1 to r4 take four,
# and move that many of their square roots from the divider to the multiply-add units.
# The gain is the speed of the best form over that of the best of x4, x2 and x1.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
offer_help "$@"

build=$root/build-estimate
declare -A arch_of=([neon]=aarch64 [avx2]=x86_64 [avx512]=x86_64)
declare -A lanes_of=([neon]=4 [avx2]=8 [avx512]=16)
declare -A arrays_stored=([adam]=3 [rmsprop]=2 [sgd]=1)

# hot_loop SET KERNEL STORES: the code from a label to a branch back to it that runs straight
# through, and stores that many vectors outside the stack. Fails if there is none.
hot_loop() {
    local arch=${arch_of[$1]}
    "$arch-linux-gnu-objdump" --no-show-raw-insn --disassemble="$2" \
        "$build/$arch/src/libkernels_$1.a" | awk -F '\t' -v wanted="$3" '
        function stores(text) {
            if (text ~ /\[sp|\(%rsp\)/) return 0
            return text ~ /^stp +q/ ? 2 : text ~ /^stu?r +q|^vmovups +%[yz]mm.*\(/
        }
        found || $1 !~ /^ *[0-9a-f]+:$/ { next }
        {
            gsub(/[ :]/, "", $1); line_at[$1] = ++lines
            text = $2 " " $3; target = ""
            sub(/ +# .*/, "", text)
            if (text ~ /^(j|b|[ct]bn?z)/ && match(text, /[0-9a-f]+ <.*/)) {
                split(substr(text, RSTART), words, " "); target = words[1]
                text = substr(text, 1, RSTART - 1) "loop"
            }
            code[lines] = text
        }
        target in line_at {
            loop = "loop:"; stored = 0
            for (i = line_at[target]; i <= lines; i++) {
                if (i < lines && code[i] ~ /^(jmp|b|ret|call|bl) /) next
                loop = loop "\n" code[i]; stored += stores(code[i])
            }
            found = stored == wanted
        }
        END { if (found) print loop; exit !found }'
}

# estimate CPU SET RULE FORM: the form, its cycles a parameter and its busiest unit, as JSON.
estimate() {
    local cpu=$1 set=$2 rule=$3 form=$4 vectors=4 loop
    [[ $form != x* ]] || vectors=${form#x}
    loop=$(hot_loop "$set" "${rule}_${form}_$set" $((vectors * arrays_stored[$rule]))) ||
        fail "found no hot loop in ${rule}_${form}_$set"
    llvm-mca-19 -mtriple="${arch_of[$set]}" -mcpu="$cpu" -iterations=500 -json <<<"$loop" |
        jq --arg form "$form" --argjson parameters $((vectors * lanes_of[$set])) '
            .TargetInfo.Resources as $units | .CodeRegions[0] |
            (.SummaryView.TotalCycles / .SummaryView.Iterations) as $cycles |
            (.Instructions | length) as $totals |
            .ResourcePressureView.ResourcePressureInfo |
            map(select(.InstructionIndex == $totals)) | max_by(.ResourceUsage) |
            {form: $form, cycles: ($cycles / $parameters), busy: (.ResourceUsage / $cycles),
             unit: ($units[.ResourceIndex] | gsub("[^0-9A-Za-z]"; ""))}'
}

# row CPU SET RULE
row() {
    local form forms=(x4 x2 x1)
    [[ $3 == sgd ]] || forms+=(r1 r2 r3 r4)
    for form in "${forms[@]}"; do estimate "$@" "$form"; done |
        jq -r --slurp --arg names "$1 | $2 | $3" '
            def figure: (. * 100 | round) as $n | "\($n / 100 | floor).\("0\($n % 100)"[-2:])";
            min_by(.cycles) as $best | (.[:3] | min_by(.cycles)) as $plain |
            [$names, (.[range(7)] | if . then .cycles | figure else "" end),
             (if length > 3 then $plain.cycles / $best.cycles | figure + "×" else "" end),
             "\($best.form): \($best.unit), \($best.busy * 100 | round)%"] |
            "| \(join(" | ")) |"'
}

install_packages gcc libc6-dev meson ninja-build g++-aarch64-linux-gnu jq llvm-19
library_only=(-Dprograms=disabled -Dtests=disabled -Dmpi=disabled)
configure "$root" "$build/x86_64" "${library_only[@]}"
configure "$root" "$build/aarch64" "${library_only[@]}" --cross-file "$root/scripts/cross/aarch64.ini"
compile "$build/x86_64" src/libkernels_{avx2,avx512}.a
compile "$build/aarch64" src/libkernels_neon.a

echo "| CPU | kernels | rule | x4 | x2 | x1 | r1 | r2 | r3 | r4 | gain | best form: its busiest unit |"
echo "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |"
# LLVM's Ice Lake has one 512-bit FMA unit. Its Cascade Lake has the same divider and two.
for target in neoverse-{n1,v1,v2}:neon {icelake-server,sapphirerapids}:{avx512,avx2} \
    cascadelake:avx512; do
    for rule in adam rmsprop sgd; do row "${target%:*}" "${target#*:}" "$rule"; done
done
