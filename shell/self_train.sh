#!/usr/bin/env bash
# Train on cross-lingual pairs that a pre-trained model makes itself, as a step before finetune.sh.
#
# usage: shell/self_train.sh DATA_BIN PRETRAINED SAVE_DIR SOURCE_LANG TARGET_LANG [fairseq-train flags]
#
# The model translates the summaries of the source language's monolingual corpora, up to $PAIRS of
# them (default: a million), and learns to write those translations from the articles. It takes the
# flags of finetune.sh. Then fine-tune from SAVE_DIR/checkpoint_last.pt on the real pairs.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 5 "$@"
find_plugin
made=$3/translated corpus=summaries/$4-$5/translated

if [[ ! -d $made/$corpus ]]; then
    mkdir -p -- "$made"
    for side in source target; do # not `head`, which would cut the pipe
        mixlingual decode "$1" "summaries/$4-$4" train $side | sed -n "1,${PAIRS:-1000000}p" >"$made/$side.$4"
    done
    mixlingual summarize "$2" --objective mt -s "$4" -t "$5" --beam 1 --no-repeat-ngram-size 3 \
        --batch-size 256 --input "$made/target.$4" --output "$made/target.$5"
    cp -- "${1##*:}"/{dict.txt,vocabulary.json} "$made"
    "$ROOT/shell/binarize.sh" "$made" "$corpus" train "$made/source.$4" "$made/target.$5"
fi

exec "$ROOT/shell/finetune.sh" "$made" "${@:2}" --corpora translated --disable-validation
