# shellcheck shell=bash disable=SC2154
# What the scripts for test sets share. Source it, and set $run and $text.

source "$ROOT/shell/_small.sh"
rows=() # of the table

# remember NAME VALUE: the run's files depend on this variable, so a later call may not change it.
remember() {
    local file=$run/settings/$1
    mkdir -p -- "$run/settings"
    [[ -s $file ]] || echo "$2" >"$file"
    [[ $(<"$file") == "$2" ]] || fail "$run was begun with $1='$(<"$file")'; set another RUN"
}

# finetune DATA_BIN START SYSTEM SOURCE TARGET UPDATES BATCH [flags]: it validates four times.
finetune() {
    local options quarter=$((($6 + 3) / 4))
    read -ra options < <(schedule "$6")
    if grep -qsE 'amx_bf16|avx512_bf16' /proc/cpuinfo; then options+=(--bf16); fi # elsewhere it is slower
    logged "$3/train.log" "$ROOT/shell/finetune.sh" "${@:1:5}" "${options[@]}" --batch-size "$7" \
        --epoch-size $((quarter * $7)) --adam-betas 0.9,0.98 --label-smoothing 0.1 \
        --num-workers 0 --batch-size-valid 64 "${@:8}"
}

# summarize OUTPUT MODEL [flags]: the search's own output, which is what published scores are of.
summarize() {
    [[ $1 -nt $2 ]] || mixlingual summarize "${@:2}" --raw --output "$1"
}

# row TITLE OUTPUT MODEL [flags]: summarize, and put the result in the table.
row() {
    summarize "${@:2}"
    rows+=(--system "$1" "$2")
}

# baseline TITLE OUTPUT BASELINE [flags]
baseline() {
    [[ -f $2 ]] || mixlingual baseline "${@:3}" --output "$2"
    rows+=(--system "$1" "$2")
}

# table FILE SPLIT LANG [flags of _table.py]: print the rows, and keep them in FILE.
table() {
    local scores
    scores=$(python3 "$ROOT/shell/_table.py" --lang "${@:3}" --ref "$text/$2".target* "${rows[@]}")
    printf '\n%s\n' "$scores"
    echo "$scores" >"$1"
}

# untuned_rows START TRANSLATOR LANG [search flags]: all that needs no training, from English.
untuned_rows() {
    local start=$1 translator=$2 lang=$3 route=(-s en -t "$3")
    local test=("${route[@]}" --input "$text/test.source" "${@:4}")
    row "Untuned: summarize, then translate" "$run/summary-translated.txt" "$start" "${test[@]}" \
        --translator "$translator"
    row "Untuned: translate, then summarize" "$run/translation-summarized.txt" "$start" "${test[@]}" \
        --translator "$translator" --translate-first
    row "Untuned: the model's own translation, cut short" "$run/untuned.txt" "$start" "${test[@]}" \
        --objective mt
    baseline "LEAD, in English" "$run/lead.txt" lead --lang "$lang" --input "$text/test.source" \
        --tune-on "$text"/valid.{source,target}
    row "LEAD, translated" "$run/lead-translated.txt" "$translator" "${route[@]}" --objective mt \
        --input "$run/lead.txt"
    baseline "One constant summary" "$run/constant.txt" constant --lang "$lang" \
        --input "$text/test.source" --train-ref "$text/train.target"
}
