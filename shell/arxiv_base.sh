#!/usr/bin/env bash
# Train the paper's full-size model on the corpus that arxiv.sh has prepared, in minutes on a GPU.
#
# usage: shell/arxiv_base.sh ARXIV_RUN [fairseq-train flags]
#
# Everything is written to ARXIV_RUN/base. Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_small.sh"
expect_arguments 1 "$@"
find_plugin
data=$1/data-bin run=$1/base
half=(--fp16 --fp16-init-scale 16) # with --normalize-before, bfloat16 diverges
nvidia-smi -L &>/dev/null || half=(--bf16)
shared_flags=("${half[@]}" --adam-betas "0.9,0.98" --label-smoothing 0.1 --num-workers 8 --keep-interval-updates 1)

stage "Pre-training"
logged "$run/pretrained/train.log" "$ROOT/shell/pretrain.sh" "$data" "$run/pretrained" "${shared_flags[@]}" \
    --normalize-before --input-scale 0.5 --objectives "$SMALL_MIXTURE" --max-tokens 16384 --lr 1.5e-3 \
    --validate-interval 99 --save-interval 99 \
    --max-update 4000 --warmup-steps 400 --hold-steps 2400 --decay-steps 1200 --final-lr-scale 0.03 "${@:2}"

for direction in en-zh zh-en; do
    stage "Fine-tuning $direction"
    text=$1/text/papers.$direction.test out=$run/$direction from=${direction%-*} to=${direction#*-}
    read -ra steps < <(schedule 400)
    logged "$out/train.log" "$ROOT/shell/finetune.sh" "$data" "$run/pretrained/checkpoint_last.pt" "$out" \
        "$from" "$to" "${shared_flags[@]}" "${steps[@]}" --lr 2e-4 --num-workers 0 \
        --max-tokens-valid 65536 --validate-interval 2 --save-interval 2 "${@:2}"
    mixlingual summarize "$out/checkpoint_best.pt" --input "$text.source" --output "$out/test.txt" \
        --raw --batch-size 256 --quiet "${SMALL_DECODING[@]}"
    "$ROOT/shell/evaluate.sh" "$text.target" "$out/test.txt" "$to"
done
stage "Done"
