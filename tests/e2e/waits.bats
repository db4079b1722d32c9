#!/usr/bin/env bats
# Waits and I/O of unmodified programs. ASan has interposers of its own for these calls.
# bats file_tags=unsanitized

load lib/helpers
load lib/linked

setup_file() {
    enter_folder "$SHARED"
    "$PROGRAMS/waits" >plain.out 2>/dev/null
    flyrec record -o slow.jfr --settings default -- "$PROGRAMS/waits" >slow.out 2>slow.err
    flyrec record -o all.jfr --set wait-threshold=0ms -- "$PROGRAMS/waits" >all.out 2>all.err
    flyrec record -o off.jfr --set wait-events=false -- "$PROGRAMS/waits" >off.out 2>/dev/null
    flyrec record -o few.jfr --set jdk.ThreadSleep#threshold=0ms --set jdk.ThreadSleep#throttle=5/m \
        -- "$PROGRAMS/waits" naps 2>/dev/null
    judge slow.jfr all.jfr off.jfr few.jfr
}

# assert_wait FILE TYPE FUNCTION CONDITION: that function made such a call, and it took long.
assert_wait() {
    local shortest=40e6
    [[ $1 == slow ]] || shortest=0
    (($(count "$SHARED/$1.jfr" "$(of "$2") && begins(\"$3\") && !truncated &&
        field(\"duration\") + 0 >= $shortest && $4") > 0)) ||
        fail "no $2 in $3 where $4" "$(query "$SHARED/$1.jfr" "$(of "$2")")"
}

@test "results, errno, cancellation and old symbol versions are as without flyrec" {
    cd "$SHARED"
    grep -q 'cleaned up' plain.out
    diff plain.out slow.out
    diff plain.out all.out
    diff plain.out off.out
}

@test "a fortified call is still checked" {
    nm -D "$PROGRAMS/waits" | grep -q __read_chk
    run flyrec record -- "$PROGRAMS/waits" overflow </dev/zero
    assert_equal "$status" 134
    assert_match "$output" 'buffer overflow detected'
}

# bats test_tags=native
@test "a contended lock gives its address, its type and its holder" {
    local address
    address=$(value_of mutex "$SHARED/slow.err")
    assert_wait slow jdk.JavaMonitorEnter 'on_locks;main' "field(\"address\") == \"$address\""
    assert_wait slow jdk.JavaMonitorEnter 'on_locks;main' "field(\"address\") != \"$address\""
    run -0 jfr print --events JavaMonitorEnter "$SHARED/slow.jfr"
    assert_match "$output" 'pthread_mutex_t.*previousOwner = "holder".*pthread_rwlock_t'
}

@test "conditions, semaphores, joins and sleeps give what was asked for" {
    assert_wait slow jdk.JavaMonitorWait on_timeouts 'field("timedOut") == "true" && field("timeout") + 0 <= 60e6'
    assert_wait slow jdk.ThreadPark on_timeouts 'field("timeout") + 0 <= 61e6'
    assert_wait slow jdk.ThreadSleep on_timeouts 'field("time") == 60e6'
    assert_wait all jdk.JavaMonitorWait on_locks 'field("timedOut") == "false"'
}

@test "reads and writes give the path or the peer, the bytes and the error" {
    local peer
    peer="field(\"address\") == \"127.0.0.1\" && field(\"port\") == $(value_of port "$SHARED/slow.err")"
    assert_wait slow jdk.SocketRead 'on_read;on_sockets' "$peer && field(\"bytesRead\") == 5"
    assert_wait slow jdk.SocketRead on_sockets "$peer && field(\"error\") ~ /unavailable/ && field(\"timeout\") + 0 >= 60e6"
    assert_wait slow jdk.SocketWrite on_sockets "$peer"
    assert_wait slow jdk.FileRead 'on_read;on_files' 'field("path") ~ /\/fifo$/ && field("bytesRead") == 5'
    assert_wait all jdk.FileWrite on_files 'field("path") ~ /\/data$/ && field("bytesWritten") == 3'
    assert_wait all jdk.FileForce on_files 'field("path") ~ /\/data$/ && field("metaData") == "false"'
    assert_wait all flyrec.SocketConnect on_sockets "field(\"port\") == $(value_of port "$SHARED/all.err")"
}

@test "threshold, enabled and throttle each hold events back" {
    local waits='type ~ /Monitor|Park|Sleep|File|Socket/'
    assert_all "$SHARED/slow.jfr" "$waits" 'field("duration") + 0 >= 19.9e6 && stack !~ /flyrec/'
    assert_none "$SHARED/off.jfr" "$waits"
    assert_between "$(count "$SHARED/few.jfr" "$(of jdk.ThreadSleep)")" 5 10
}

# bats test_tags=native
@test "the JDK's views show them" {
    require_jdk25
    run -0 jfr25 view contention-by-site "$SHARED/slow.jfr"
    assert_match "$output" 'on_locks\(\) +2 '
    run -0 jfr25 view file-reads-by-path "$SHARED/slow.jfr"
    assert_match "$output" 'fifo'
}
