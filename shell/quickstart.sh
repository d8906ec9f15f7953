#!/usr/bin/env bash
# Run the whole job in a few minutes, on a built-in corpus of synthetic English and Chinese news.
#
# usage: [PYTHON=python3.12] shell/quickstart.sh [fairseq-train flags]
#
# It installs into .venv if need be, and writes to $RUN (default: runs/quickstart).
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_small.sh"
expect_arguments 0 "$@"
use_venv
SECONDS=0
run=${RUN:-$ROOT/runs/quickstart}
tiny=("${SMALL[@]}" --arch mixlingual_tiny --batch-size 32 --batch-size-valid 256 --dropout 0)
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} # a model this small gains nothing from more

stage "Preparing a synthetic corpus"
[[ -f $run/text/corpora.yaml ]] || python "$ROOT/preprocess/synthetic.py" "$run/text" 2>&1 | tail -n 1
mixlingual prepare "$run/text/corpora.yaml" "$run/data-bin"
mixlingual show "$run/data-bin"

stage "Pre-training on the five objectives"
read -ra steps < <(schedule 3200)
logged "$run/pretrained/train.log" "$ROOT/shell/pretrain.sh" "$run/data-bin" "$run/pretrained" \
    "${tiny[@]}" "${steps[@]}" --objectives "$SMALL_MIXTURE" --lr 4e-3 --save-interval-updates 800 "$@"

for direction in en-zh zh-en; do
    stage "Fine-tuning $direction"
    read -ra steps < <(schedule 500)
    logged "$run/$direction/train.log" "$ROOT/shell/finetune.sh" "$run/data-bin" \
        "$run/pretrained/checkpoint_last.pt" "$run/$direction" "${direction%-*}" "${direction#*-}" \
        "${tiny[@]}" "${steps[@]}" --lr 2e-3 "$@"
    "$ROOT/shell/generate.sh" "$run/data-bin" "$run/$direction/checkpoint_best.pt" \
        "${direction%-*}" "${direction#*-}" "$run/$direction/test.txt"
done

stage "Summaries of unseen test articles"
for direction in en-zh zh-en; do
    text=$run/text/synthetic.$direction.test
    show_samples "$text.source" "$text.target" "$run/$direction/test.txt"
    echo
    "$ROOT/shell/evaluate.sh" "$text.target" "$run/$direction/test.txt" "${direction#*-}"
done
printf '\nThe corpus is synthetic, so these scores say only that the pipeline works. Try your own line:\n'
printf '  echo "Sales grew 40 percent for Moonbay in Lima." | %q summarize %q\n' \
    "$VENV/bin/mixlingual" "$run/en-zh/checkpoint_best.pt"
