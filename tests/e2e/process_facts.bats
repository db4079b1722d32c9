#!/usr/bin/env bats
# Whose each event is, and how each process began and ended.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/linked

@test "each event of a lone process names it, in its thread or in a last field" {
    flyrec record -- bash -c 'echo $$ >pid; exec "$1" 50' bash "$PROGRAMS/spin" 2>/dev/null
    jfr print --json --stack-depth 0 flyrec.jfr | jq --raw-output '.recording.events[].values |
        .processId // (.eventThread // .sampledThread).processId' | sort -u >owners
    assert_equal "$(<owners)" "$(<pid)"
}

@test "each way to wait tells of a child's ending once, and gives what it gave before" {
    "$PROGRAMS/reaper" each_call
    flyrec record -- "$PROGRAMS/reaper" each_call 2>/dev/null
    judge flyrec.jfr
    assert_equal "$(list flyrec.jfr flyrec.ChildEnd 'field("status") "/" field("signal")')" \
        '11/0 12/0 13/0 14/0 15/0 -1/9'
    assert_all flyrec.jfr "$(of flyrec.ChildEnd)" 'field("peakResidentSize") > 100000'
}

# Cancellation leaves AddressSanitizer's marks on the stack.
# bats test_tags=unsanitized
@test "a thread that waits for a child can be cancelled" {
    flyrec record -- "$PROGRAMS/reaper" cancelled
}

@test "children of system and popen have their endings and CPU time, also if killed or static" {
    flyrec record -- "$PROGRAMS/reaper" shells "exec '$PROGRAMS/spin-static' 100" 2>/dev/null
    judge flyrec.jfr
    assert_equal "$(list flyrec.jfr flyrec.ChildEnd 'field("status") "/" field("signal")')" \
        '0/0 21/0 -1/9 0/0 22/0 -1/15 0/0'
    assert_equal "$(count flyrec.jfr "$(of flyrec.ChildEnd) && field(\"userTime\") + field(\"systemTime\") > 90e6")" 2
    run -0 flyrec view processes flyrec.jfr
    [[ $output != *'no end recorded'* ]]
}

# bats test_tags=unsanitized
@test "system treats signals, cancellation and longjmp as libc's does" {
    "$PROGRAMS/reaper" shell_signals
    flyrec record -- "$PROGRAMS/reaper" shell_signals
}

@test "a short process has its parent, command line, start and ending" {
    local began child
    began=$(now_us)
    flyrec record -- bash -c 'echo $$ >parent; "$1" leave "a b" >child; true' bash "$PROGRAMS/reaper" 2>/dev/null
    child="field(\"processId\") == $(<child)"
    judge flyrec.jfr
    assert_some flyrec.jfr "$(of flyrec.Process) && $child && field(\"parentPid\") == $(<parent) &&
        field(\"commandLine\") ~ /reaper leave a b\$/ && field(\"executable\") ~ /reaper\$/"
    assert_equal "$(count flyrec.jfr "$(of flyrec.ProcessEnd) && $child")" 1
    assert_all flyrec.jfr "$(of flyrec.ProcessEnd) && $child" \
        "field(\"status\") == 7 && field(\"peakResidentSize\") > 100000 && time_us > $began && time_us < $(now_us)"
}

@test "so has one that ends by the system call" {
    flyrec record -- sh -c '"$1" leave_by_call; true' sh "$PROGRAMS/reaper"
    judge flyrec.jfr
    assert_some flyrec.jfr "$(of flyrec.ProcessEnd)"' && field("status") == 9'
}

@test "a static child's CPU time is known from its parent" {
    flyrec record -- bash -c '"$1" 100; true' bash "$PROGRAMS/spin-static" 2>/dev/null
    judge flyrec.jfr
    assert_all flyrec.jfr "$(of flyrec.ChildEnd)" 'field("userTime") + field("systemTime") > 90e6'
}

@test "a command that is killed has its ending and usage from the launcher" {
    flyrec record -- bash -c 'echo $$ >pid; kill -KILL $$' 2>/dev/null || true
    judge flyrec.jfr
    assert_all flyrec.jfr "$(of flyrec.ChildEnd)" \
        "field(\"pid\") == $(<pid) && field(\"signal\") == 9 && field(\"peakResidentSize\") > 100000"
}

@test "a program that cannot be recorded has its parent, command line and start, however it began" {
    local spawn='import os, sys; os.waitpid(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)'
    cc -m32 -o narrow -x c - <<<'int main(void) { return 0; }'
    flyrec record -- sh -c 'echo $$ >sh; "$1" 1; bash -c "\"$1\" 2; true"; /usr/bin/python3 -c "$2" "$1" 3' \
        sh ./narrow "$spawn" 2>/dev/null
    judge flyrec.jfr
    local started
    started=$(of flyrec.UnrecordedProgram)
    for way in 1 2 3; do
        assert_equal "$(count flyrec.jfr "$started && field(\"commandLine\") ~ /narrow $way\$/")" 1
    done
    assert_some flyrec.jfr "$started && field(\"parentPid\") == $(<./sh) && field(\"processId\") == $(<./sh)"
    for pid in $(list flyrec.jfr flyrec.UnrecordedProgram 'field("pid")'); do
        assert_some flyrec.jfr "$(of flyrec.ChildEnd) && field(\"pid\") == $pid"
    done
}
