# shellcheck shell=bash
# What the scripts in this folder share. Source it.

ROOT=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
export PYTHONUTF8=1 # fairseq prints text in any language, whatever the locale

fail() {
    echo "error: $1" >&2
    exit 1
}

# expect_arguments N "$@": answer --help with the script's opening comment, and insist on N
# arguments before any flag.
expect_arguments() {
    local count=$1 argument
    shift
    for argument; do
        if [[ $argument == -h || $argument == --help ]]; then
            usage
            exit
        fi
    done
    for argument in "${@:1:count}"; do
        [[ $argument == -?* ]] || count=$((count - 1))
    done
    if ((count)); then
        usage >&2
        exit 2
    fi
}

# count_files "$@": how many arguments come before the first flag.
count_files() {
    local count=0
    while (($#)) && [[ $1 != -* ]]; do
        count=$((count + 1))
        shift
    done
    echo "$count"
}

usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

stage() { printf '\n== %s (at %d:%02d)\n' "$1" $((SECONDS / 60)) $((SECONDS % 60)) >&2; }

# use_venv [EXTRAS]: install into $VENV (default: .venv) if need be, and put it first on the PATH.
use_venv() {
    VENV=${VENV:-$ROOT/.venv}
    "$ROOT/shell/install.sh" "$VENV" "${1:-}"
    PATH=$(cd -- "$VENV/bin" && pwd):$PATH
}

# The environment that is active, if it has the plugin; otherwise the checkout's own.
find_plugin() {
    command -v mixlingual >/dev/null || use_venv "${EXTRAS:-}"
}

# logged FILE COMMAND...: append a command's output to FILE, and show only its progress and errors.
logged() {
    local log=$1
    shift
    mkdir -p -- "$(dirname -- "$log")"
    "$@" 2>&1 | tee -a -- "$log" | python3 "$ROOT/shell/_progress.py" || fail "see $log"
}

# save_summaries OUTPUT INPUT... -- [COMMAND...]: see _summaries.py.
save_summaries() { python3 "$ROOT/shell/_summaries.py" "$@"; }

# show_samples ARTICLES REFERENCES SUMMARIES: the first three of each, side by side.
show_samples() {
    paste -d '\n' <(head -n 3 -- "$1") <(head -n 3 -- "$2") <(head -n 3 -- "$3") |
        awk '{ n = NR % 3; print (n == 1 ? "\narticle    " : n == 2 ? "reference  " : "summary    ") $0 }'
}
