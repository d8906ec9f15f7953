#!/usr/bin/env bash
# Summarize a data-bin's test split with the paper's settings: beam 6, at most 200 tokens.
#
# usage: shell/generate.sh DATA_BIN CHECKPOINT SOURCE_LANG TARGET_LANG OUTPUT [fairseq-generate flags]
#
# OUTPUT gets one summary a line, in the order of the corpus, and OUTPUT.log gets fairseq's output.
# A flag that you give replaces the one below; `--gen-subset valid` chooses another split.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 5 "$@"
find_plugin
output=$5
mkdir -p -- "$(dirname -- "$output")"
trap 'rm -f -- "$output.partial" "$output.log.partial"' EXIT

# Of its standard error, only warnings and errors are shown.
fairseq-generate "$1" --path "$2" --user-dir "$(mixlingual user-dir)" \
    --task mixlingual -s "$3" -t "$4" --beam 6 --max-len-b 200 --batch-size 32 --scoring rouge \
    "${@:6}" 2>&1 >"$output.log.partial" | sed -E '/^(INFO|DEBUG):/d' >&2

# fairseq prints the summary of line N as "D-N <tab> score <tab> text"; -u keeps the best of --nbest.
grep -a '^D-' "$output.log.partial" | LC_ALL=C sort -s -u -n -t - -k 2,2 | cut -f 3- >"$output.partial"
mv -- "$output.log.partial" "$output.log"
mv -- "$output.partial" "$output"
