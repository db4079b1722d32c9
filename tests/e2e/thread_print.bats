#!/usr/bin/env bats
# Thread.print. The program ends with status 98 if a sleeping thread is woken.

load lib/helpers
load lib/linked

setup_file() {
    enter_folder "$SHARED"
    linked states blocked running Thread.print 'Thread.print -l -e' >both
    awk '/^Full thread dump/ { n++ } { print > (n < 2 ? "plain" : "long") }' both
}

# block NAME FILE: the lines of the threads with that name.
block() {
    name=\"$1\" awk -v RS= 'index($0, ENVIRON["name"]) == 1' "$2"
}

@test "the dump is dated in local time" {
    local dated
    dated=$(TZ=EAST-5 linked states Thread.print | grep -m1 -E '^[0-9]{4}-')
    assert_between "$(TZ=EAST-5 date -d "$dated" +%s)" "$EPOCHSECONDS - 600" "$EPOCHSECONDS + 600"
}

@test "the dump has the JDK's shape" {
    assert_match "$(sed -n 2,3p "$SHARED/plain")" \
        $'^[0-9]{4}-[0-9-]{5} [0-9:]{8}\nFull thread dump flyrec .*:$'
    assert_match "$(block spinner "$SHARED/plain" | head -1)" \
        '^"spinner" #[0-9]+ \[[0-9]+\] cpu=[0-9.]+ms elapsed=[0-9.]+s tid=0x[0-9a-f]+ nid=[0-9]+ runnable'
}

@test "blocked threads show whole stacks and sleep on" {
    assert_holds "$(block sleeper "$SHARED/long")" TIMED_WAITING $'\tat sleep_here(states+0x'
    assert_holds "$(block poller "$SHARED/long")" ' syscall=' $'\tat poll_here('
    [[ $(block sleeper "$SHARED/long") != *'is cut'* ]]
}

@test "a running thread gives its own stack" {
    assert_match "$(block spinner "$SHARED/both")" $'RUNNABLE\n\tat spin_here\\('
}

@test "-l names the futex" {
    assert_holds "$(block parker "$SHARED/long")" "<$(value_of semaphore "$SHARED/plain")>"
    [[ $(block parker "$SHARED/plain") == *$'\tat '* && $(block parker "$SHARED/plain") != *'a futex'* ]]
}

# bats test_tags=native
@test "a frame of unknown size that was called through a pointer says that it is cut" {
    assert_match "$(block cut "$SHARED/long")" $'at need_frame_pointer\\([^\n]*\n\t... \\(the stack is cut'
}

@test "a hostile name stays within its quotes" {
    assert_holds "$(cat "$SHARED/plain")" '"a\x22\x0ab\x1b[m\xff" #'
}

@test "flyrec's own threads and frames are hidden" {
    assert_equal "$(grep -c '^"' "$SHARED/plain")" 7
    run -1 grep libflyrec "$SHARED/both"
    assert_match "$(block states "$SHARED/both")" $'\tat main\\('
}

@test "a running thread that blocks all signals is listed without a stack" {
    linked states deaf Thread.print >out
    assert_holds "$(block deaf out)" RUNNABLE 'no stack'
}

@test "one that blocks another signal than the sampler's has its stack" {
    linked states 'JFR.configure signal=SIGPROF' JFR.start half_deaf Thread.print >out
    assert_holds "$(block half out)" 'at spin_here('
}

@test "many threads are all listed while a recording runs" {
    linked states JFR.start crowd Thread.print >out
    assert_equal "$(grep -c '^"crowd"' out)" 150
}

@test "threads may end while they are walked" {
    linked states churn >out
    assert_equal "$(grep -c '^Full thread dump' out)" 30
}

@test "a stack passes through a library that was loaded late" {
    LD_LIBRARY_PATH=$PROGRAMS linked states in_library Thread.print Thread.print >out
    assert_match "$(block guest out)" $'at sleep_in_library\\(libsleeper.so[^\n]*\n\tat [^\n]*libc.so'
}
