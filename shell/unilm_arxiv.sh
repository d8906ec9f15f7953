#!/usr/bin/env bash
# UniLM's low-resource claim on a CPU: English TL;DR to title from 4,000 pairs, starting from BERT.
#
# usage: [SCRATCH_UPDATES=1500] shell/unilm_arxiv.sh ARXIV_RUN [fairseq-train flags for UniLM]
#
# ARXIV_RUN is the folder that arxiv.sh wrote, and results go to ARXIV_RUN/unilm. The rivals are a
# Transformer from scratch, the source's leading words, and one constant title. On a processor that
# is faster in bfloat16, add --bf16. Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_small.sh"
expect_arguments 1 "$@"
EXTRAS=unilm find_plugin
# Uncased, because a cased BERT splits the Capitalised Words of a title unlike those of its source.
bert=google-bert/bert-base-uncased run=$1/unilm text=$1/text/papers.en-en
pairs=(--objectives ms --max-pairs 4000)

mkdir -p -- "$run"
cat >"$run/corpora.yaml" <<END
languages: [en]
vocabulary: $bert
corpora:
  - kind: summaries
    langs: [en, en]
    train: [../text/papers.en-en.train.source, ../text/papers.en-en.train.target]
    valid: [../text/papers.en-en.valid.source, ../text/papers.en-en.valid.target]
END
mixlingual prepare "$run/corpora.yaml" "$run/data-bin"

stage "Fine-tuning BERT"
logged "$run/bert/train.log" "$ROOT/shell/unilm_finetune.sh" gigaword "$run/data-bin" $bert "$run/bert" \
    "${pairs[@]}" --epoch-size 4000 --arch unilm_base --max-source-positions 56 --dropout 0 --batch-size 12 \
    --lr 1.2e-4 --adam-betas 0.9,0.98 --warmup-updates 10 --total-num-update 333 --max-update 333 \
    --save-interval-updates 111 --keep-interval-updates 1 --disable-validation --num-workers 0 \
    --log-interval 10 "${@:2}"

stage "Training a Transformer from scratch"
read -ra steps < <(schedule "${SCRATCH_UPDATES:-1500}")
logged "$run/scratch/train.log" "$ROOT/shell/finetune.sh" "$1/data-bin" none "$run/scratch" en en \
    "${SMALL_FINETUNING[@]}" "${steps[@]}" "${pairs[@]}" --lr 3e-3 --validate-interval 3 --save-interval 3

stage "Summarizing the test split"
input=(--input "$text.test.source" --output) search=(--raw --no-repeat-ngram-size 1 --max-len 30)
mixlingual summarize "$run/bert/checkpoint_last.pt" "${input[@]}" "$run/bert.txt" "${search[@]}" --beam 1
mixlingual summarize "$run/scratch/checkpoint_best.pt" "${input[@]}" "$run/scratch.txt" "${search[@]}"
mixlingual baseline lead --lang en --tune-on "$text".valid.{source,target} "${input[@]}" "$run/lead.txt"
mixlingual baseline constant --lang en --train-ref "$text.train.target" "${input[@]}" "$run/constant.txt"
for system in bert scratch lead constant; do
    printf '\n%s\n' "$run/$system.txt"
    "$ROOT/shell/evaluate.sh" "$text.test.target" "$run/$system.txt" en
done
