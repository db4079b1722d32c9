#!/usr/bin/env bats
# Hosts that change their user, root or namespaces, or filter their system calls.
# A sanitizer makes system calls of its own, and needs /proc, so none runs these.
# bats file_tags=unsanitized
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/twice

# With any option of its own, a host records itself and has flyrec's threads.
WITH_THREAD=stackdepth=512

has_namespaces() {
    unshare -Urpf --mount-proc true 2>/dev/null
}

need_namespaces() {
    has_namespaces || skip 'user namespaces are not allowed here'
}

confine() {
    local name
    for name; do twice "$name" -- "$PROGRAMS/confined" "$name"; done
}

setup_file() {
    enter_folder "$SHARED"
    confine allow_few trap_sockets kill_others refuse_close_range refuse_unshare strict
    confine filter_then_exec filter_at_once signals_under_filter
    twice filter_during_read -- "$PROGRAMS/confined" filter_during_read tsync
    twice allow_few_everywhere -- "$PROGRAMS/confined" allow_few tsync
    twice trap_sockets_everywhere -- "$PROGRAMS/confined" trap_sockets tsync
    if has_namespaces; then
        confine join_namespace
        FLYREC_OPTIONS=$WITH_THREAD confine pid_namespace
        twice user_namespace --cpu 1ms -- "$PROGRAMS/confined" user_namespace
        twice unshare_at_once --cpu 1000/s -- "$PROGRAMS/confined" unshare_at_once
        twice unshare -- unshare -U true
        twice container -- unshare -Urpf --mount-proc sh -c 'echo $$; id -u'
        twice nsenter -- unshare -Ur unshare -T nsenter --time=/proc/self/ns/time true
    fi
    if ((EUID == 0)); then
        confine workers back_and_forth keep_capabilities one_thread_drops
        FLYREC_OPTIONS=$WITH_THREAD confine no_threads
        mkdir -p cell/tmp
        twice jail -- "$PROGRAMS/confined" jail "$PWD/cell"
    fi
    judge_all
}

@test "unshare works, and recording goes on in the new user namespace" {
    need_namespaces
    unharmed user_namespace
    sampled "$own" before after
    sampled "${children[0]}" in_child
    assert_equal "$(grep cannot said)" ''
}

@test "a recorder's thread that starts again uses none of its former descriptors" {
    need_namespaces
    unharmed unshare_at_once
    assert_equal "$(grep 'held back' said)" ''
}

@test "processes that start together in another pid namespace are told apart" {
    need_namespaces
    # shellcheck disable=SC2016
    flyrec record -o siblings.jfr -- unshare -Urpf sh -c 'for i in 1 2 3 4; do sleep 1.0$i & done; wait'
    judge siblings.jfr
    query siblings.jfr 'type == "flyrec.Process" && field("commandLine") ~ /^sleep/ {
        print field("processId"), field("commandLine") }' | sort -u >pairs
    assert_equal "$(cut -d ' ' -f 3 pairs | sort | xargs)" '1.01 1.02 1.03 1.04'
}

@test "setns into a user namespace works" {
    need_namespaces
    unharmed join_namespace
    sampled "$own" before after
}

@test "where no thread can be made any more, the launcher collects the samples" {
    need_namespaces
    unharmed pid_namespace
    said_once "the recorder's thread cannot start"
    sampled "$own" before after
    sampled 1.jfr in_child
}

@test "the unshare and nsenter commands behave as they do alone" {
    need_namespaces
    for name in unshare container nsenter; do unharmed "$name"; done
}

@test "a worker that drops its privileges is recorded and collected" {
    need_root
    unharmed workers
    sampled "${children[0]}" in_child
    assert_equal "$(grep cannot said)" ''
}

@test "seteuid may go back and forth" {
    need_root
    unharmed back_and_forth
    sampled "$own" before after
    assert_equal "$(grep cannot said)" ''
}

@test "our threads keep and drop capabilities along with the host" {
    need_root
    unharmed keep_capabilities
    sampled "$own" before after
    assert_equal "$(grep cannot said)" ''
}

@test "setgid does not abort a host whose thread has changed its user alone" {
    need_root
    unharmed one_thread_drops
    sampled "$own" before after
}

@test "the limit on processes costs a notice, and our thread comes back when it can" {
    need_root
    unharmed no_threads
    said_once "the recorder's thread cannot start"
    sampled "$own" before after
}

@test "after chroot recording and names go on, and children leave the new root alone" {
    need_root
    unharmed jail
    sampled "$own" before after
    said_once 'children are not recorded'
    assert_equal "$(ls -A "$SHARED/cell/tmp")" ''
}

@test "flyrec stands back from a filter that would kill the host for its calls" {
    for name in allow_few allow_few_everywhere trap_sockets_everywhere strict; do
        unharmed "$name"
        said_once 'recording ends here'
        sampled "$own" before
    done
}

@test "having stood back, the interposers make no calls of their own" {
    unharmed filter_during_read
    unharmed signals_under_filter
}

@test "no thread of the host makes a spool under a filter that forbids it" {
    unharmed filter_at_once
    sampled "$own" after
}

@test "a filter that spares our threads and our sample signals costs only the children" {
    unharmed trap_sockets
    sampled "$own" before after
    said_once 'children are not recorded'
}

@test "a program that inherits such a filter through exec is left alone" {
    unharmed filter_then_exec
}

@test "recording goes on under a filter that only refuses our calls, or kills others" {
    for name in kill_others refuse_close_range refuse_unshare; do
        unharmed "$name"
        sampled "$own" before after
        sampled "${children[0]}" in_child
    done
}

@test "none of these runs leaves a file behind" {
    assert_empty "$SHARED/tmp"
}
