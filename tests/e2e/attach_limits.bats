#!/usr/bin/env bats
# Where flyrec may do less from outside: as a user, without perf events, and by ptrace.
# Another user can reach neither a sanitizer's log nor the folders that bats makes.
# bats file_tags=unsanitized
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/collector
load lib/watched

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

setup_file() {
    OPEN=$(mktemp -d /tmp/flyrec-attach.XXXXXX)
    export OPEN
    umask 022
    chmod 755 "$OPEN"
    cmake --install "$BUILD" --prefix "$OPEN" >/dev/null
    cp "$WATCHED" "$OPEN"
}

teardown_file() {
    rm -rf "$OPEN"
}

become_user() {
    mkdir -m 777 "$OPEN/$BATS_TEST_NUMBER"
    enter_folder "$OPEN/$BATS_TEST_NUMBER"
    chmod 777 "$TMPDIR"
    FLYREC=$OPEN/bin/flyrec WATCHED=$OPEN/watched LAUNCH=(env)
    ((EUID)) || LAUNCH=("${NOBODY[@]}")
}

forbid_perf() {
    LAUNCH=("$PROGRAMS/without_perf")
}

# refused PID CAUSE: by each command, and nothing is left.
refused() {
    local command
    for command in "attach --duration 100ms $1" "top $1" "cmd $1 Thread.print"; do
        # shellcheck disable=SC2086
        run -1 flyrec $command
        assert_holds "$output" "$2"
    done
    [[ ! -e flyrec.jfr ]]
    assert_empty "$TMPDIR"
}

@test "a user's totals add up, with the system time as such" {
    become_user
    "${LAUNCH[@]}" "$PROGRAMS/probe_perf" 2>/dev/null || (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) ||
        skip 'perf events are refused here'
    start_target "${LAUNCH[@]}" "$WATCHED" work
    start_attach
    go_on
    await_done
    kill -INT "$started"
    wait_until grep -qs wrote said
    finish_both
    worked in_main in_old_thread in_new_thread
    assert_near "$(cpu_ms flyrec.jfr)" 800 10
    assert_near "$(cpu_ms flyrec.jfr 'has("[system time]") || has("vfs_read")')" 200 40
    (($(count flyrec.jfr 'has("[system time]")'))) || return 0
    flyrec record -o inside.jfr -- true
    run -0 flyrec diff inside.jfr flyrec.jfr
    assert_holds "$output" 'only here is time in the kernel'
}

@test "without perf a hung process still shows every thread, and both ways out are named" {
    forbid_perf
    start_target "$WATCHED" hung
    run -0 flyrec attach --duration 300ms "$target"
    assert_holds "$output" 'a seccomp filter refuses perf events' perf_event_open '--engine ptrace'
    judge flyrec.jfr
    assert_some flyrec.jfr "$WALL && has(\"stuck_on_lock\") && !truncated"
    assert_some flyrec.jfr "$WALL && has(\"await_line\") && has(\"main\")"
}

@test "ptrace is never chosen silently" {
    forbid_perf
    run -0 flyrec record -- "$PROGRAMS/spin-static" 100
    assert_holds "$output" 'refuses perf events' '--engine ptrace'
    [[ $output != *'nothing was lost'* ]]
    judge flyrec.jfr
    assert_none flyrec.jfr 'sample && has("spin_here")'
    run -2 flyrec attach --engine strace $$
    assert_holds "$output" --engine ptrace
}

@test "ptrace samples old and new threads" {
    forbid_perf
    start_target "$WATCHED" work
    start_attach --engine ptrace
    assert_holds "$(flyrec cmd "$target" JFR.check verbose=true)" engine=ptrace
    go_on
    finish_both
    SLACK=30 worked in_main in_old_thread in_new_thread
}

@test "so it does under record" {
    forbid_perf
    flyrec record --engine ptrace --cpu 2ms -- "$PROGRAMS/spin-static" 200
    judge flyrec.jfr
    SLACK=30 worked 'spin_here;main'
}

