# shellcheck shell=bash disable=SC2154
# Passes a script's variables on to `mixlingual train`. Source it, and set $text to a corpus's folder.

# without_tags FILE: DialogSum's names for its speakers alone score much of a summary's ROUGE.
without_tags() { sed -E 's/#Person[0-9]+#//g' -- "$1"; }

# train_recipe RECIPE FOLDER [flags of mixlingual train] -- [flags of fairseq-train]
train_recipe() {
    local own=("$text/corpora.yaml" "$2" --recipe "$1") passed=() lang
    [[ ! ${MODEL:-} ]] || own+=(--from "$MODEL")
    [[ ! ${TARGET:-} ]] || own+=(-t "$TARGET")
    [[ ! ${MINUTES:-} ]] || own+=(--minutes "$MINUTES")
    [[ ! ${PRETRAIN_MINUTES:-} ]] || own+=(--pretrain-minutes "$PRETRAIN_MINUTES")
    [[ ! ${DICTIONARY:-} ]] || own+=(--dictionary "$DICTIONARY")
    [[ ! ${SUMMARIES:-} ]] || own+=(--summaries en "$SUMMARIES" --fields "dialogue,summary")
    if [[ ${PARALLEL_TEXT:-} ]]; then
        own+=(--parallel "$PARALLEL_TEXT.en" "$PARALLEL_TEXT.$TARGET")
        for lang in en "$TARGET"; do own+=(--monolingual "$lang" "$PARALLEL_TEXT.$lang"); done
    fi
    [[ ! ${OBJECTIVES:-} ]] || passed+=(--objectives "$OBJECTIVES")
    [[ ! ${UPDATES:-} ]] || passed+=(--stop-time-hours 0 --max-update "$UPDATES")
    [[ ${PAIRS:-all} == all ]] || passed+=(--max-pairs "$PAIRS")
    shift 2
    while [[ $1 != -- ]]; do
        own+=("$1")
        shift
    done
    mixlingual train "${own[@]}" -- "${passed[@]}" "${@:2}"
}
