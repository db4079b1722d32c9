#!/usr/bin/env bats
# Processes that only capture, and what the collector does for them.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/collector
load lib/linked

teardown() {
    touch a b c
    [[ -z ${collector-} ]] || kill -CONT "$collector" 2>/dev/null || true
    [[ -z ${started-} ]] || { kill "$started" 2>/dev/null && wait "$started"; } || true
    [[ -z ${place-} ]] || rm -rf "$place"
    wait_until has_no_collector
}

# reach NAME: waits until the program has come to that step, and sets $pid.
reach() {
    wait_until test -s "$1.waits"
    pid=$(<"$1.waits")
}

answers() {
    "$FLYREC" cmd "$pid" VM.version >/dev/null 2>&1
}

# A folder that only its owner may write to, in one that all may enter.
make_closed_folder() {
    need_root
    place=$(mktemp -d /tmp/flyrec-test-XXXXXX)
    chmod 777 .
    chmod 755 "$place"
    chown "$1" "$place"
}

burnt() {
    assert_near "$(cpu_ms "$1" "has(\"$2\")")" 300 15
}

# bats test_tags=unsanitized
@test "a program with one thread has one, also after a fork and an exec, and is sampled" {
    local cpu
    for cpu in 10ms 1ms; do
        flyrec record --cpu "$cpu" -o "$cpu.jfr" -- "$PROGRAMS/captured" first threads fork second threads \
            exec third threads >out
        assert_equal "$(sort out | uniq -c | xargs)" '3 threads=1 single=1'
    done
    judge 10ms.jfr 1ms.jfr
    for cpu in 10ms 1ms; do
        burnt "$cpu.jfr" first
        burnt "$cpu.jfr" second
        burnt "$cpu.jfr" third
    done
}

@test "new settings reach a process that only sleeps, and its forked child" {
    start_flyrec record -o '%p.jfr' -- "$PROGRAMS/captured" nap a nap fork b nap c
    reach a
    flyrec cmd "$pid" JFR.start name=naps filename=naps.jfr jdk.ThreadSleep#threshold=1ms
    touch a
    reach b
    assert_holds "$(flyrec cmd "$pid" JFR.check)" name=naps
    touch b c
    finish_flyrec
    judge naps.jfr "naps-$pid.jfr"
    assert_equal "$(count naps.jfr "$(of jdk.ThreadSleep)")" 1
    assert_equal "$(count "naps-$pid.jfr" "$(of jdk.ThreadSleep)")" 1
}

@test "sampling stops, and starts again at a period that needs perf events" {
    start_flyrec record -- "$PROGRAMS/captured" first a second b third c
    reach a
    flyrec cmd "$pid" JFR.stop name=record filename=early.jfr
    touch a
    reach b
    flyrec cmd "$pid" JFR.start filename=late.jfr jdk.CPUTimeSample#throttle=500us
    touch b
    reach c
    flyrec cmd "$pid" JFR.check verbose=true >check
    touch c
    finish_flyrec
    judge early.jfr late.jfr
    burnt early.jfr first
    burnt late.jfr third
    assert_none late.jfr 'has("second")'
    if "$PROGRAMS/probe_perf"; then
        assert_holds "$(<check)" 'engine=perf period=500us'
        assert_between "$(count late.jfr 'sample && has("third")')" 300 700
    fi
}

@test "a new collector goes on with the recordings that commands have started" {
    start_flyrec record -- "$PROGRAMS/captured" a first b second c
    reach a
    flyrec cmd "$pid" JFR.start name=mine filename=mine.jfr settings=profile
    touch a
    reach b
    await_collector
    kill -KILL "$collector"
    touch b
    reach c
    wait_until answers
    assert_holds "$(flyrec cmd "$pid" JFR.check)" 'Recording 1: name=record' 'Recording 2: name=mine'
    touch c
    finish_flyrec
    judge mine.jfr flyrec.jfr
    burnt mine.jfr first
    burnt mine.jfr second
    burnt flyrec.jfr first
    burnt flyrec.jfr second
}

