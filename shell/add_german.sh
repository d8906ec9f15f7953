#!/usr/bin/env bash
# Add German to the model of shell/arxiv.sh, and summarize Debian's English descriptions in German.
#
# usage: shell/add_german.sh ARXIV_RUN Translation-en Translation-de [fairseq-train flags]
#
# ARXIV_RUN is the folder that shell/arxiv.sh wrote; it is only read. One JSON Lines file can
# replace the other two: see preprocess/debian.py --help.
# Everything is written to $RUN (default: runs/german). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_small.sh"
expect_arguments 2 "$@"
find_plugin
arxiv=$1 run=${RUN:-$ROOT/runs/german} raw=()
shift
while (($#)) && [[ $1 != -* ]]; do
    raw+=("$1")
    shift
done
for model in pretrained/checkpoint_last en-zh/checkpoint_best zh-en/checkpoint_best; do
    [[ -f $arxiv/$model.pt ]] || fail "$arxiv has no $model.pt; run shell/arxiv.sh first"
done
text=$run/text

# grow CHECKPOINT NAME: add German to the data-bin, if it is not there yet, and to a checkpoint.
grow() {
    mixlingual add-language "$text/corpora.yaml" "$run/data-bin" --lang de --pieces 2000 \
        --checkpoint "$arxiv/$1" --output "$run/grown/$2.pt"
}

stage "Adding German"
[[ -f $text/corpora.yaml ]] || python3 "$ROOT/preprocess/debian.py" "${raw[@]}" "$text"
mkdir -p -- "$run/data-bin"
[[ -f $run/data-bin/vocabulary.json ]] || cp -- "$arxiv/data-bin/vocabulary.json" "$run/data-bin"
grow pretrained/checkpoint_last.pt pretrained
mixlingual prepare "$text/corpora.yaml" "$run/data-bin"

stage "Checking that English and Chinese are unchanged"
for direction in en-zh zh-en; do
    grow "$direction/checkpoint_best.pt" "$direction"
    langs=("${direction%-*}" "${direction#*-}") out=$run/grown/$direction
    "$ROOT/shell/generate.sh" "$arxiv/data-bin" "$arxiv/$direction/checkpoint_best.pt" \
        "${langs[@]}" "$out.before" "${SMALL_DECODING[@]}"
    "$ROOT/shell/generate.sh" "$arxiv/data-bin:$run/data-bin" "$out.pt" \
        "${langs[@]}" "$out.after" "${SMALL_DECODING[@]}"
    cmp -- "$out.before" "$out.after" || fail "adding German changed the $direction summaries"
    echo "$direction: all $(($(wc -l <"$out.after"))) test summaries are unchanged"
done

# train NAME CHECKPOINT RATE
train() {
    stage "Training $1"
    read -ra steps < <(schedule 1200)
    logged "$run/$1/train.log" "$ROOT/shell/finetune.sh" "$run/data-bin" "$2" "$run/$1" en de \
        "${SMALL_FINETUNING[@]}" "${steps[@]}" --lr "$3" --max-source-positions 48 "${@:4}"
    "$ROOT/shell/generate.sh" "$run/data-bin" "$run/$1/checkpoint_best.pt" en de "$run/$1.txt" \
        "${SMALL_DECODING[@]}"
}
train finetuned "$run/grown/pretrained.pt" 2e-3 "$@"
train scratch none 2e-3 "$@"

stage "Scoring the test split"
mixlingual baseline constant --train-ref "$text/train.target" --lang de \
    --input "$text/test.source" --output "$run/constant.txt"
mixlingual baseline lead --tune-on "$text/valid.source" "$text/valid.target" --lang de \
    --input "$text/test.source" --output "$run/lead.txt"
show_samples "$text/test.source" "$text/test.target" "$run/finetuned.txt"
for system in constant lead scratch; do
    printf '\n%s\n' "$run/$system.txt"
    "$ROOT/shell/evaluate.sh" "$text/test.target" "$run/$system.txt" de
done
printf '\n%s\n' "$run/finetuned.txt"
"$ROOT/shell/evaluate.sh" "$text/test.target" "$run/finetuned.txt" de --compare "$run/scratch.txt"
stage "Done"
