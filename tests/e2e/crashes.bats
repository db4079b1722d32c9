#!/usr/bin/env bats
# A fatal signal leaves a last event, and ends the process as it would have. ASan takes some of these
# signals itself.
# bats file_tags=unsanitized
# shellcheck disable=SC2016

load lib/helpers
load lib/linked

WAYS=(write abort divide illegal trap bus sent overflow reraise oneshot handled)

# both NAME COMMAND...: output and status go to NAME.plain and NAME.out.
both() {
    local status=0
    "${@:2}" >"$1.plain" || status=$?
    echo "status $status" >>"$1.plain"
    status=0
    flyrec record -o "$1.jfr" -- "${@:2}" >"$1.out" || status=$?
    echo "status $status" >>"$1.out"
}

setup_file() {
    enter_folder "$SHARED"
    ulimit -c 0
    local how
    for how in "${WAYS[@]}"; do
        both "$how" "$PROGRAMS/crashes" "$how"
    done
    both ignored env --ignore-signal=SYS "$PROGRAMS/crashes" sent
    judge ./*.jfr
}

# assert_crash NAME 'SIGNAL NUMBER CODE' CONDITION
assert_crash() {
    local file=$SHARED/$1.jfr
    assert_equal "$(cat "$SHARED/$1.out")" "$(cat "$SHARED/$1.plain")"
    assert_match "$(list "$file" flyrec.Crash 'field("signal"), field("number"), field("code")')" "^$2\$"
    assert_all "$file" "$(of flyrec.Crash)" "thread == \"crashes\" && $3"
    assert_equal "$(list "$file" jdk.DumpReason 'field("reason"), field("recordingId")')" 'Crash -1'
}

assert_no_crash() {
    assert_equal "$(cat "$SHARED/$1.out")" "$(cat "$SHARED/$1.plain")"
    assert_none "$SHARED/$1.jfr" "$(of flyrec.Crash) || $(of jdk.DumpReason)"
}

@test "a fault gives the signal, the address and the faulting stack" {
    assert_crash write 'SIGSEGV 11 1' 'begins("touch;crash;main") && field("address") == 4660'
    assert_crash bus 'SIGBUS 7 2' 'begins("touch;crash;main")'
}

# bats test_tags=native
@test "so does an instruction that traps" {
    assert_crash divide 'SIGFPE 8 1' 'begins("crash;main")'
    assert_crash illegal 'SIGILL 4 2' 'has("main")'
    assert_crash trap 'SIGTRAP 5 128' 'begins("crash;main")'
}

@test "the summary and the overview say where each process crashed" {
    ulimit -c 0
    run -134 flyrec record -- sh -c '"$0" write; exec "$0" abort' "$PROGRAMS/crashes"
    assert_holds "$output" ') crashed in touch < crash < main < ' ') crashed in abort < crash'
    assert_holds "$output" "flyrec print --events flyrec.Crash --stack-depth 100 $PWD/flyrec.jfr"
    assert_match "$(flyrec view flyrec.jfr)" $'SIGABRT\n +in abort < crash[^\n]*\n[^\n]*SIGSEGV\n +in touch < crash'
    assert_holds "$(flyrec view --json flyrec.jfr | jq -r '.Crash // empty')" 'abort < crash'
}

@test "abort and kill are recorded" {
    assert_crash abort 'SIGABRT 6 -6' 'has("abort") && field("address") == 0'
    assert_crash sent 'SIGSYS 31 0' 'has("crash;main")'
}

@test "a crash within the first second still gives the CPU time used" {
    assert_all "$SHARED/write.jfr" "$(of flyrec.CPUTimeUsage)" 'field("used") > 0'
}

@test "a stack overflow is recorded with its stack" {
    # The newest glibc's guard pages count as unmapped.
    assert_crash overflow 'SIGSEGV 11 [12]' 'begins("recurse;recurse") && truncated'
}

@test "a handler that restores the default action still leads to the event" {
    assert_crash reraise 'SIGSEGV 11 -6' 'has("touch;crash;main")'
    assert_crash oneshot 'SIGSEGV 11 1' 'begins("touch;crash;main")'
}

@test "a signal that the host handles or ignores is no crash" {
    assert_no_crash handled
    assert_no_crash ignored
    assert_equal "$(value_of status "$SHARED/ignored.out")" 0
}

@test "the process dies with the same siginfo, at the same instruction" {
    ulimit -c 0
    local how
    for how in write abort trap sent oneshot; do
        both "$how" "$PROGRAMS/crashes" watch "$how"
        [[ $(tail -n 1 "$how.plain") != 'status 77' ]] || skip 'ptrace is not allowed'
        assert_equal "$(cat "$how.out")" "$(cat "$how.plain")"
    done
}

@test "as pid 1, a fault ends the process and a sent signal does not" {
    local as_init=(unshare --map-current-user --pid --fork)
    "${as_init[@]}" true || skip 'no user namespaces'
    ulimit -c 0
    local how
    for how in write sent trap; do
        local status=0 plain=0
        "${as_init[@]}" "$PROGRAMS/crashes" "$how" >plain || plain=$?
        FLYREC_START=filename=init.jfr FLYREC_OPTIONS=repositorypath=$PWD/repository "${as_init[@]}" \
            env LD_PRELOAD="$BUILD/lib/flyrec/libflyrec-preload.so" "$PROGRAMS/crashes" "$how" >out ||
            status=$?
        assert_equal "$status $(cat out)" "$plain $(cat plain)"
    done
}

@test "a linked program keeps its own handlers" {
    linked takeover guard JFR.start inspect >out
    assert_equal "$(value_of kept out) $(value_of watched out)" '1 1'
    linked takeover inspect >out
    assert_equal "$(value_of watched out)" 0
}
