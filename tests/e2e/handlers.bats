#!/usr/bin/env bats
# A host's signal handlers find their stacks, frames and masks as they would without flyrec.
# bats file_tags=unsanitized
# shellcheck disable=SC2154

load lib/helpers
load lib/twice

setup_file() {
    enter_folder "$SHARED"
    for name in leaves disarms overflows blocks waits waits_often fortified migrates unannounced catches_all scans; do
        twice $name --cpu 1ms -- "$PROGRAMS/handlers" $name
    done
    twice preempts --cpu 200us -- "$PROGRAMS/handlers" preempts
    judge_all
}

@test "no sample signal overwrites the frame of a handler that has left the alternate stack" {
    unharmed leaves
    sampled "$own" work
}

@test "nor with SS_AUTODISARM, which reads back as the kernel has it" {
    unharmed disarms
    sampled "$own" work
}

@test "nor without the interposers, for a handler that is set while sampling runs" {
    run -0 env LD_PRELOAD="$BUILD/lib/libflyrec.so.0" FLYREC_START='jdk.CPUTimeSample#throttle=1ms' \
        "$PROGRAMS/handlers" leaves
}

@test "nor on a thread that no interposer started" {
    unharmed unannounced
}

@test "memory that /proc lists as readable can be read" {
    unharmed scans
}

@test "a fortified longjmp may leave the alternate stack" {
    unharmed fortified
}

@test "a handler that returns on another thread leaves that thread its own alternate stack" {
    unharmed migrates
}

@test "a catch-all handler is not taken for Go's" {
    unharmed catches_all
    sampled "$own" work
}

@test "a stack overflow reaches the host's handler on the host's alternate stack" {
    unharmed overflows
    sampled "$own" work
}

@test "what a handler blocks is unblocked when it returns" {
    unharmed blocks
    sampled "$own" work
}

@test "a pending sample signal does not swallow the host's own SIGURG" {
    unharmed preempts
    sampled "$own" work
}

@test "a sample signal that is pending as a wait lets its number in does not end that wait" {
    unharmed waits_often
    sampled "$own" waits_often
}

# bats test_tags=native
@test "__ppoll_chk and epoll_pwait2 let in what their masks admit" {
    unharmed waits
}

@test "a real-time thread does not spin on a lock that a lesser one holds" {
    chrt --fifo 1 true 2>/dev/null || skip 'no right to real-time priorities'
    run -0 flyrec record -- "$PROGRAMS/handlers" real_time
}