@test "ptrace loses no signal, and interrupts no wait" {
    start_target "$WATCHED" signalled
    start_attach --engine ptrace --cpu 1ms
    go_on
    finish_both
    await_done
    assert_some flyrec.jfr 'sample && has("signalled")'
}

@test "a thread whose write was cut short is stopped no more" {
    start_target "$WATCHED" writing
    start_attach --engine ptrace --cpu 1ms
    go_on
    finish_both
    assert_equal "$(value_of short target.out)" 0
    assert_holds "$(<said)" 'cut a system call short'
}

@test "Thread.print stops a running thread only when it is told to" {
    forbid_perf
    start_target "$WATCHED" endless
    go_on
    wait_until is_in_state "$target" R
    run -0 flyrec cmd "$target" Thread.print
    assert_holds "$output" '--engine ptrace'
    run -0 flyrec cmd --engine ptrace "$target" Thread.print
    assert_holds "$output" endless
    is_untraced "$target"
}

@test "a stop of the target's own is kept, also past the end" {
    start_target "$WATCHED" endless
    start_attach --engine ptrace --cpu 1ms
    go_on
    for _ in {1..20}; do
        kill -CONT "$target"
        wait_until is_in_state "$target" R
        kill -STOP "$target"
        wait_until is_in_state "$target" T
    done
    kill -INT "$started"
    finish_flyrec
    is_in_state "$target" T
    kill -CONT "$target"
    wait_until is_in_state "$target" R
}

@test "a flyrec that is killed leaves nothing stopped" {
    start_target "$WATCHED" endless
    go_on
    for _ in {1..10}; do
        rm -f said
        start_attach --engine ptrace --cpu 1ms
        await_collector
        kill -KILL "$collector" "$started"
        finish_flyrec
        wait_until is_untraced "$target"
        wait_until is_in_state "$target" R
    done
}

@test "another user's process is refused" {
    need_root
    start_target "$WATCHED" hung
    become_user
    refused "$target" "process $target belongs to user 0"
    is_in_state "$target" S
}

@test "so is one that is not dumpable" {
    become_user
    start_target "${LAUNCH[@]}" "$WATCHED" undumpable
    refused "$target" "process $target is not dumpable"
    is_in_state "$target" S
}

@test "so is a zombie" {
    start_target "$WATCHED" with_zombie
    refused "$(value_of zombie target.out)" zombie
}

@test "so is a kernel thread, as /proc describes one" {
    unshare -Urm true 2>/dev/null || skip 'namespaces are not allowed'
    start_target "$WATCHED" hung
    awk '{ $9 = 2129984; print }' "/proc/$target/stat" >stat
    LAUNCH=(unshare -Urm sh -c 'mount --bind stat "/proc/$0/stat"; exec "$@"' "$target")
    refused "$target" "process $target is a kernel thread"
}

@test "a process that gets the target's pid is not recorded" {
    unshare -Urpf --mount-proc true 2>/dev/null || skip 'namespaces are not allowed'
    run -0 unshare -Urpf --mount-proc bash -ec '
        mkfifo input; exec 8<>input
        "$2" hung <input >out & first=$!
        until grep -qs ready out; do sleep 0.02; done
        "$1" attach --duration 0 $first 2>said & attach=$!
        until grep -qs "recording process" said; do sleep 0.02; done
        kill -STOP $(pgrep -x flyrec-collect)
        kill -KILL $first; wait $first || true
        echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
        "$2" endless <input >second & ((first == $!))
        echo >&8
        until grep -qs ready second; do sleep 0.02; done
        kill -CONT $(pgrep -x flyrec-collect)
        wait $attach; kill -0 $first' bash "$FLYREC" "$WATCHED"
    assert_match "$(<said)" 'has ended|was killed by signal 9'
    judge flyrec.jfr
    assert_none flyrec.jfr 'has("endless")'
}