@test "a host that calls the API takes its recordings over, and loses nothing" {
    start_flyrec record -- "$PROGRAMS/captured" first a api second b >out
    reach a
    flyrec cmd "$pid" JFR.start name=mine
    touch a
    reach b
    assert_holds "$(<out)" 'Recording 1: name=record' 'Recording 2: name=mine'
    wait_until answers
    touch b
    finish_flyrec
    judge flyrec.jfr
    burnt flyrec.jfr first
    burnt flyrec.jfr second
}

@test "a stopped collector holds up no fork, exec or call of the API, and nothing is lost" {
    start_flyrec record -- "$PROGRAMS/captured" a first api fork exec second b >out
    reach a
    await_collector
    kill -STOP "$collector"
    touch a
    reach b
    kill -CONT "$collector"
    touch b
    finish_flyrec
    judge flyrec.jfr
    burnt flyrec.jfr first
    burnt flyrec.jfr second
}

# bats test_tags=unsanitized
@test "for a process that has given up root, a root collector writes only where that could" {
    make_closed_folder 65534
    mkdir -m 755 "$place/roots"
    start_flyrec record -- "$PROGRAMS/captured" nobody first a
    reach a
    run -1 flyrec cmd "$pid" JFR.dump "filename=$place/roots/dump.jfr"
    flyrec cmd "$pid" JFR.dump "filename=$place/dump.jfr"
    assert_equal "$(stat -c %u "$place/dump.jfr")" 65534
    mv "$place/dump.jfr" .
    assert_holds "$(flyrec cmd "$pid" Thread.print)" 'at main('
    judge dump.jfr
    burnt dump.jfr first
}

# bats test_tags=unsanitized
@test "CPU time counts once after a change of user and an exec" {
    make_closed_folder 65534
    cp -r "$BUILD/bin" "$BUILD/lib" "$PROGRAMS/spin" "$place"
    chmod 1777 "$place"
    TMPDIR=$place "$place/bin/flyrec" record -- \
        setpriv --reuid 65534 --regid 65534 --clear-groups "$place/spin" 1500
    assert_between "$(flyrec convert --to ndjson --events flyrec.CPUTimeUsage flyrec.jfr |
        jq -s 'map(.used) | add / 1e6')" 1400 1900
}

# bats test_tags=unsanitized
@test "a root collector reads no file for an ended process that its user could not" {
    make_closed_folder 65534
    cp -r "$BUILD/bin" "$BUILD/lib" "$place"
    # It may run the program, but not read it.
    install -m 711 "$PROGRAMS/spin" "$place/spin"
    chmod 1777 "$place"
    TMPDIR=$place "$place/bin/flyrec" record -- sh -c 'for i in 1 2 3 4 5 6; do "$@"; done' sh \
        setpriv --reuid 65534 --regid 65534 --clear-groups sh -c '"$1" 30; true' sh "$place/spin"
    judge flyrec.jfr
    assert_some flyrec.jfr sample
    assert_none flyrec.jfr 'has("spin_here")'
}

# bats test_tags=unsanitized
@test "a root collector does not follow a process back to root" {
    make_closed_folder 0
    start_flyrec record -- "$PROGRAMS/captured" lend a lend b
    reach a
    wait_until answers
    touch a
    reach b
    run -1 flyrec cmd "$pid" JFR.dump "filename=$place/dump.jfr"
    assert_holds "$output" 'Permission denied'
}

# bats test_tags=unsanitized
@test "a root collector lends no process a way through the /proc of another" {
    make_closed_folder 0
    mkdir -m 777 "$place/open"
    chmod 700 "$place"
    start_flyrec record -- sh -c '"$0" nobody a & cd "$1" && wait' "$PROGRAMS/captured" "$place/open"
    reach a
    wait_until answers
    run -1 flyrec cmd "$pid" JFR.dump "filename=/proc/$(ps -o ppid= "$pid" | xargs)/cwd/dump.jfr"
    assert_holds "$output" 'Permission denied'
}

@test "a root collector lends no capabilities" {
    make_closed_folder 65534
    start_flyrec record -- setpriv --bounding-set -all --inh-caps -all "$PROGRAMS/captured" a
    reach a
    wait_until answers
    run -1 flyrec cmd "$pid" JFR.dump "filename=$place/dump.jfr"
    assert_holds "$output" 'Permission denied'
}

