#!/usr/bin/env bash
# Learn to write an arXiv paper's title from its TL;DR in the other language, within an hour on a CPU.
#
# usage: shell/arxiv.sh PAPERS_DIR [fairseq-train flags]
#
# PAPERS_DIR is the `papers` folder of `git clone https://github.com/qhduan/cn-chat-arxiv`.
# Everything is written to $RUN (default: runs/arxiv). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_small.sh"
expect_arguments 1 "$@"
find_plugin
run=${RUN:-$ROOT/runs/arxiv}

stage "Preparing the corpus"
[[ -f $run/text/corpora.yaml ]] || python3 "$ROOT/preprocess/arxiv.py" "$1" "$run/text"
mixlingual prepare "$run/text/corpora.yaml" "$run/data-bin"

stage "Pre-training" # without the TL;DR pairs, which are three times as long as title pairs
read -ra steps < <(schedule 11000)
logged "$run/pretrained/train.log" "$ROOT/shell/pretrain.sh" "$run/data-bin" "$run/pretrained" \
    "${SMALL_PRETRAINING[@]}" "${steps[@]}" --corpora abstracts,titles,papers "${@:2}"

for direction in en-zh zh-en; do
    stage "Fine-tuning $direction"
    read -ra steps < <(schedule 1500)
    logged "$run/$direction/train.log" "$ROOT/shell/finetune.sh" "$run/data-bin" \
        "$run/pretrained/checkpoint_last.pt" "$run/$direction" "${direction%-*}" "${direction#*-}" \
        "${SMALL_FINETUNING[@]}" "${steps[@]}" "${@:2}"
done

stage "Summarizing the test split"
for direction in en-zh zh-en; do
    text=$run/text/papers.$direction out=$run/$direction lang=${direction#*-}
    "$ROOT/shell/generate.sh" "$run/data-bin" "$out/checkpoint_best.pt" "${direction%-*}" "$lang" \
        "$out/test.txt" "${SMALL_DECODING[@]}"
    mixlingual baseline constant --train-ref "$text.train.target" --lang "$lang" \
        --input "$text.test.source" --output "$out/constant.txt"
    show_samples "$text.test.source" "$text.test.target" "$out/test.txt"
    for system in test constant; do
        printf '\n%s\n' "$out/$system.txt"
        "$ROOT/shell/evaluate.sh" "$text.test.target" "$out/$system.txt" "$lang"
    done
done
stage "Done"
