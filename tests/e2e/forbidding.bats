#!/usr/bin/env bats
# Hosts that forbid what a sample takes, and kernels that let a sample signal disturb the host.
# bats file_tags=unsanitized
# shellcheck disable=SC2154

load lib/helpers
load lib/linked
load lib/twice

setup_file() {
    enter_folder "$SHARED"
    for name in counter counter_unseen dispatch dispatch_for_long dispatch_but_libc; do
        twice $name --cpu 1ms -- "$PROGRAMS/forbidding" $name
    done
    judge_all
}

@test "threads and children that may not read the time stamp counter are sampled by the clock" {
    unharmed counter
    sampled "$own" before after
    assert_some "$own" 'has("meanwhile;compute")'
    assert_some "${children[0]}" 'has("meanwhile")'
    local order
    order=$(query "$own" 'sample && (has("before") || has("after")) { print time_us, has("after") }')
    assert_equal "$(sort -n <<<"$order" | cut -d ' ' -f 2 | uniq | xargs)" '0 1'
}

@test "that holds when no interposer sees the change" {
    unharmed counter_unseen
    assert_some "$own" 'has("meanwhile")'
}

@test "a thread is not sampled while its system calls are dispatched, and that is counted" {
    for name in dispatch dispatch_for_long dispatch_but_libc; do
        unharmed $name
        sampled "$own" before after
        assert_none "$own" 'has("meanwhile")'
        said_once 'system calls turned into signals'
        assert_match "$(<said)" 'lost [0-9]+ samples'
    done
}

@test "that holds for a program that only links flyrec" {
    for name in dispatch dispatch_but_libc; do
        run -0 env LD_PRELOAD="$BUILD/lib/libflyrec.so.0" \
            FLYREC_START="filename=$name.jfr,jdk.CPUTimeSample#throttle=1ms" "$PROGRAMS/forbidding" $name
        assert_holds "$output" '1 traps'
        judge $name.jfr
        sampled $name.jfr before after
        assert_none $name.jfr 'has("meanwhile")'
        assert_some $name.jfr "$(of flyrec.Notice) && field(\"message\") ~ /turned into signals/"
    done
}

@test "a kernel on which a sample signal can end a sleep gets a notice, unless sampling is off" {
    run -0 setarch --uname-2.6 "$FLYREC" record -- true
    assert_holds "$output" 'can end a call like poll with EINTR'
    judge flyrec.jfr
    assert_all flyrec.jfr "$(of flyrec.Notice)" 'field("message") ~ /EINTR/'
    run -0 setarch --uname-2.6 "$FLYREC" record --cpu off -- true
    [[ $output != *EINTR* ]]
}
