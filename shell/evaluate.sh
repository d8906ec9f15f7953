#!/usr/bin/env bash
# Score summaries as the papers do: ROUGE-1.5.5's conventions for English, and NCLS's for Chinese.
#
# usage: shell/evaluate.sh REFERENCES SUMMARIES LANG [mixlingual score flags]
#
# SUMMARIES has one a line, or is the log of fairseq-generate.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 3 "$@"
find_plugin

exec mixlingual score --ref "$1" --hyp "$2" --lang "$3" "${@:4}"
