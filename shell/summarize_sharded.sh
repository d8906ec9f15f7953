#!/usr/bin/env bash
# One rank's share of `mixlingual summarize`. The rank that finishes last joins the parts.
#
# usage: sbatch [sbatch flags] shell/slurm.sh shell/summarize_sharded.sh OUTPUT [arguments of mixlingual summarize]
#
#   sbatch --nodes 4 --gpus-per-node 2 shell/slurm.sh shell/summarize_sharded.sh out.jsonl \
#       facebook/bart-large-cnn --input articles.jsonl --field text
#
# On one machine, start it with shell/torchrun.sh. OUTPUT is lines, JSON Lines, CSV or TSV. The parts
# wait in OUTPUT.parts, so a job that is stopped or requeued goes on from where each rank was.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 1 "$@"
[[ ! $(tr '[:upper:]' '[:lower:]' <<<"$1") =~ \.(json|xlsx|html?)(\.|$) ]] ||
    fail "the parts of $1 could not be joined; name a .jsonl, .csv or .txt file"
find_plugin
output=$1 shards=${WORLD_SIZE:-1} shard=$((${RANK:-0} + 1)) flags=() status=0
parts=$(python3 "$ROOT/shell/_parts.py" folder "$output" "$shards" "${@:2}")
part=$parts/$shard.$(basename -- "$output")
mkdir -p -- "$parts"

if [[ ${LOCAL_RANK:-} && ${CUDA_VISIBLE_DEVICES-all} ]] && nvidia-smi &>/dev/null; then
    flags=(--device "cuda:$LOCAL_RANK")
fi
if [[ ! -f $parts/status.$shard ]]; then
    mixlingual summarize "${flags[@]}" "${@:2}" --shard "$shard/$shards" --output "$part" || status=$?
    ((status == 0 || status == 3)) || exit "$status" # with 3, some summaries are withheld
    echo "$status" >"$parts/status.$shard"
fi
exec python3 "$ROOT/shell/_parts.py" join "$output" "$parts" "$shards"
