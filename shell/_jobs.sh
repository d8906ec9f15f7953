# shellcheck shell=bash
# Running up to $JOBS commands side by side. Source it after `set -e`.

# In a long run process ids come round again, and bash then forgets the old jobs' statuses. So each
# job that succeeds writes a line to a nameless file instead.
started=0 tally=$(mktemp)
# shellcheck disable=SC2094
exec 8>>"$tally" 9<"$tally"
rm -- "$tally"

# start COMMAND...: run it in the background, once there is room.
start() {
    while (($(jobs -rp | wc -l) >= ${JOBS:-1})); do sleep 0.2; done
    {
        "$@"
        echo >&8
    } &
    started=$((started + 1))
}

# finish: wait for all that were started, and stop if any failed.
finish() {
    wait
    local failures=$((started - $(wc -l <&9)))
    started=0
    ((failures == 0)) || fail "$failures of the runs failed; mend the cause and run this again"
}

# A background job ignores Ctrl-C, so pass it on to the process group.
trap 'trap "" TERM; kill -TERM 0; exit 130' INT
