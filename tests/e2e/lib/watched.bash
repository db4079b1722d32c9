# For suites that attach to tests/programs/watched.c. It has its stdin on descriptor 8.
# shellcheck disable=SC2034,SC2119,SC2120,SC2154

# shellcheck source=linked.bash
source "$LIB/linked.bash"

WATCHED=$PROGRAMS/watched
WALL=$(of profiler.WallClockSample)

need_perf() {
    "$PROGRAMS/probe_perf" || skip 'perf events are refused here'
}

# start_target COMMAND...: sets $target.
start_target() {
    mkfifo input
    "$@" <input >target.out 3>&- &
    target=$!
    exec 8>input
    wait_until grep -qs ready target.out
}

# start_attach OPTION...: returns once samples are taken. What it says is in the file `said`.
start_attach() {
    start_flyrec attach --duration 0 --cpu 2ms "$@" "${pid:-$target}" 2>said 8>&-
    wait_until grep -qs 'recording process' said
}

go_on() {
    echo >&8
}

await_done() {
    wait_until grep -qs 'done' target.out
}

# Both end well, and the recording is judged.
finish_both() {
    exec 8>&-
    wait "$target"
    target=
    finish_flyrec
    assert_equal "$status" 0 || fail "$(<said)"
    judge flyrec.jfr
    assert_empty "$TMPDIR"
}

# watch WAY [ARGUMENT]...: records it from "ready" to its end.
watch() {
    start_target "$WATCHED" "$@"
    start_attach
    go_on
    finish_both
}

# worked FUNCTION...: each has its 200 ms, under whole stacks.
worked() {
    local name
    for name; do
        assert_near "$(cpu_ms flyrec.jfr "has(\"$name\")")" 200 "${SLACK:-20}"
        assert_share_of flyrec.jfr "sample && has(\"$name\")" '!truncated' 95
    done
}

state_of() {
    awk '$1 == "State:" { print $2 }' "/proc/$1/status"
}

is_in_state() {
    [[ $(state_of "$1") == "$2" ]]
}

is_untraced() {
    ! grep -hs '^TracerPid' "/proc/$1"/task/*/status | grep -qv '[[:space:]]0$'
}

teardown() {
    local each
    for each in ${target-} ${started-}; do
        { kill -KILL "$each" && wait "$each"; } 2>/dev/null || true
    done
}
