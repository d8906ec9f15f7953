#!/usr/bin/env bash
# Write English headlines for Chinese news with no labelled cross-lingual pair, and score on Gigaword.
#
# usage: shell/news.sh GIGAWORD_CLONE REUTERS_CLONE PARALLEL [fairseq-train flags]
#
# The clones are of KelleyYin/Cross-lingual-Summarization and duynht/financial-news-dataset. PARALLEL
# is a table with the fields en and zh, or an English and a Chinese file. MODEL is best the
# pretrained.pt that shell/dialogsumx.sh leaves for Chinese. For one that lacks Chinese, set DICTIONARY
# and PRETRAIN_MINUTES. MINUTES, OBJECTIVES and UPDATES choose another system.
# Everything is written to $RUN (default: runs/news). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_recipes.sh"
expect_arguments 3 "$@"
EXTRAS=pretrained find_plugin
run=${RUN:-$ROOT/runs/news} files=$(count_files "$@")
text=$run/text

[[ -f $text/corpora.yaml ]] ||
    python3 "$ROOT/preprocess/news.py" "$1" "$2" "$text" --cased --parallel "${@:3:files-2}"
train_recipe gigaword "$run/train" -- "${@:files+1}"
