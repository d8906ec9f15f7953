# shellcheck shell=bash
# Running up to $JOBS commands side by side. Source it.

started=()

# start COMMAND...: run it in the background, once there is room.
start() {
    while (($(jobs -rp | wc -l) >= ${JOBS:-1})); do sleep 0.2; done
    "$@" &
    started+=($!)
}

# finish: wait for all that were started, and stop if any failed.
finish() {
    local pid failures=0
    for pid in "${started[@]}"; do wait "$pid" || failures=$((failures + 1)); done
    started=()
    ((failures == 0)) || fail "$failures of the runs failed; mend the cause and run this again"
}

# A background job ignores Ctrl-C, so pass it on to the process group.
trap 'trap "" TERM; kill -TERM 0; exit 130' INT
