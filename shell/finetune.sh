#!/usr/bin/env bash
# Fine-tune for cross-lingual summarization in one direction, with the settings of Xu et al. (2020).
#
# usage: shell/finetune.sh DATA_BIN PRETRAINED SAVE_DIR SOURCE_LANG TARGET_LANG [fairseq-train flags]
#
# PRETRAINED is a checkpoint, or `none` to train from scratch. A checkpoint brings its own --arch and
# sizes; `none` is mixlingual_base. SAVE_DIR/checkpoint_best.pt has the best valid ROUGE-1.
# A flag that you give replaces the one below, and no other: with a smaller --max-update, also give
# --warmup-steps and --decay-steps. Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 5 "$@"
find_plugin
start=(--finetune-from-model "$2")
[[ $2 != none ]] || start=(--arch mixlingual_base)

# The paper gives no batch size, decay or length of training. Those are ours.
exec fairseq-train "$1" "${start[@]}" --save-dir "$3" --user-dir "$(mixlingual user-dir)" \
    --required-batch-size-multiple 1 \
    --task mixlingual --objectives cls -s "$4" -t "$5" \
    --dropout 0.1 --criterion mixlingual_loss \
    --optimizer radam --adam-betas 0.9,0.999 \
    --lr 1e-3 --lr-scheduler tri_stage --init-lr-scale 0.1 --warmup-steps 16000 \
    --decay-steps 84000 --final-lr-scale 0.01 --max-update 100000 \
    --max-tokens 8192 --clip-norm 1 \
    --best-checkpoint-metric rouge1 --maximize-best-checkpoint-metric \
    --save-interval-updates 2000 --keep-interval-updates 5 --no-epoch-checkpoints \
    --log-format json --tensorboard-logdir "$3/tensorboard" \
    "${@:6}"
