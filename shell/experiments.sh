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
BOTH_STAGES=$((PRETRAINING_UPDATES + FINETUNING_UPDATES))

pretrained() { echo "$run/pretraining/$1/checkpoint_last.pt"; }

# A system's folder is $run/DIRECTION/PAIRS/SYSTEM. This sets direction, from, to and pairs by it.
locate() {
    IFS=/ read -r direction pairs _ <<<"${1#"$run"/}"
    from=${direction%-*} to=${direction#*-}
}

# keep FILE COMMAND...: store its output, which may never change, since finished runs are not redone.
keep() {
    mkdir -p -- "${1%/*}"
    "${@:2}" >"$1.partial"
    if [[ -f $1 ]] && ! cmp -s -- "$1" "$1.partial"; then
        rm -- "$1.partial"
        fail "$1 comes from another BUDGET or other data; give those again, or name a new folder"
    fi
    mv -- "$1.partial" "$1"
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

pretrain() { # NAME UPDATES [flags]
    once "$run/pretraining/$1" "$2" "$ROOT/shell/pretrain.sh" "$data" "$run/pretraining/$1" \
        "${PRETRAINING[@]}" --objectives "$MIXTURE" "${@:3}"
}

without() { # PATTERN: the mixture less those objectives
    tr , '\n' <<<"$MIXTURE" | grep -Ev "^($1)(=|$)" | paste -sd , -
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

trial_updates() { # PAIRS ALL: on all pairs, a trial only chooses the settings of a longer run
    echo $(($1 == $2 ? BOTH_STAGES / 5 + 1 : 4 * $(updates "$@")))
}

stage "Reading the corpus"
mixlingual show "$data" >/dev/null
keep "$run/budget.txt" describe_budget
cells=() wholes=() # "FOLDER PAIRS ALL" for every size, and the folders that have all pairs
for folder in "$data"/summaries/*-*; do
    direction=${folder##*/}
    [[ ${direction%-*} != "${direction#*-}" && -d $folder ]] || continue
    for file in test.source test.target train.target; do
        keep "$run/$direction/$file" mixlingual decode "$data" "summaries/$direction" "${file%.*}" "${file#*.}"
    done
    all=$(($(wc -l <"$run/$direction/train.target")))
    wholes+=("$run/$direction/$all") cells+=("$all $all $run/$direction/$all")
    for size in $SIZES; do ((size >= all)) || cells+=("$size $all $run/$direction/$size"); done
done
((${#wholes[@]})) || fail "$data has no summaries corpus across two languages; add one"
ablations=(no-ms:ms no-mt:mt "no-mlm-dae:mlm|dae" no-cmlm:cmlm)

stage "Pre-training, and tuning the models that have none"
start pretrain full "$PRETRAINING_UPDATES"
start pretrain muon $((PRETRAINING_UPDATES * 4 / 5)) --optimizer muon # its updates take longer
for arm in "${ablations[@]}"; do
    start pretrain "${arm%:*}" "$PRETRAINING_UPDATES" --objectives "$(without "${arm#*:}")"
done
while read -r pairs all cell; do
    for n in "${!TRIALS[@]}"; do
        read -ra flags <<<"${TRIALS[n]}"
        start finetune "$cell/scratch/trial-$n" none "$(trial_updates "$pairs" "$all")" "${flags[@]}"
    done
done < <(printf '%s\n' "${cells[@]}" | sort -s -r -n -k 1,1)
finish

stage "Fine-tuning, and training on all pairs without pre-training"
for cell in "${cells[@]}"; do
    read -r pairs all cell <<<"$cell"
    length=$(updates "$pairs" "$all")
    start finetune_and_summarize "$cell/pretrained" "$(pretrained full)" "$length"
    start finetune_and_summarize "$cell/muon" "$(pretrained muon)" "$length"
    ((pairs == all)) || start summarize "$cell/scratch" "$(best "$cell/scratch")"
done
for arm in "${ablations[@]%:*}"; do
    start finetune_and_summarize "${wholes[0]}/$arm" "$(pretrained "$arm")" "$FINETUNING_UPDATES"
done
for cell in "${wholes[@]}"; do
    tuned=$(best "$cell/scratch")
    read -ra flags <<<"${TRIALS[${tuned##*-}]}"
    for arm in scratch:cls scratch-ms:cls,ms scratch-mt:cls,mt; do
        start finetune_and_summarize "$cell/${arm%:*}" none "$BOTH_STAGES" "${flags[@]}" \
            --objectives "${arm#*:}"
    done
done
finish

stage "The pipelines, the floor and the report"
for cell in "${wholes[@]}"; do
    locate "$cell/"
    pipeline=(--checkpoint "$(pretrained full)" --source-lang "$from" --target-lang "$to" "${DECODING[@]}")
    start write "$cell/tetran" mixlingual baseline tetran "${pipeline[@]}" --sentences "$SENTENCES"
    start write "$cell/tltran" mixlingual baseline tltran "${pipeline[@]}"
done
for cell in "${cells[@]#* * }"; do
    locate "$cell/"
    start write "$cell/constant" mixlingual baseline constant --lang "$to" \
        --train-ref "$run/$direction/train.target"
done
finish
mixlingual report "$run"
