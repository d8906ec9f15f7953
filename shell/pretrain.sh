#!/usr/bin/env bash
# Pre-train one Transformer on the five objectives, with the settings of Xu et al. (2020).
#
# usage: shell/pretrain.sh DATA_BIN SAVE_DIR [fairseq-train flags]
#
# It trains those of mlm, dae, ms, cmlm and mt that DATA_BIN has a corpus for, or cls if it has only
# cross-lingual summaries, and logs which it chose.
# A flag that you give replaces the one below, and no other: with a smaller --max-update, also give
# --warmup-steps and --decay-steps. Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 2 "$@"
find_plugin

# The paper gives no mixing ratios, batch size, decay or length of training. Those are ours.
exec fairseq-train "$1" --save-dir "$2" --user-dir "$(mixlingual user-dir)" \
    --required-batch-size-multiple 1 \
    --task mixlingual --objectives auto \
    --arch mixlingual_base --dropout 0.1 --criterion mixlingual_loss \
    --optimizer radam --adam-betas 0.9,0.999 \
    --lr 1e-3 --lr-scheduler tri_stage --init-lr-scale 1e-6 --warmup-steps 16000 \
    --decay-steps 284000 --final-lr-scale 0.01 --max-update 300000 \
    --max-tokens 8192 --clip-norm 1 \
    --save-interval-updates 2000 --keep-interval-updates 5 --no-epoch-checkpoints \
    --log-format json --tensorboard-logdir "$2/tensorboard" \
    "${@:3}"