@test "a program in another mount namespace writes files as it sees them" {
    unshare -m true || skip 'no mount namespaces'
    mkdir inner
    start_flyrec record -- unshare -m sh -c 'mount -t tmpfs none inner && exec "$0" a' "$PROGRAMS/captured"
    reach a
    wait_until answers
    flyrec cmd "$pid" JFR.dump "filename=$PWD/inner/dump.jfr"
    [[ -s /proc/$pid/cwd/inner/dump.jfr ]]
    assert_empty inner
}

# bats test_tags=unsanitized
@test "a host that can no longer take over stays with the collector" {
    make_closed_folder 0
    flyrec record -- "$PROGRAMS/captured" nobody api first >out
    assert_equal "$(<out)" refused
    judge flyrec.jfr
    burnt flyrec.jfr first
}

# bats test_tags=unsanitized
@test "taking up settings makes no call that a filter may forbid the host's threads" {
    flyrec record -- sh -c '"$0" seccomp first && echo survived' "$PROGRAMS/captured" >out
    assert_equal "$(<out)" survived
}

@test "looking for threads and opening perf events take none of the host's descriptors" {
    flyrec record --cpu 1ms -- "$PROGRAMS/captured" dup
    judge flyrec.jfr
    assert_between "$(count flyrec.jfr "$(of jdk.ThreadStart)")" 10 20
}

@test "a thread that cannot be reached is counted as lost" {
    run -0 flyrec record -- "$PROGRAMS/captured" unseen
    judge flyrec.jfr
    # The collector may yet have found a moment to signal it.
    [[ $output == *'flyrec: lost '[1-9]* ]] || assert_between "$(cpu_ms flyrec.jfr sample)" 1000 1700
}

@test "sampling can be started in a process that was never sampled and only makes calls" {
    start_flyrec record --cpu off -- "$PROGRAMS/captured" a calls
    reach a
    flyrec cmd "$pid" JFR.start filename=late.jfr settings=profile
    touch a
    finish_flyrec
    judge late.jfr
    assert_near "$(cpu_ms late.jfr 'has("make_calls")')" 1500 15
}

@test "a file that is dumped on exit is there when the process is reaped" {
    start_flyrec record -- sh -c '"$0" first a; [ -s mine.jfr ] && echo there' "$PROGRAMS/captured" >out
    reach a
    flyrec cmd "$pid" JFR.start filename=mine.jfr
    touch a
    finish_flyrec
    assert_equal "$(<out)" there
}

@test "a child of _Fork records all its waits" {
    flyrec record -- "$PROGRAMS/captured" _Fork
    judge flyrec.jfr
    assert_equal "$(count flyrec.jfr "$(of jdk.ThreadSleep)")" 3
}

# bats test_tags=unsanitized
@test "a collector that is short of descriptors says so, and goes on answering" {
    ulimit -n 100
    start_flyrec record -- sh -c 'for i in $(seq 30); do sh -c "until [ -e a ]; do sleep 1; done" & done
        "$0" first a; wait' "$PROGRAMS/captured" 2>said
    reach a
    assert_holds "$(flyrec cmd "$started" JFR.check)" name=record
    touch a
    finish_flyrec
    assert_holds "$(<said)" 'ulimit -Hn'
    judge flyrec.jfr
    burnt flyrec.jfr first
}

# bats test_tags=unsanitized
@test "headless Chromium runs, and its processes are recorded" {
    command -v chromium >/dev/null || skip 'no Chromium'
    echo '<script>let n = 0; for (let i = 0; i < 1e8; i++) n += i % 3; document.write("n=" + n)</script>' >page.html
    HOME=$PWD flyrec record -- chromium --headless --no-sandbox --disable-background-networking \
        --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom "file://$PWD/page.html" >out 2>said
    assert_holds "$(<out)" n=99999999
    judge flyrec.jfr
    assert_some flyrec.jfr 'sample && stack ~ /chromium/'
    assert_between "$(count flyrec.jfr "$(of flyrec.Process) && fields ~ /--type=/")" 2 100
}
