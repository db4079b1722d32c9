#!/usr/bin/env bats
# How hosts start, run short of things, and end.
# A sanitizer brings its own allocator and needs memory and descriptors, so none runs these.
# bats file_tags=unsanitized
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/linked
load lib/twice

ALLOCATORS=(libjemalloc.so.2 libtcmalloc.so.4)

setup_file() {
    enter_folder "$SHARED"
    export OUTPUT=flyrec.jfr
    local name lives=$PROGRAMS/lives
    for name in main_leaves exit_in_handler descriptors no_timers no_descriptors no_memory; do
        twice "$name" -- "$lives" "$name"
    done
    ((EUID)) || twice lock_memory -- "$lives" lock_memory
    ((EUID)) || twice lock_stacks -- "$lives" lock_stacks
    FLYREC_OPTIONS=memorysize=1M twice idle_crowd -- "$lives" idle_crowd
    twice cancelled -- "$lives" cancelled
    twice slow_vfork -- "$lives" slow_vfork
    twice child_leaves -- sh -c 'LD_PRELOAD="$2 $LD_PRELOAD" exec "$1" child_leaves' \
        sh "$lives" "$PROGRAMS/libslow_threads.so"
    twice chain --cpu 1ms -- "$lives" exec_chain "${EXECS:-200}"
    twice static --cpu 1ms -- "$lives" exec_other "$PROGRAMS/spin-static" 50
    twice churn -- "$lives" churn "${THREADS:-4000}"
    for name in "${ALLOCATORS[@]}" "$PROGRAMS"/lib{jealous_malloc,huge_tls}.so; do
        twice "first-${name##*/}" --cpu 1ms -- \
            sh -c 'LD_PRELOAD="$2 $LD_PRELOAD" exec "$1" allocations' sh "$lives" "$name"
    done
    for name in "${ALLOCATORS[@]}"; do
        twice "last-$name" --cpu 1ms -- \
            sh -c 'LD_PRELOAD="$LD_PRELOAD $2" exec "$1" allocations' sh "$lives" "$name"
    done
    mkdir linked
    for name in emit_late exit_quickly get_busy; do
        (cd linked && record_linked "$name" '' endings "$name")
    done
    judge_all
}

@test "jemalloc and tcmalloc may be preloaded before or after flyrec" {
    for name in "${ALLOCATORS[@]/#/first-}" "${ALLOCATORS[@]/#/last-}"; do
        unharmed "$name"
        assert_equal "$(grep 'cannot be preloaded' plain.out)" ''
        sampled "$own" after
    done
}

@test "the allocator is never entered twice" {
    unharmed first-libjealous_malloc.so
    sampled "$own" after
}

@test "a huge block of thread-local variables leaves room for the recorder's stacks" {
    unharmed first-libhuge_tls.so
    sampled "$own" after
}

@test "a long chain of execs is one recording" {
    unharmed chain
    sampled "$own" after
}

@test "the exec of a static program keeps what came before" {
    unharmed static
    sampled "$own" before
}

@test "after pthread_exit from main the process ends with its last thread, and flushes stdout" {
    unharmed main_leaves
    sampled "$own" after
}

@test "the last thread may end while the recorder is making one" {
    unharmed child_leaves
}

@test "calls that stop our threads do not become cancellation points" {
    unharmed cancelled
    sampled "$own" after
}

@test "a vfork child that waits does not take its parent's place" {
    unharmed slow_vfork
    sampled "$own" after
}

@test "a signal handler may call _exit" {
    unharmed exit_in_handler 10
    sampled "$own" after
}

@test "events from exit handlers and destructors are recorded" {
    assert_equal "$(numbers "$SHARED/linked/emit_late.jfr" test.Step)" '1 2 3'
}

@test "quick_exit writes the recording, after the host's handlers" {
    assert_equal "$(numbers "$SHARED/linked/exit_quickly.jfr" test.Step)" '1 2'
}

@test "a process may exit while its threads commit and dump" {
    assert_match "$(numbers "$SHARED/linked/get_busy.jfr" test.Step)" '1$'
}

@test "the host sees no descriptor of ours, and may close and reuse all" {
    unharmed descriptors
    sampled "$own" after
}

@test "short threads leave neither memory nor timers behind" {
    unharmed churn
    assert_equal "$(count "$own" "$(of jdk.ThreadEnd) && thread == \"short\"")" "${THREADS:-4000}"
}

@test "more idle threads than buffers leave room for the busy one" {
    unharmed idle_crowd
    sampled "$own" after
}

@test "without timers samples are counted as lost, until there are timers again" {
    unharmed no_timers
    said_once 'no timer can be made'
    assert_between "$(total "$own" jdk.CPUTimeSamplesLost lostSamples)" 6 25
    sampled "$own" after
}

@test "running out of descriptors or address space stops the recording only for a while" {
    # A child that can make no folder has only stderr to say so.
    sed -i '/^flyrec: /d' "$SHARED/no_descriptors/recorded.out"
    unharmed no_descriptors
    assert_near "$(cpu_ms "$own")" 200 30
    unharmed no_memory
    sampled "$own" after
}

@test "mlockall locks the host's memory, and not the spool" {
    need_root
    unharmed lock_memory
    sampled "$own" after
}

@test "mlockall gives no memory to our signal stacks" {
    need_root
    unharmed lock_stacks
}
