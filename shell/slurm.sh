#!/usr/bin/env bash
# Run a training script, or shell/summarize_sharded.sh, as a SLURM job that saves and requeues itself
# when it is preempted, and before its time is up.
#
# usage: sbatch [sbatch flags] shell/slurm.sh SCRIPT [its arguments]
#
#   sbatch --nodes 2 --gpus-per-node 8 --cpus-per-task 32 --time 24:00:00 \
#       shell/slurm.sh shell/pretrain.sh data-bin runs/pretrained --bf16
#
# Submit it with the plugin's environment active. Every node must see the data and the save folder.
# NPROC is the number of processes on each node (default: one a GPU).

#SBATCH --job-name=mixlingual
#SBATCH --ntasks-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@300
set -euo pipefail

# sbatch runs a copy of this file, so it cannot find its neighbours.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0"; }
[[ ${1:-} != -h && ${1:-} != --help ]] || { usage && exit; }
[[ $# -gt 0 && ${SLURM_JOB_ID:-} ]] || { usage >&2 && exit 2; }

out_of_time=false
trap 'out_of_time=true; scancel --signal=TERM "$SLURM_JOB_ID" || true' USR1 # reaches only srun's tasks
trap : TERM # outlive the save

export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=${TORCH_ELASTIC_SHUTDOWN_TIMEOUT:-240} # seconds to save in
hosts=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
# shellcheck disable=SC2016 # each node has a number of its own
srun --kill-on-bad-exit bash -c 'exec torchrun --node-rank "$SLURM_NODEID" "$@"' torchrun \
    --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node "${NPROC:-gpu}" \
    --master-addr "${hosts%%$'\n'*}" --master-port "${MASTER_PORT:-$((20000 + SLURM_JOB_ID % 10000))}" \
    --no-python -- "$@" &
step=$!

while kill -0 "$step" 2>/dev/null; do wait "$step" || true; done # a signal interrupts `wait`
status=0
wait "$step" || status=$?
if ((status)); then
    # SLURM requeues a preempted job only if that outlasts its grace time. One that is no longer
    # running has been cancelled, or requeued already.
    export SLURM_TIME_FORMAT=standard
    read -r state preempted_at < <(squeue -h --job "$SLURM_JOB_ID" --Format State,PreemptTime) || true
    if [[ ${state:-RUNNING} =~ RUNNING|SIGNALING ]] && { $out_of_time || [[ $preempted_at == [0-9]* ]]; }; then
        scontrol requeue "$SLURM_JOB_ID" || true
    fi
fi
exit "$status"
