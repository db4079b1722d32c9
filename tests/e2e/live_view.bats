#!/usr/bin/env bats
# JFR.view of a host that records itself, of a member and of a tree, by flyrec cmd and by jcmd.
# shellcheck disable=SC2016,SC2086,SC2154

load lib/helpers
load lib/linked
load lib/control

# A program that has ended, and $member, which has burnt 200 ms and rests.
start_run() {
    start_flyrec record -- bash -c '"$0/spin" 100; "$0/lingering" 200 >rests & echo $! >pid; wait' \
        "$PROGRAMS" 2>messages
    wait_until test -s rests -a -s pid
    member=$(<pid)
}

teardown() {
    [[ -z ${member-} ]] || { kill "$member" && wait "$started"; } || true
    end_host || true
}

@test "a member shows its own samples, and a tree also those of the ended" {
    start_run
    for client in 'flyrec cmd' 'jcmd_of jcmd'; do
        run -0 $client "$member" JFR.view hot-methods
        assert_match "$output" 'Execute the Most.*before_rest.*Timespan: [0-9:]{8} - [0-9:]{8}$'
        [[ $output != *spin_here* ]]
        run -0 $client "$started" JFR.view hot-methods
        assert_holds "$output" before_rest spin_here
    done
    run -0 flyrec cmd "$started" JFR.view
    assert_holds "$output" "For more: flyrec cmd $started JFR.view "
    run -0 flyrec cmd "$member" JFR.view callers before_rest
    assert_holds "$output" main
}

@test "jcmd 25's options shape the table, and its mistakes are named" {
    require_jdk25
    start_run
    printf 'JFR.view %s\n' 'width=31 truncate=beginning verbose view=events-by-name' \
        'cell-height=9 width=200 maxage=1h maxsize=10M CPUTimeSample' hot-metods \
        'truncate=middle gc' 'gc widht=3' >commands
    run -0 jcmd_of "$FLYREC_JDK25/bin/jcmd" "$member" -f commands
    assert_match "$output" $'\n\\(<type>\\) .*\n\\.\\.\\.[a-z]'
    assert_match "$output" $'before_rest[^\n]*\n +main'
    assert_holds "$output" "did you mean 'hot-methods'" "not 'middle'" "Unknown argument 'widht=3'"
    run -1 flyrec cmd "$member" JFR.view width=0 gc
    run -1 flyrec cmd "$member" JFR.view callers
    assert_holds "$output" 'needs a function'
}

@test "maxage leaves out older events, also within a chunk" {
    start_run
    lacks_samples() {
        flyrec cmd "$member" JFR.view maxage=50ms hot-methods 2>&1 | grep -q 'No events found'
    }
    wait_until lacks_samples
    run -0 flyrec cmd "$member" JFR.view maxage=0 maxsize=0 hot-methods
    assert_holds "$output" before_rest
}

@test "a host that records itself is viewed by flyrec cmd, and refers jcmd to that" {
    start_host
    run -1 flyrec cmd "$host" JFR.view active-recordings
    assert_holds "$output" 'Use JFR.start'
    flyrec cmd "$host" JFR.start name=watched
    run -0 flyrec cmd "$host" JFR.view active-recordings
    assert_match "$output" 'Active Recordings.* watched '
    run -0 jcmd_of jcmd "$host" JFR.view active-recordings
    assert_equal "${lines[-1]}" "flyrec cmd $host JFR.view active-recordings"
    assert_equal "$(ls -A work)" ''
}

# bats test_tags=unsanitized
@test "a root collector's viewer has no more rights than the process" {
    need_root
    chmod 777 .
    start_flyrec record -- "$PROGRAMS/captured" nobody first a
    wait_until test -s a.waits
    member=$(<a.waits)
    run -0 jcmd_of jcmd "$member" JFR.view hot-methods
    assert_holds "$output" first
    # A client that reads nothing of a long reply keeps its viewer waiting.
    run -0 python3 - "$member" <<'END'
import glob, socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(f"/tmp/.java_pid{sys.argv[1]}")
client.sendall(b"1\0jcmd\0JFR.view width=10000 all-events\0\0\0")
client.recv(3, socket.MSG_WAITALL)
for process in glob.glob("/proc/[0-9]*"):
    try:
        if f"\0cmd\0{sys.argv[1]}\0" in open(process + "/cmdline").read():
            print(open(process + "/status").read())
    except (OSError, UnicodeError):
        pass
END
    assert_match "$output" $'Uid:(\t65534){4}\nGid:(\t65534){4}\n.*CapPrm:\t0+\n'
}
