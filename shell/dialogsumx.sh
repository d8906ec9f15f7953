#!/usr/bin/env bash
# Fine-tune t5-small to summarize English dialogues in French, and score it on DialogSumX.
#
# usage: shell/dialogsumx.sh CONVSUMX_CLONE [fairseq-train flags]
#
# These variables choose another system: MODEL (google-t5/t5-small), OBJECTIVES (cls; the other five
# have text too), UPDATES (200), TARGET (fr; or uk or zh) and TRANSLATOR (the model). SUMMARIES may name
# a table of further English pairs with the fields dialogue and summary, such as DialogSum's training
# set. They are then translated too, with the round-trip filter if there is a BACK_TRANSLATOR.
# Everything is written to $RUN (default: runs/dialogsumx). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_test_sets.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained,metrics find_plugin
run=${RUN:-$ROOT/runs/dialogsumx} model=${MODEL:-google-t5/t5-small} lang=${TARGET:-fr}
objectives=${OBJECTIVES:-cls} updates=${UPDATES:-200} translator=${TRANSLATOR:-$run/start.pt}
text=$run/text system=$run/$objectives.$updates manifest=$run/text/corpora.yaml
search=(--beam 4 --no-repeat-ngram-size 4 --max-len 80)

stage "Preparing the corpus"
[[ -f $manifest ]] || python3 "$ROOT/preprocess/dialogsumx.py" "$1" "$text" --lang "$lang"
remember TARGET "$lang"
[[ -f $run/start.pt ]] || mixlingual import "$model" "$run/start.pt"
remember MODEL "$model"
if [[ ${SUMMARIES:-} ]]; then
    filter=(--no-filter) manifest=$text/further.yaml
    [[ ! ${BACK_TRANSLATOR:-} ]] || filter=(--back-translator "$BACK_TRANSLATOR")
    mixlingual translate-corpus "$SUMMARIES" "$text/translated" --fields dialogue,summary \
        --lang en --into "$lang" --translator "$translator" "${filter[@]}"
    further=further-$(basename -- "$SUMMARIES" | tr -cd '[:alnum:].')
    ln -sf -- "$(realpath -- "$SUMMARIES")" "$text/$further"
    cat "$text/corpora.yaml" - >"$manifest" <<END
- {name: further, kind: summaries, langs: [en, en], train: $further, fields: [dialogue, summary]}
- {name: translated, kind: summaries, langs: [en, $lang], train: translated/pairs.jsonl,
   fields: [source, target], machine_made: true}
END
fi
remember SUMMARIES "${SUMMARIES:-}"
mixlingual prepare "$manifest" "$run/data-bin" --vocabulary "$run/start.pt"

stage "Training on $objectives"
finetune "$run/data-bin" "$run/start.pt" "$system" en "$lang" "$updates" 16 --objectives "$objectives" \
    --valid-objectives cls --lr 5e-4 --freeze-embeddings \
    --max-source-positions 384 --max-target-positions 96 "${@:2}"

stage "Summarizing the test split"
remember TRANSLATOR "${TRANSLATOR:-}"
test=("$system/checkpoint_best.pt" -s en -t "$lang" --input "$text/test.source" "${search[@]}")
test+=(--no-repeat-ngram-size 7) # T5 spells #Person1# in several pieces, and a summary names it again
row "Fine-tuned on $objectives" "$system/test.txt" "${test[@]}" --objective cls
if [[ ,$objectives == *,ms* ]]; then
    row "Its English summary, translated" "$system/pipeline.txt" "${test[@]}" --translator "$translator"
fi
untuned_rows "$run/start.pt" "$translator" "$lang" "${search[@]}"

show_samples "$text/test.source" "$text/test.target" "$system/test.txt"
table "$system/results.md" test "$lang" --xlsum
stage "Done"
