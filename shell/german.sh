#!/usr/bin/env bash
# Fine-tune t5-small to summarize Debian's English package descriptions in German, on a CPU.
#
# usage: shell/german.sh Translation-en Translation-de [fairseq-train flags]
#
# One JSON Lines file can replace the two: see preprocess/debian.py --help. MODEL, OBJECTIVES, PAIRS and
# UPDATES choose another system, and FAMILY=3 trains on at most three packages of a family.
# Everything is written to $RUN (default: runs/german-t5). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_recipes.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained find_plugin
run=${RUN:-$ROOT/runs/german-t5} files=$(count_files "$@")
text=$run/text

[[ -f $text/corpora.yaml ]] || python3 "$ROOT/preprocess/debian.py" ${OBJECTIVES:+--auxiliary} \
    ${FAMILY:+--family-limit "$FAMILY"} "${@:1:files}" "$text"
train_recipe debian "$run/train" -- "${@:files+1}"
