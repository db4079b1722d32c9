#!/usr/bin/env bats
# A host sees signals as it would without flyrec, and is still sampled.

load lib/helpers
load lib/linked

CASES=(handlers reset reset_in_vfork blocked slow_start pending none_left waiter latch jumps suspends
    sleepers full_stack tiny_stack roomy_handler)

# both NAME PERIOD COMMAND...: output and status go to NAME.plain and NAME.out.
both() {
    local status=0
    "${@:3}" >"$1.plain" &
    flyrec record -o "$1.jfr" --cpu "$2" -- "${@:3}" >"$1.out" 2>"$1.err" || status=$?
    echo "status $status" >>"$1.out"
    status=0
    wait $! || status=$?
    echo "status $status" >>"$1.plain"
}

setup_file() {
    enter_folder "$SHARED"
    local name
    for name in "${CASES[@]}"; do
        both "$name" 4ms "$PROGRAMS/signals" "$name"
    done
    both fast_latch 1ms "$PROGRAMS/signals" latch
    both inheritance 1ms "$PROGRAMS/signals" inheritance "$PROGRAMS/signals-static" report
    both inherited 4ms env --block-signal "$PROGRAMS/signals" blocked
    local rate='jdk.CPUTimeSample#throttle=4ms'
    record_linked taken "$rate" takeover take await_quiet work
    record_linked borrowed "$rate" takeover borrow work
    record_linked stood_back "$rate" takeover block
    FLYREC_OPTIONS=signal=SIGPROF record_linked chosen "$rate" takeover take work JFR.configure
    judge ./*.jfr
}

assert_unharmed() {
    assert_equal "$(cat "$SHARED/$1.out")" "$(cat "$SHARED/$1.plain")"
    assert_equal "$(value_of status "$SHARED/$1.out")" 0
}

assert_sampled() {
    assert_near "$(cpu_ms "$SHARED/$1.jfr" 'has("work")')" 100 40
}

check() {
    assert_unharmed "$1"
    assert_sampled "$1"
}

@test "the host's own SIGURG handler runs with its mask and flags, and never for a sample signal" {
    check handlers
}

@test "a host that resets every signal is sampled" {
    check reset
}

@test "a vfork child that resets signals changes nothing for its parent" {
    check reset_in_vfork
}

@test "threads that inherit a full mask are sampled" {
    check blocked
    check inherited
}

@test "so is one that a scan has met before it reached its routine" {
    check slow_start
}

@test "a blocked SIGURG stays pending until the host unblocks it" {
    check pending
}

@test "a sigwait thread gets the host's signal and no sample signal" {
    check waiter
}

@test "a host that reads SIGURG from a signalfd is sampled" {
    check latch
    check fast_latch
}

@test "without a free signal, samples are counted as lost and a notice says why" {
    assert_unharmed none_left
    assert_between "$(total "$SHARED/none_left.jfr" jdk.CPUTimeSamplesLost lostSamples)" 15 40
    assert_match "$(cat "$SHARED/none_left.err")" 'blocks or uses every signal'
}

@test "siglongjmp, setcontext and a handler's return restore the mask" {
    check jumps
}

@test "sigsuspend and ppoll admit a blocked SIGURG" {
    check suspends
}

@test "sample signals neither interrupt a sleep nor change errno" {
    check sleepers
}

# bats test_tags=unsanitized
@test "a thread whose smallest stack is nearly full is sampled" {
    check full_stack
}

@test "an alternate stack smaller than the kernel's frame does no harm" {
    check tiny_stack
}

@test "an SA_ONSTACK handler has as much room as on the thread's stack" {
    check roomy_handler
    assert_all "$SHARED/roomy_handler.jfr" 'sample && has("work")' 'has("roomy_handler;main")'
}

@test "the mask and SIG_IGN cross exec, vfork and posix_spawn, and no sample signal does" {
    check inheritance
}

@test "a linked program that takes SIGURG stops getting sample signals, and is still sampled" {
    assert_equal "$(value_of calls "$SHARED/taken.out")" 0
    assert_sampled taken
}

@test "a linked program may put our handler back by signal()" {
    assert_equal "$(value_of calls "$SHARED/borrowed.out")" 0
}

@test "a linked program's blocked thread is reported as unsampled" {
    local file=$SHARED/stood_back.jfr
    assert_equal "$(count "$file" 'has("work_blocked")')" 0
    assert_between "$(total "$file" flyrec.CPUTimeUsage unsampled)" 350e6 600e6
}

@test "signal= chooses the signal" {
    assert_equal "$(value_of calls "$SHARED/chosen.out")" 0
    assert_equal "$(value_of Signal: "$SHARED/chosen.out")" SIGPROF
    assert_sampled chosen
}

@test "signal= refuses an unfit signal, and a change that comes too late" {
    local value
    for value in SIGKILL 11 33 65 40x; do
        run -99 linked takeover "JFR.configure signal=$value"
        assert_match "$output" 'signal must be'
    done
    run -99 linked takeover JFR.start 'JFR.configure signal=40'
    assert_match "$output" 'only before the first recording'
}
