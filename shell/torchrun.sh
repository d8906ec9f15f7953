#!/usr/bin/env bash
# Run a training script on every GPU of this machine, or of several, with torchrun.
#
# usage: shell/torchrun.sh SCRIPT [its arguments]
#
#   shell/torchrun.sh shell/pretrain.sh data-bin runs/pretrained --bf16
#
# NPROC is the number of processes on each machine (default: one a GPU; set it for CPUs).
# For several machines, run it on each with NNODES, NODE_RANK (from 0), and MASTER_ADDR, the
# address of node 0. MASTER_PORT defaults to 29500.
set -euo pipefail
source "$(dirname -- "$0")/_common.sh"
expect_arguments 1 "$@"
find_plugin
command -v -- "$1" >/dev/null || fail "$1 is not a command; name one, such as shell/pretrain.sh"

if ((${NNODES:-1} > 1)); then
    [[ ${NODE_RANK:-} && ${MASTER_ADDR:-} ]] || fail "NNODES needs NODE_RANK and MASTER_ADDR too"
    nodes=(--nnodes "$NNODES" --node-rank "$NODE_RANK")
    nodes+=(--master-addr "$MASTER_ADDR" --master-port "${MASTER_PORT:-29500}")
else
    nodes=(--standalone --local-addr 127.0.0.1)
    [[ $OSTYPE != linux* ]] || export GLOO_SOCKET_IFNAME=${GLOO_SOCKET_IFNAME:-lo}
fi
if [[ -z ${NPROC:-} ]] && ! nvidia-smi -L >/dev/null 2>&1; then
    fail "found no GPU; set NPROC to the number of processes"
fi
export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=${TORCH_ELASTIC_SHUTDOWN_TIMEOUT:-240} # seconds to save in
exec torchrun "${nodes[@]}" --nproc-per-node "${NPROC:-gpu}" --no-python -- "$@"
