#!/usr/bin/env bash
# Run the experiments of Xu et al. (2020) on a prepared corpus: Table 2, Table 3 and Figure 1.
#
# usage: [BUDGET=cpu|paper|toy] [JOBS=N] shell/experiments.sh DATA_BIN RUN [fairseq-train flags]
#
# The data needs a corpus for each objective. JOBS runs go side by side, and SIZES="100 1000" sets
# Figure 1's numbers of pairs. Run it again to go on from where it stopped. The tables and plots
# come out in RUN/report; docs/experiments.md describes every system.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 2 "$@"
source "$ROOT/shell/_budgets.sh"
source "$ROOT/shell/_jobs.sh"
EXTRAS=report find_plugin
data=$1 run=$2 extra=(--log-format json "${@:3}")
full=$run/pretraining/full/checkpoint_last.pt

# A system's folder is $run/DIRECTION/PAIRS/SYSTEM. This sets direction, from, to and pairs by it.
locate() {
    IFS=/ read -r direction pairs _ <<<"${1#"$run"/}"
    from=${direction%-*} to=${direction#*-}
}

# once FOLDER UPDATES COMMAND...: a training run, unless it has finished.
once() {
    local out=$1 every=$(($2 / VALIDATIONS + 1)) steps
    read -ra steps < <(schedule "$2")
    [[ -f $out/finished ]] && return
    echo "training $out" >&2
    logged "$out/train.log" "${@:3}" "${steps[@]}" --validate-interval 1000000 --save-interval 1000000 \
        --validate-interval-updates $every --save-interval-updates $every --keep-interval-updates 1 \
        "${extra[@]}"
    rm -f -- "$out"/checkpoint_[0-9]*.pt
    touch -- "$out/finished"
}

pretrain() { # NAME WITHOUT, a pattern of objectives
    local mixture
    mixture=$(tr , '\n' <<<"$MIXTURE" | grep -Ev "^($2)(=|$)" | paste -sd , -)
    once "$run/pretraining/$1" "$PRETRAINING_UPDATES" "$ROOT/shell/pretrain.sh" "$data" \
        "$run/pretraining/$1" "${PRETRAINING[@]}" --objectives "$mixture"
}

finetune() { # FOLDER START UPDATES [flags]
    locate "$1"
    once "$1" "$3" "$ROOT/shell/finetune.sh" "$data" "$2" "$1" "$from" "$to" "${FINETUNING[@]}" \
        --max-pairs "$pairs" "${@:4}"
}

# best FOLDER: of the runs in it, the one with the best ROUGE-1 on the valid split.
best() {
    local log
    for log in "$1"/trial-*/train.log; do
        grep -o '"valid_rouge1": "[0-9.]*' "$log" | cut -d '"' -f 4 | while read -r score; do
            echo "$score ${log%/*}"
        done
    done | LC_ALL=C sort -s -r -n -k 1,1 | sed -n '1s/^[^ ]* //p'
}

write() { # FOLDER COMMAND...: the system's output on the test split
    locate "$1"
    mkdir -p -- "$1"
    [[ -f $1/test.txt ]] || "${@:2}" --input "$run/$direction/test.source" --output "$1/test.txt"
}

summarize() { # FOLDER TRAINED
    write "$1" mixlingual summarize "$2/checkpoint_best.pt" --objective cls "${DECODING[@]}" --quiet
    [[ $1 == "$2" ]] || cp -- "$2/train.log" "$1" # for the report's loss curves
}

finetune_and_summarize() {
    finetune "$@"
    summarize "$1" "$1"
}

updates() { # PAIRS ALL: few pairs need few
    local few=$(($1 / 5 + FINETUNING_UPDATES / 30 + 1))
    echo $(($1 == $2 || few > FINETUNING_UPDATES ? FINETUNING_UPDATES : few))
}

scratch_updates() { # PAIRS ALL: on all pairs, as many as the other arms have in both their stages
    echo $(($1 == $2 ? PRETRAINING_UPDATES + FINETUNING_UPDATES : 4 * $(updates "$@")))
}

stage "Reading the corpus"
mixlingual show "$data" >/dev/null
cells=() wholes=() # "FOLDER PAIRS ALL" for every size, and the folders that have all pairs
for folder in "$data"/summaries/*-*; do
    direction=${folder##*/}
    [[ ${direction%-*} != "${direction#*-}" && -d $folder ]] || continue
    mkdir -p -- "$run/$direction"
    for file in test.source test.target train.target; do
        mixlingual decode "$data" "summaries/$direction" "${file%.*}" "${file#*.}" >"$run/$direction/$file"
    done
    all=$(($(wc -l <"$run/$direction/train.target")))
    wholes+=("$run/$direction/$all") cells+=("$all $all $run/$direction/$all")
    for size in $SIZES; do ((size >= all)) || cells+=("$size $all $run/$direction/$size"); done
done
((${#wholes[@]})) || fail "$data has no summaries corpus across two languages; add one"
ablations=(no-ms:ms no-mt:mt "no-mlm-dae:mlm|dae" no-cmlm:cmlm)

stage "Pre-training, and tuning the models that have none"
for arm in full:none "${ablations[@]}"; do start pretrain "${arm%:*}" "${arm#*:}"; done
while read -r pairs all cell; do
    for n in "${!TRIALS[@]}"; do
        read -ra flags <<<"${TRIALS[n]}"
        start finetune "$cell/scratch/trial-$n" none "$(scratch_updates "$pairs" "$all")" "${flags[@]}"
    done
done < <(printf '%s\n' "${cells[@]}" | sort -s -r -n -k 1,1)
finish

stage "Co-training, the ablations and the pipelines"
for cell in "${wholes[@]}"; do
    locate "$cell/"
    tuned=$(best "$cell/scratch")
    read -ra flags <<<"${TRIALS[${tuned##*-}]}"
    for other in ms mt; do
        start finetune_and_summarize "$cell/scratch-$other" none "$(scratch_updates 1 1)" \
            "${flags[@]}" --objectives "cls,$other"
    done
    pipeline=(--checkpoint "$full" --source-lang "$from" --target-lang "$to" "${DECODING[@]}")
    start write "$cell/tetran" mixlingual baseline tetran "${pipeline[@]}" --sentences "$SENTENCES"
    start write "$cell/tltran" mixlingual baseline tltran "${pipeline[@]}"
done
for arm in "${ablations[@]%:*}"; do
    start finetune_and_summarize "${wholes[0]}/$arm" "$run/pretraining/$arm/checkpoint_last.pt" \
        "$FINETUNING_UPDATES"
done
finish

stage "Fine-tuning"
for cell in "${cells[@]}"; do
    read -r pairs all cell <<<"$cell"
    start finetune_and_summarize "$cell/pretrained" "$full" "$(updates "$pairs" "$all")"
done
finish

stage "Summarizing and scoring"
for cell in "${cells[@]#* * }"; do
    start summarize "$cell/scratch" "$(best "$cell/scratch")"
    start write "$cell/constant" mixlingual baseline constant --train-ref "${cell%/*}/train.target" \
        --lang "$(basename -- "${cell%/*}" | cut -d - -f 2)"
done
finish
mixlingual report "$run"
