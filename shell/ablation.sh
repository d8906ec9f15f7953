#!/usr/bin/env bash
# The paper's Table 3: what each objective of pre-training adds, on DialogSumX's valid split.
#
# usage: shell/ablation.sh DIALOGSUMX_RUN [fairseq-train flags]
#
# DIALOGSUMX_RUN is the folder of `TARGET=zh shell/dialogsumx.sh`, and the variables are that script's.
# Every system trains for the same time. Run it again to go on from where it stopped.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
source "$ROOT/shell/_recipes.sh"
expect_arguments 1 "$@"
EXTRAS=pretrained,metrics find_plugin
text=$1/text out=$1/ablation TARGET=${TARGET:-zh} flags=("${@:2}") systems=() untagged=()
[[ -f $text/corpora.yaml ]] || fail "$1 is no folder of shell/dialogsumx.sh; run that first"

system() {
    train_recipe ablation "$out/$1" --test "$text"/valid.{source,target} "${@:2}" -- "${flags[@]}" ||
        (($? == 3)) # an unusable model has its row too
    systems+=(--hyp "$1=$out/$1/outputs/model.txt")
    without_tags "$out/$1/outputs/model.txt" >"$out/$1.txt"
    untagged+=(--hyp "$out/$1.txt")
}
system all
system without-ms --pretrain-objectives mlm=1,dae=1,cmlm=1,mt=8
system without-mt --pretrain-objectives mlm=1,dae=1,ms=1,cmlm=1
system without-mlm-dae --pretrain-objectives ms=1,cmlm=1,mt=8
system none --pretrain-minutes 0 --minutes 12

table=(report --lang "$TARGET" --xlsum)
mixlingual "${table[@]}" --ref "$text/valid.target" "${systems[@]}" --output "$out/results.md"
mixlingual "${table[@]}" --ref <(without_tags "$text/valid.target") "${untagged[@]}" --output "$out/untagged.md"
cat -- "$out/results.md" "$out/untagged.md"
