#!/usr/bin/env bash
# Add a corpus to a data-bin with `mixlingual encode` and the stock fairseq-preprocess.
#
# usage: shell/binarize.sh DATA_BIN KIND/LANGS/NAME SPLIT SOURCE [TARGET] [SPLIT SOURCE [TARGET]]...
#                          [fairseq-preprocess flags]
#
#   shell/binarize.sh data-bin monolingual/en/blogs train blogs.en
#   shell/binarize.sh data-bin parallel/en-zh/talks train t.en t.zh valid v.en v.zh --workers 4
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 4 "$@"
find_plugin
data_bin=$1 corpus=$2
shift 2

lang='([A-Za-z0-9_]+)' name='[[:alnum:]_][[:alnum:]_.-]*'
if [[ $corpus =~ ^(monolingual)/$lang/$name$ ]]; then
    sides=(source) flags=(--only-source)
elif [[ $corpus =~ ^(parallel|summaries)/$lang-$lang/$name$ ]]; then
    sides=(source target) flags=(--joined-dictionary)
else
    fail "$corpus: use monolingual/LANG/NAME, parallel/LANG-LANG/NAME or summaries/LANG-LANG/NAME"
fi
langs=("${BASH_REMATCH[@]:2}")
[[ -f $data_bin/dict.txt ]] || fail "$data_bin has no dict.txt; run \`mixlingual prepare\` first"
[[ ! -e $data_bin/$corpus ]] || fail "$data_bin/$corpus exists; remove it, or choose another name"

work=$(mktemp -d "$data_bin/.binarize.XXXXXX") # training ignores it, because of the dot
trap 'rm -rf -- "$work"' EXIT

while (($#)) && [[ $1 != -* ]]; do
    split=$1
    [[ $split =~ ^(train|valid|test)$ ]] || fail "$split is no split; use train, valid or test"
    (($# > ${#sides[@]})) || fail "$split needs a file for each of: ${sides[*]}"
    files=("${@:2:${#sides[@]}}")
    shift $((1 + ${#sides[@]}))
    lines=()
    for i in "${!sides[@]}"; do
        pieces=$work/$split.${sides[i]}
        [[ ! -e $pieces ]] || fail "$split is given twice; join its files"
        mixlingual encode "$data_bin" --lang "${langs[i]}" --input "${files[i]}" --output "$pieces"
        lines+=($(($(wc -l <"$pieces"))))
        ((lines[i])) || fail "${files[i]} holds no text; fill it, or leave it out"
        ((lines[i] == lines[0])) || fail \
            "${files[i]} has ${lines[i]} lines but ${files[0]} has ${lines[0]}; they must pair line by line"
    done
    flags+=("--${split}pref" "$work/$split")
done

fairseq-preprocess -s source -t target --srcdict "$data_bin/dict.txt" --destdir "$work/shards" \
    "${flags[@]}" "$@"
mkdir -p -- "$data_bin/${corpus%/*}"
mv -- "$work/shards" "$data_bin/$corpus"
