#!/usr/bin/env bash
# Fine-tune t5-small to write a German TL;DR of an English abstract, and score it on X-SciTLDR.
#
# usage: shell/xscitldr.sh XSCITLDR_CLONE [fairseq-train flags]
#
# MODEL, OBJECTIVES, UPDATES and TARGET (de; or it or zh) choose another system.
# Everything is written to $RUN (default: runs/xscitldr). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_recipes.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained find_plugin
run=${RUN:-$ROOT/runs/xscitldr} TARGET=${TARGET:-de} references=()
text=$run/text

[[ -f $text/corpora.yaml ]] ||
    python3 "$ROOT/preprocess/xscitldr.py" "$1" "$text" --lang "$TARGET" ${OBJECTIVES:+--auxiliary}
train_recipe xscitldr "$run/train" -- "${@:2}" || (($? == 3))

stage "Scoring against all references"
for file in "$text"/test.target*; do references+=(--ref "$file"); done
mixlingual score "${references[@]}" --hyp "$run/train/outputs/model.txt" --lang "$TARGET"
