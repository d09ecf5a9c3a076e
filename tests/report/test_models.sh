#!/bin/sh
# Real models, by name and from .safetensors files, as --params shows them.
program=$1
# shellcheck source=tests/report/check.sh
. "$(dirname "$0")/check.sh"

# safetensors JSON: a file with that header, and no weights.
safetensors() {
    bytes=$(printf %s "$1" | wc -c)
    # shellcheck disable=SC2059 # the format holds the length
    printf "\\$(printf %o $((bytes % 256)))\\$(printf %o $((bytes / 256)))\\0\\0\\0\\0\\0\\0%s" "$1"
}

tensor() { printf '"%s":{"dtype":"%s","shape":[%s],"data_offsets":[0,0]}' "$@"; }

has_params() {
    made_up >results.csv
    run 0 results.csv --params "$1"
    has out " $2 parameters need"
}

refuses() {
    made_up >results.csv
    run 2 results.csv --params "$1"
    has err "$2"
}

built_in_models_have_their_published_counts() {
    has_params bert-base 109482240
    has_params Llama-3.2-1B 1235814400
    has out "need 18.4 GiB"
    has_params llama-3-8b 8030261248
    refuses llama-4 "neither a model (mlp, resnet20"
}

a_timed_or_small_model_is_not_scaled_from_dram() {
    has_params resnet20 269722
    has out "yes 4 resnet20"
    has_params mlp 101770
    has out "yes 4 64K"
}

a_header_gives_its_tensors_of_floats() {
    safetensors "{\"__metadata__\":{\"format\":\"pt\"},$(tensor w BF16 1000,64),$(tensor b F32 64),$(tensor s F16 ''),$(tensor none F32 0,5),$(tensor ids I64 1,512)}   " >net.SafeTensors
    has_params net.SafeTensors 64065
    has err "leaving out 1 tensor of integers"
}

a_folder_gives_its_shards_once() {
    mkdir llama
    safetensors "{$(tensor a F32 1000)}" >llama/model-00001-of-00002.safetensors
    refuses llama "is one of 2 shards, but the folder has 1"
    safetensors "{$(tensor b F32 24)}" >llama/model-00002-of-00002.safetensors
    safetensors "{$(tensor all F32 1024)}" >llama/consolidated.safetensors
    has_params llama/ 1024
    has out "adam for llama (extrapolated)"
    mkdir twice empty
    safetensors "{$(tensor a F32 10)}" | tee twice/a.safetensors >twice/model.safetensors
    refuses twice 'tensor "a" is in an earlier file too'
    has_params twice/model.safetensors 10
    has out "adam for twice (extrapolated)"
    refuses empty "no .safetensors file"
}

a_bad_header_is_refused_with_its_cause() {
    safetensors "{$(tensor a F32 10)}" | head -c 30 >m.safetensors
    refuses m.safetensors "cut off: its header has 22 of"
    printf abc >m.safetensors
    refuses m.safetensors "cut off before its header"
    printf '\377\377\377\377\377\377\377\377{}' >m.safetensors
    refuses m.safetensors "over 100 MB"
    echo "version https://git-lfs.github.com/spec/v1" >m.safetensors
    refuses m.safetensors "Git LFS pointer"
    for bad in '{"a":|not JSON' '[1]|not a JSON object' '{"a":{"shape":[1]}}|lacks a dtype' '{}|has no tensor' \
        "{$(tensor a F32 -1)}|whole numbers" "{$(tensor a F32 1.5)}|whole numbers" \
        "{$(tensor a F32 4294967296,4294967296)}|2^44"; do
        safetensors "${bad%|*}" >m.safetensors
        refuses m.safetensors "${bad#*|}"
    done
}

check built_in_models_have_their_published_counts \
    a_timed_or_small_model_is_not_scaled_from_dram a_header_gives_its_tensors_of_floats \
    a_folder_gives_its_shards_once a_bad_header_is_refused_with_its_cause
