#!/usr/bin/env bash
# Fine-tune t5-small to summarize Debian's English package descriptions in German, on a CPU.
#
# usage: shell/german.sh Translation-en Translation-de [fairseq-train flags]
#
# One JSON Lines file can replace the two: see preprocess/debian.py --help. These variables choose
# another system: MODEL (google-t5/t5-small), OBJECTIVES (cls), PAIRS (all) and UPDATES (600).
# In a new RUN, FAMILY=3 trains on at most three packages of a family.
# Everything is written to $RUN (default: runs/german-t5). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_small.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained find_plugin
run=${RUN:-$ROOT/runs/german-t5} model=${MODEL:-google-t5/t5-small} raw=()
objectives=${OBJECTIVES:-cls} pairs=${PAIRS:-all} updates=${UPDATES:-600}
while (($#)) && [[ $1 != -* ]]; do
    raw+=("$1")
    shift
done
text=$run/text system=$run/$objectives.$pairs.$updates

stage "Preparing the corpus"
[[ -f $text/corpora.yaml ]] || python3 "$ROOT/preprocess/debian.py" --auxiliary ${FAMILY:+--family-limit "$FAMILY"} \
    "${raw[@]}" "$text"
[[ -f $run/model.txt ]] || echo "$model" >"$run/model.txt"
[[ $(<"$run/model.txt") == "$model" ]] || fail "$run started from $(<"$run/model.txt"); set another RUN"
[[ -f $run/start.pt ]] || mixlingual import "$model" "$run/start.pt"
mixlingual prepare "$text/corpora.yaml" "$run/data-bin" --vocabulary "$run/start.pt"

stage "Training on $objectives"
read -ra options < <(schedule "$updates")
[[ $pairs == all ]] || options+=(--max-pairs "$pairs")
if grep -qsE 'amx_bf16|avx512_bf16' /proc/cpuinfo; then options+=(--bf16); fi # elsewhere it is slower
logged "$system/train.log" "$ROOT/shell/finetune.sh" "$run/data-bin" "$run/start.pt" "$system" en de \
    --objectives "$objectives" "${options[@]}" --adam-betas 0.9,0.98 --label-smoothing 0.1 \
    --dropout 0 --freeze-embeddings --batch-size 32 --epoch-size $((updates * 32 / 3)) \
    --max-source-positions 56 --max-target-positions 56 --num-workers 0 \
    --valid-objectives cls --batch-size-valid 128 "$@"

stage "Summarizing the test split"
# summarize OUTPUT MODEL [flags]: nine in ten training synopses have at most 24 pieces.
summarize() {
    [[ $1 -nt $2 ]] || mixlingual summarize "${@:2}" --raw -s en -t de --input "$text/test.source" \
        --output "$1" --beam 8 --consensus --no-repeat-ngram-size 3 --max-len 24
}
summarize "$system/test.txt" "$system/checkpoint_best.pt" --objective cls
summarize "$run/untuned.txt" "$run/start.pt" --objective mt
summarize "$run/pipeline.txt" "$run/start.pt" --translator "$run/start.pt"
mixlingual baseline constant --train-ref "$text/train.target" --lang de \
    --input "$text/test.source" --output "$run/constant.txt"

show_samples "$text/test.source" "$text/test.target" "$system/test.txt"
for output in "$run"/{constant,untuned,pipeline}.txt "$system/test.txt"; do
    printf '\n%s\n' "$output"
    "$ROOT/shell/evaluate.sh" "$text/test.target" "$output" de
done
stage "Done"
