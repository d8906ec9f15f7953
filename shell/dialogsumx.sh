#!/usr/bin/env bash
# Train T5 to summarize English dialogues in French or Chinese, and score it on DialogSumX.
#
# usage: shell/dialogsumx.sh CONVSUMX_CLONE [fairseq-train flags]
#
# TARGET is fr (the default), zh or uk. SUMMARIES names a table of further English pairs with the fields
# dialogue and summary, such as DialogSum's training set. For a language that T5 lacks, PARALLEL_TEXT=news
# names the translations news.en and news.zh, and DICTIONARY a dictionary. MODEL, MINUTES,
# PRETRAIN_MINUTES, OBJECTIVES and UPDATES choose another system.
# Everything is written to $RUN (default: runs/dialogsumx). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_recipes.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained,metrics find_plugin
run=${RUN:-$ROOT/runs/dialogsumx} TARGET=${TARGET:-fr} recipe=dialogsumx-zh
text=$run/text
[[ $TARGET != fr ]] || recipe=dialogsumx-fr

[[ -f $text/corpora.yaml ]] || python3 "$ROOT/preprocess/dialogsumx.py" "$1" "$text" --lang "$TARGET"
train_recipe "$recipe" "$run/train" -- "${@:2}" || (($? == 3))

stage "Scoring without the speakers' tags"
without_tags "$run/train/test.jsonl" >"$run/untagged.jsonl"
without_tags "$run/train/outputs/model.txt" >"$run/untagged.txt"
mixlingual score --ref "$run/untagged.jsonl" --ref-field target --hyp "$run/untagged.txt" \
    --lang "$TARGET" --xlsum
