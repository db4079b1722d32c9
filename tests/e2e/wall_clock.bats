#!/usr/bin/env bats
# Samples of the threads that do not run. The program ends with status 98 if a sleeping one is woken.
# shellcheck disable=SC2154

load lib/helpers
load lib/linked
load lib/runtimes
load lib/wall

ASLEEP="$WAIT && field(\"state\") != \"STATE_RUNNABLE\""

# sleepers NAME SCENARIO [ARGUMENT]...: for a second, in a folder of its own.
sleepers() {
    mkdir "$1"
    (cd "$1" && flyrec record -o "../$1.jfr" --wall "${PERIOD:-5ms}" -- \
        "$PROGRAMS/${PROGRAM:-sleepers}" "$2" "${LIFE_MS:-1000}" "${@:3}") >"$1.out" 2>"$1.said"
}

setup_file() {
    enter_folder "$SHARED"
    local name
    for name in mixed queued places deadlock forked stopped handover; do
        sleepers "$name" "$name"
    done
    LIFE_MS=4000 sleepers requests requests
    PERIOD=1ms sleepers waking waking
    PERIOD=50ms sleepers crowd crowd 1000
    LD_LIBRARY_PATH=$PROGRAMS sleepers libraries libraries
    PROGRAM=sleepers-fp sleepers places_fp places
    PERIOD=off sleepers off forked
    # With any option of its own, a host records itself.
    FLYREC_OPTIONS=stackdepth=512 sleepers places_own places
    FLYREC_OPTIONS=stackdepth=512 sleepers mixed_own mixed
    FLYREC_OPTIONS=stackdepth=512 LD_LIBRARY_PATH=$PROGRAMS sleepers libraries_own libraries
    record_linked linked '' states blocked on_two
    judge ./*.jfr
}

@test "CPU time and waiting time add up to each thread's life" {
    local run name
    for run in mixed mixed_own; do
        for name in steady fitful busy; do
            assert_near "$(waited_ms "$SHARED/$run.jfr" "thread == \"$name\"") +
                $(value_of "${name}_cpu_ms" "$SHARED/$run.out")" "$(value_of "${name}_ms" "$SHARED/$run.out")" 10
        done
    done
}

@test "time in the run queue is not sleep" {
    local life_ms
    life_ms=$(value_of first_ms "$SHARED/queued.out")
    assert_between "$(waited_ms "$SHARED/queued.jfr" 'thread == "first" && field("state") == "STATE_RUNNABLE"')" \
        "$life_ms * 0.5" "$life_ms * 1.1"
    assert_between "$(waited_ms "$SHARED/queued.jfr" "thread == \"first\" && $ASLEEP")" 0 "$life_ms * 0.15"
    assert_some "$SHARED/queued.jfr" "$WAIT && has(\"busy\")"
}

@test "no sleeping thread is woken" {
    local run
    for run in places places_fp places_own; do
        assert_equal "$(value_of switches "$SHARED/$run.out")" 0
        assert_some "$SHARED/$run.jfr" "$WAIT && has(\"in_epoll\")"
    done
}

# bats test_tags=native
@test "a sample has the system call, and what it waits on" {
    local run file
    for run in places places_own; do
        file=$SHARED/$run.jfr
        waits() { assert_some "$file" "$WAIT && has(\"$1\") && field(\"systemCall\") == \"$2\" && $3"; }
        waits in_fifo read "field(\"target\") == \"$SHARED/$run/a fifo\""
        waits in_socket recvfrom "field(\"target\") == \"socket 127.0.0.1:$(value_of port "$SHARED/$run.out")\""
        waits in_local read 'field("target") == "socket a socket"'
        waits in_flock flock "field(\"target\") == \"$SHARED/$run/locked\""
        waits in_futex futex "field(\"address\") == \"$(value_of semaphore "$SHARED/$run.out")\""
        waits in_epoll epoll_wait 'field("state") == "STATE_SLEEPING"'
        waits in_vfork clone 'field("state") == "STATE_UNINTERRUPTIBLE"'
    done
}

@test "stacks are whole, also where a frame needs its frame pointer" {
    local threads='fifo|epoll|socket'
    # These two call a leaf, and are called through a pointer. With a link register, they are cut.
    [[ $HOSTTYPE != x86_64 ]] || threads+='|futex|flock'
    local run placed="$ASLEEP && thread ~ /^in_($threads)/ && depth"
    for run in places places_fp places_own; do
        assert_all "$SHARED/$run.jfr" "$placed" '!truncated && frame[depth] ~ /^libc/'
        # A thread may also wait as it starts or ends.
        assert_near "$(waited_ms "$SHARED/$run.jfr" "$placed && has(thread \";play\")")" \
            "$(waited_ms "$SHARED/$run.jfr" "$placed")" 10
        assert_all "$SHARED/$run.jfr" "$ASLEEP && begins(\"wait_below\")" \
            '!truncated && begins("wait_below;in_alloca;play")'
        assert_all "$SHARED/$run.jfr" "$ASLEEP && has(\"visit\")" 'has("visit;visit;in_recursion")'
    done
}

@test "a thread that woke during the read gives no wrong sample" {
    local file=$SHARED/waking.jfr
    assert_all "$file" "$ASLEEP && depth && field(\"systemCall\") == \"ppoll\"" 'has("poll_briefly;restless;play")'
    assert_all "$file" "$ASLEEP && depth && thread == \"restless\" && field(\"systemCall\") ~ /sleep/" \
        'has("sleep_briefly;restless;play")'
}

@test "a long sleep is few events, each with a count" {
    local which='type == "profiler.WallClockSample" && thread == "steady" && has("await_end")'
    assert_between "$(count "$SHARED/mixed.jfr" "$which")" 1 4
    assert_near "5 * $(query "$SHARED/mixed.jfr" "$which { sum += field(\"samples\") } END { print sum }")" \
        "$(value_of steady_ms "$SHARED/mixed.out")" 15
}

@test "more threads than a round looks at keep their whole time" {
    # Where looks are slow, some threads end before one has found their name.
    assert_some "$SHARED/crowd.jfr" "$WAIT && thread == \"crowd\""
    assert_near "$(waited_ms "$SHARED/crowd.jfr" 1)" "$(value_of crowd_ms "$SHARED/crowd.out")" 15
}

# bats test_tags=native
@test "threads that are shorter than a period count together for their time" {
    # On a busy machine they also wait for a processor, and are seldom found asleep.
    local own_ms
    own_ms=$(value_of requests_ms "$SHARED/requests.out")
    assert_between "$(waited_ms "$SHARED/requests.jfr" '!has("main")')" "$own_ms * 0.65" "$own_ms * 2.5"
    assert_between "$(waited_ms "$SHARED/requests.jfr" 'has("request")')" "$own_ms / 4" "$own_ms * 2.5"
}

# bats test_tags=unsanitized
@test "a fiber's stack is whole, and nothing beyond it is read" {
    sleepers fiber fiber
    judge fiber.jfr
    assert_all fiber.jfr "$ASLEEP && has(\"steady\")" '!truncated'
    assert_equal "$(value_of touched fiber.out)" 0
}

@test "libraries that come and go have their own names" {
    local run name
    for run in libraries libraries_own; do
        for name in nap_in_library nap_in_plugin; do
            assert_between "$(waited_ms "$SHARED/$run.jfr" "has(\"$name;libraries\")")" 150 60000
        done
    done
}

# Only the first two looks at its descriptor can delay a close.
@test "a thread that closes its sockets all the time is left to do so" {
    flyrec record --wall 1ms -- "$PROGRAMS/sleepers" closing 2000 >out
    assert_between "$(value_of late out)" 0 2
}

@test "a linked program with few descriptors still writes its file" {
    ulimit -n 64
    FLYREC_START="filename=$PWD/few.jfr,settings=profile" linked states dozers on_two
    flyrec summary few.jfr | grep -E 'flyrec.WaitSample +[1-9]'
}

# bats test_tags=native
@test "a forked child is sampled, also while it is stopped" {
    assert_between "$(waited_ms "$SHARED/forked.jfr" 'has("await_end;in_child")')" 700 60000
    assert_between "$(waited_ms "$SHARED/stopped.jfr" 'field("state") == "STATE_STOPPED" && has("stopped")')" 700 60000
}

@test "a linked program samples itself, and not its recorder" {
    assert_some "$SHARED/linked.jfr" "$WAIT && has(\"poll_here\") && !truncated"
    assert_none "$SHARED/linked.jfr" "$WAIT && thread ~ /^flyrec/"
}

@test "--wall off takes none" {
    assert_none "$SHARED/off.jfr" "$WAIT || type == \"profiler.WallClockSample\""
}

@test "--wall refuses what is no period" {
    run -2 flyrec record --wall 5/s -- true
    assert_holds "$output" --wall 5/s
}

@test "a deadlock's samples mark the cycle, and not who waits behind it" {
    local marked="$WAIT && field(\"deadlocked\") == \"true\""
    assert_equal "$(query "$SHARED/deadlock.jfr" "$marked && has(\"take_both\") { print thread }" | sort -u | xargs)" 'left right'
    assert_some "$SHARED/deadlock.jfr" "$WAIT && has(\"bystander\")"
    assert_none "$SHARED/deadlock.jfr" "$marked && has(\"bystander\")"
}

@test "a mutex that has changed hands makes no deadlock" {
    assert_some "$SHARED/handover.jfr" "$WAIT && has(\"latecomer\") && field(\"systemCall\") == \"futex\""
    assert_none "$SHARED/handover.jfr" "$WAIT && field(\"deadlocked\") == \"true\""
}

@test "Thread.print names a deadlock's cycle, with whole stacks" {
    start_flyrec record -- "$PROGRAMS/sleepers" deadlock 100000
    finds() { flyrec cmd "$started" Thread.print >dump 2>&1 && [[ $(grep -c 'waiting to lock <' dump) == 3 ]]; }
    wait_until finds
    assert_equal "$(grep -c $'^\tat take_both(' dump)" 2
    local cycle
    cycle=$(sed -n '/^Found one/,$p' dump)
    assert_holds "$cycle" 'held by "left"' 'held by "right"' 'Found 1 deadlock.'
    [[ $cycle != *bystander* ]]
}

@test "a process that may not be read keeps its totals, and says so once" {
    local weak=()
    ((EUID != 0)) || weak=(setpriv --bounding-set '-sys_ptrace,-dac_override,-dac_read_search')
    "${weak[@]}" "${LAUNCH[@]}" "$FLYREC" record --wall 5ms -- "$PROGRAMS/sleepers" undumpable 1000 >out 2>said
    assert_equal "$(grep -c 'waiting threads have no stacks.*CAP_SYS_PTRACE' said)" 1
    judge flyrec.jfr
    assert_near "$(waited_ms flyrec.jfr 'thread == "steady"')" "$(value_of steady_ms out)" 15
}

# bats test_tags=unsanitized,native
@test "Java frames of a sleeping thread are named" {
    cat >Nap.java <<'EOF'
public class Nap {
    static void napInJava() throws Exception { Thread.sleep(1000); }
    public static void main(String[] arguments) throws Exception { napInJava(); }
}
EOF
    javac "${QUICK_START[@]/#/-J}" Nap.java
    flyrec record -- java -cp . Nap 2>said
    judge flyrec.jfr
    assert_all flyrec.jfr "$ASLEEP && has(\"napInJava\")" '!truncated && has("napInJava;main")'
}

# bats test_tags=unsanitized,native
@test "JavaScript frames of a sleeping thread are named" {
    require_node
    echo 'function napInScript() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000) }
          napInScript()' >nap.js
    flyrec record -- node nap.js 2>said
    judge flyrec.jfr
    assert_all flyrec.jfr "$ASLEEP && stack ~ /napInScript/" '!truncated'
    assert_none flyrec.jfr "$WAIT && thread ~ /^flyrec/"
}
