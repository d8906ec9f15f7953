#!/usr/bin/env bash
# Fine-tune a UniLM to summarize, with the CNN/DailyMail or the Gigaword settings of Dong et al. (2019).
#
# usage: shell/unilm_finetune.sh cnndm|gigaword DATA_BIN START SAVE_DIR [fairseq-train flags]
#
# START is a UniLM checkpoint (a .pt file), a BERT (a Hugging Face name or a folder), or `none`.
# A flag that you give replaces the one below, and no other: with a small --max-update, also give
# --warmup-updates and --total-num-update. Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 4 "$@"
EXTRAS=unilm find_plugin

# The schedules last the 30 epochs of each corpus. Their warm-up and their rate are ours.
case $1 in
cnndm) recipe=(--max-source-positions 640 --max-target-positions 128 --batch-size 32 --total-num-update 270000) ;;
gigaword) recipe=(--max-source-positions 192 --max-target-positions 64 --batch-size 64 --total-num-update 1790000 --epoch-size 3803957) ;;
*) fail "unknown recipe $1; choose cnndm or gigaword" ;;
esac
case $3 in
none) ;;
*.pt) recipe+=(--finetune-from-model "$3") ;;
*) recipe+=(--bert "$3") ;;
esac

exec fairseq-train "$2" --save-dir "$4" --user-dir "$(mixlingual user-dir)" \
    --required-batch-size-multiple 1 \
    --task unilm --objectives ms --target-mask-prob 0.7 \
    --arch unilm_large --max-positions 768 --criterion unilm_loss --label-smoothing 0.1 \
    --optimizer radam --weight-decay 0.01 --clip-norm 1 \
    --lr 3e-5 --lr-scheduler polynomial_decay --warmup-updates 4000 --max-epoch 30 \
    --best-checkpoint-metric rouge1 --maximize-best-checkpoint-metric \
    --save-interval-updates 5000 --keep-interval-updates 2 --no-epoch-checkpoints \
    --log-format json --tensorboard-logdir "$4/tensorboard" \
    "${recipe[@]}" "${@:5}"
