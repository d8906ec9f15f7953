#!/usr/bin/env bash
# Write English headlines for Chinese news with no labelled cross-lingual pair, and score on Gigaword.
#
# usage: shell/news.sh GIGAWORD_CLONE REUTERS_CLONE PARALLEL [fairseq-train flags]
#
# The clones are of KelleyYin/Cross-lingual-Summarization and duynht/financial-news-dataset. PARALLEL
# is a table with the fields en and zh, or an English and a Chinese file. A model that lacks Chinese
# gets pieces for it. A teacher learns English headlines and translation, and labels the English side
# of that text. It then goes on to learn those labels from the Chinese side.
#
# These variables choose another system: MODEL (google-t5/t5-small), FROZEN (0 encoder layers),
# TEACHER_OBJECTIVES (ms,mt), TEACHER_UPDATES (300), LABELS (teacher; or lead, for the first 8 words),
# OBJECTIVES (cls,ms,mt) and UPDATES (300). An encoder such as XLM-R has no mt, so leave that out.
# A TRANSLATOR from Chinese to English adds the pipelines.
# Everything is written to $RUN (default: runs/news). Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_test_sets.sh"
expect_arguments 3 "$@"
EXTRAS=pretrained find_plugin
run=${RUN:-$ROOT/runs/news} model=${MODEL:-google-t5/t5-small}
frozen=${FROZEN:-0} teacher_objectives=${TEACHER_OBJECTIVES:-ms,mt} teacher_updates=${TEACHER_UPDATES:-300}
labels=${LABELS:-teacher} objectives=${OBJECTIVES:-cls,ms,mt} updates=${UPDATES:-300} raw=()
[[ $labels == teacher || $labels == lead ]] || fail "LABELS must be teacher or lead, not $labels"
while (($#)) && [[ $1 != -* ]]; do
    raw+=("$1")
    shift
done
text=$run/text teacher=$run/$teacher_objectives.$teacher_updates.frozen$frozen
system=$teacher/$labels-labels/$objectives.$updates
search=(--no-repeat-ngram-size 2 --max-len 20) beam=(--beam 4 --lenpen 2)

stage "Preparing the corpora"
[[ -f $text/corpora.yaml ]] ||
    python3 "$ROOT/preprocess/news.py" "${raw[@]:0:2}" "$text" --cased --parallel "${raw[@]:2}"
grep -v '^  test:' "$text/corpora.yaml" >"$text/without-test.yaml" # the test set must not choose pieces
[[ -f $run/start.pt ]] ||
    mixlingual import "$model" "$run/start.pt" --extend-to "$text/corpora.yaml" --trim-to "$text/without-test.yaml"
remember MODEL "$model"
mixlingual prepare "$text/corpora.yaml" "$run/data-bin" --vocabulary "$run/start.pt"
recipe=(--freeze-encoder-layers "$frozen" --dropout 0 --max-source-positions 72 --max-target-positions 56)
recipe+=(--max-valid-steps 2) # enough to watch, but not to choose by: each stage keeps its last weights
mixlingual inspect "$run/start.pt" --json >"$run/start.json"
is_encoder=$(python3 -c 'import json, sys; print(int(json.load(sys.stdin)["arch"].startswith("unilm")))' <"$run/start.json")
if ((is_encoder)); then
    recipe+=(--task unilm --criterion unilm_loss --lr 3e-4)
else # frozen embeddings keep each Chinese piece beside its translations
    recipe+=(--freeze-embeddings --lr 2e-3)
fi

stage "Training the teacher on $teacher_objectives"
finetune "$run/data-bin" "$run/start.pt" "$teacher" zh en "$teacher_updates" 32 "${recipe[@]}" \
    --objectives "$teacher_objectives" --valid-objectives ms "$@"

stage "Labelling the parallel text"
every=$(($(wc -l <"$text/parallel.en") / (updates * 16) + 1)) # label no more lines than cls can read
sample=parallel.$every name=labels.$(tr '=,' __ <<<"${teacher##*/}").$labels.$every
for lang in zh en; do awk "NR % $every == 0" "$text/parallel.$lang" >"$text/$sample.$lang"; done
if [[ $labels == teacher ]]; then
    summarize "$text/$name.txt" "$teacher/checkpoint_last.pt" --objective ms -s en -t en \
        --input "$text/$sample.en" --beam 1 --batch-size 128 "${search[@]}"
else
    mixlingual baseline lead --words 8 --lang en --input "$text/$sample.en" --output "$text/$name.txt"
fi
cat "$text/corpora.yaml" - >"$text/$name.yaml" <<END
- {name: labelled, kind: summaries, langs: [zh, en], train: [$sample.zh, $name.txt], machine_made: true}
END
mixlingual prepare "$text/$name.yaml" "$system/data-bin" --vocabulary "$run/start.pt"

stage "Training on $objectives"
finetune "$system/data-bin" "$teacher/checkpoint_last.pt" "$system" zh en "$updates" 32 "${recipe[@]}" \
    --objectives "$objectives" --valid-objectives cls --corpora labelled,headlines,parallel "$@"

stage "Summarizing the test split"
test=(-s zh -t en --input "$text/test.source" "${beam[@]}" "${search[@]}")
row "Trained on $objectives, with $labels labels" "$system/test.txt" "$system/checkpoint_last.pt" \
    --objective cls "${test[@]}"
row "The teacher, reading Chinese" "$teacher/chinese.txt" "$teacher/checkpoint_last.pt" --objective cls "${test[@]}"
((is_encoder)) || row "Untuned, asked for an English summary" "$run/untuned.txt" "$run/start.pt" \
    "${test[@]}" --objective ms -s en
if [[ ${TRANSLATOR:-} ]]; then
    translated=$run/translated.txt
    [[ -f $translated ]] || mixlingual summarize "$TRANSLATOR" --raw --objective mt -s zh -t en \
        --input "$text/test.source" --output "$translated"
    remember TRANSLATOR "$TRANSLATOR"
    row "Translate, then the teacher" "$teacher/pipeline.txt" "$teacher/checkpoint_last.pt" --objective ms \
        -s en -t en "${beam[@]}" "${search[@]}" < <(sed 's/[0-9]/#/g' "$translated" | tr '[:upper:]' '[:lower:]')
    baseline "Translate, then LEAD" "$run/translated-lead.txt" lead --lang en --input "$translated" \
        --tune-on "$text"/valid.{english,target}
fi
baseline "One constant headline" "$run/constant.txt" constant --lang en --input "$text/test.source" \
    --train-ref "$text/reuters.target"
row "The teacher, reading the English original" "$teacher/english.txt" "$teacher/checkpoint_last.pt" \
    --objective ms -s en -t en --input "$text/test.english" "${beam[@]}" "${search[@]}"
baseline "LEAD of the English original" "$run/lead.txt" lead --lang en --input "$text/test.english" \
    --tune-on "$text"/valid.{english,target}

show_samples "$text/test.source" "$text/test.target" "$system/test.txt"
table "$system/results.md" test en
stage "Done"
