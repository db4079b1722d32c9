#!/usr/bin/env bats
# Each moment of a thread's waiting counts once, however late the collector is.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/collector
load lib/wall

setup() {
    enter_folder "$BATS_TEST_TMPDIR"
    began_ms=$(now_ms)
}

teardown() {
    [[ -z ${collector-} ]] || kill -CONT "$collector" 2>/dev/null || true
    [[ -z ${started-} ]] || { kill "$started" 2>/dev/null && wait "$started"; } || true
    [[ -z ${place-} ]] || rm -rf "$place"
}

now_ms() {
    echo $((${EPOCHREALTIME/./} / 1000))
}

# The scenario `outliving` has been sampled.
is_seen() {
    flyrec cmd "$started" JFR.dump "filename=$PWD/early.jfr" >/dev/null &&
        flyrec print --events flyrec.WaitSample early.jfr | grep -q in_epoll
}

hold_collector() {
    await_collector
    kill -STOP "$collector"
}

PAUSE='echo ready; read -r <go'

# record_held ARGUMENT...: the collector stops at the command's pause, and the command goes on.
record_held() {
    mkfifo go
    start_flyrec record "$@" >out 2>said
    wait_until grep -q ready out
    hold_collector
    echo >go
}

# come_late ARGUMENT...: the collector is held until 2 s after the command has said a pid.
come_late() {
    record_held --wall 5ms "$@"
    wait_until grep -q '^pid ' out
    local since=$SECONDS
    has_waited() { ((SECONDS > since + 2)); }
    wait_until has_waited
    kill -CONT "$collector"
}

# assert_waited_since MS: the main thread has not waited for longer than it could since then.
assert_waited_since() {
    local most_ms=$(($(now_ms) - $1 + 500))
    judge flyrec.jfr
    assert_between "$(waited_ms flyrec.jfr "tid == $(value_of pid out)")" 0 "$most_ms"
}

assert_whole_life() {
    finish_flyrec
    assert_waited_since "$began_ms"
    assert_near "$(waited_ms flyrec.jfr 'thread == "in_epoll"')" "$(value_of life_ms out)" 10
}

# outlive_collector [NEXT PROGRAM]: the launcher continues the collector, a second after the command's end.
outlive_collector() {
    start_flyrec record --wall 5ms -- "$PROGRAMS/sleepers" outliving 1000 "$@" >out 2>said
    wait_until grep -q '^pid ' out
    wait_until is_seen
    hold_collector
    kill -USR1 "$(value_of pid out)"
    assert_whole_life
}

@test "threads keep their time until the exit" {
    outlive_collector
}

@test "threads keep their time until an exec" {
    outlive_collector true
}

@test "threads have their time from the start" {
    come_late -- bash -c "$PAUSE"'; "$PROGRAMS/sleepers" outliving 500; exit'
    wait_until is_seen
    kill -USR1 "$(value_of pid out)"
    assert_whole_life
}

# bats test_tags=unsanitized
@test "time counts once after a change of user and an exec" {
    need_root
    place=$(mktemp -d /tmp/flyrec-test-XXXXXX)
    cp -r "$BUILD/bin" "$BUILD/lib" "$PROGRAMS/sleepers" "$place"
    chmod 1777 "$place" .
    export FLYREC=$place/bin/flyrec TMPDIR=$place
    come_late -- perl -MPOSIX -e '$| = 1; print "ready\n"; open(GO, "<go"); <GO>; setuid(65534); exec @ARGV' \
        "$place/sleepers" outliving 1000
    kill -USR1 "$(value_of pid out)"
    assert_whole_life
}

@test "a child has no time from before the recording that it inherits" {
    mkfifo end
    come_late --delay 2s -- bash -c "$PAUSE"'; (echo "pid $BASHPID"; read -r <end); exit'
    wait_until tree_has 2
    echo >end
    finish_flyrec
    local start
    start=$(flyrec print --json --events jdk.ActiveRecording flyrec.jfr |
        jq -r '[.recording.events[].values.recordingStart] | max')
    assert_waited_since "$(date -d "$start" +%s%3N)"
}

# bats test_tags=native
@test "an exec of a static program that has failed does not begin its recording" {
    # The kernel takes no argument of over 32 pages.
    start_flyrec record --wall 5ms -- bash -c 'echo "pid $$"; shopt -s execfail; exec "$0" "$(printf %3000000s)"
        sleep 2; exec "$0" 300' "$PROGRAMS/spin-static" >out 2>said
    finish_flyrec
    assert_waited_since "$began_ms"
}

# miss_child SCRIPT: the collector is stopped from the start of this child until it has said "gone".
miss_child() {
    mkfifo end
    record_held "${@:2}" -- bash -c "$PAUSE"'; bash -c "$0"; exit' "$1"
    wait_until grep -q gone out
    kill -CONT "$collector"
    wait_until tree_has 2
    echo >end
    finish_flyrec
}

ENDS='(read -r -t 1.2 <>end); echo gone; read -r <end'

assert_told_of_missed_waiting() {
    assert_equal "$(grep -c 'some waiting time has no samples' said)" 1
    run ! grep 'nothing was lost' said
    flyrec print --events flyrec.Notice flyrec.jfr | grep -q 'some waiting time has no samples'
}

@test "a process that the collector has missed for a second is told of" {
    miss_child "$ENDS"
    assert_told_of_missed_waiting
}

@test "so is a program before an exec" {
    miss_child 'read -r -t 1.2 <>end; exec bash -c "echo gone; read -r <end"'
    assert_told_of_missed_waiting
}

@test "nothing is missed where no waiting time is wanted" {
    miss_child "$ENDS" --wall off
    run ! grep 'waiting time' said
}
