#!/usr/bin/env bash
# Measure what each objective adds to fine-tuning a public model, on DialogSumX's valid split.
#
# usage: shell/ablation.sh DIALOGSUMX_RUN [fairseq-train flags]
#
# DIALOGSUMX_RUN is the folder of shell/dialogsumx.sh, with its corpus and its model. Every system
# makes UPDATES (100) updates on 8 cross-lingual pairs. Each but the first adds to those 4 examples of one
# objective of ADDED (ms mt cmlm mlm dae). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_test_sets.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained,metrics find_plugin
[[ -d $1/data-bin && -f $1/settings/TARGET ]] || fail "$1 is no folder of shell/dialogsumx.sh; run that first"
run=$1 text=$1/text lang=$(<"$1/settings/TARGET") updates=${UPDATES:-100}

for added in "" ${ADDED:-ms mt cmlm mlm dae}; do
    objectives=cls${added:+=2,$added=1} batch=${added:+12}
    system=$run/ablation.$updates/$objectives
    stage "Training on $objectives"
    finetune "$run/data-bin" "$run/start.pt" "$system" en "$lang" "$updates" "${batch:-8}" \
        --objectives "$objectives" --lr 5e-4 --freeze-embeddings \
        --max-source-positions 256 --max-target-positions 96 \
        --disable-validation --best-checkpoint-metric loss "${@:2}"
    row "$objectives" "$system/valid.txt" "$system/checkpoint_last.pt" --objective cls -s en -t "$lang" \
        --input "$text/valid.source" --beam 4 --no-repeat-ngram-size 4 --max-len 80
done
table "$run/ablation.$updates/results.md" valid "$lang" --xlsum
