#!/usr/bin/env bats
# Loading flyrec into a JVM as an agent or by attach, and the names of its threads.
# shellcheck disable=SC2154
# bats file_tags=unsanitized

load lib/helpers
load lib/linked
load lib/runtimes
load lib/resident

QUICK=(-XX:TieredStopAtLevel=1)

rename_worker() {
    echo >&9
    wait_until grep -q '^renamed' jvm.out
}

# assert_java_names FILE
assert_java_names() {
    local printed id
    printed=$(flyrec print --events jdk.CPUTimeSample "$1" | grep 'eventThread =' | sort -u)
    id=$(value_of worker jvm.out)
    assert_holds "$printed" '"main" (javaThreadId = '
    assert_holds "$printed" "\"a worker with a name of many bytes é\" (javaThreadId = $id)"
    assert_holds "$printed" "\"renamed by another thread 世😀\" (javaThreadId = $id)"
}

has_java_frames() {
    flyrec print --events jdk.CPUTimeSample --stack-depth 20 "$1" | grep 'Resident.burn' >/dev/null
}

@test "the agent records, listens beside the JVM's own jcmd, and writes at exit" {
    start_jvm java "${QUICK[@]}" "$AGENT=name=boot,filename=agent.jfr" Resident
    rename_worker
    assert_holds "$(flyrec cmd "$jvm" JFR.check)" 'name=boot'
    assert_holds "$(jcmd "${QUICK_START[@]/#/-J}" "$jvm" VM.version)" 'OpenJDK'
    end_jvm
    assert_equal "$(<jvm.err)" ''
    assert_java_names agent.jfr
    has_java_frames agent.jfr
    assert_holds "$(jfr print --events jdk.CPUTimeSample agent.jfr)" '"main" (javaThreadId = 1)'
}

@test "bad arguments of the agent are reported, and the JVM runs on" {
    start_jvm java "${QUICK[@]}" "$AGENT=maxage=soon" Resident
    assert_holds "$(<jvm.err)" 'flyrec: -agentpath: '
    assert_holds "$(<jvm.err)" soon
    assert_holds "$(flyrec cmd "$jvm" JFR.check)" 'No available recordings'
    end_jvm
}

@test "under record, even another copy of the agent joins the one recorder" {
    cp -L "$BUILD/lib/libflyrec.so" copy.so
    start_jvm "$FLYREC" record -- java "${QUICK[@]}" "-agentpath:$PWD/copy.so=name=second" Resident
    run -0 flyrec cmd "$jvm" JFR.check
    assert_holds "$output" 'Recording 2: name=second'
    grep -h flyrec "/proc/$jvm/task/"*/comm >threads
    assert_equal "$(sort threads | uniq -d)" ''
    end_jvm
}

@test "Java names survive a kill and recover, on JDK 25 with compact headers" {
    use_jdk jdk25
    start_jvm FLYREC_OPTIONS="repositorypath=$PWD/left" "$JAVA" "${QUICK[@]}" \
        -XX:+UseCompactObjectHeaders "$AGENT=flush-interval=1h" Resident
    rename_worker
    kill -KILL "$jvm"
    end_jvm || true
    rm -f "/tmp/.flyrec_pid$jvm"
    flyrec recover left -o recovered.jfr
    assert_java_names recovered.jfr
}

@test "threads have Java names under ZGC" {
    use_jdk jdk21
    start_jvm "$JAVA" "${QUICK[@]}" -Xmx64m -XX:+UseZGC -XX:+ZGenerational "$AGENT=filename=z.jfr" \
        Resident
    rename_worker
    end_jvm
    assert_holds "$(flyrec print z.jfr)" '"a worker with a name of many bytes é"'
}

attaches_twice() {
    start_jvm "$@" Resident
    flyrec attach "$jvm" --duration 1s -o first.jfr
    flyrec attach "$jvm" --duration 100ms -o second.jfr
    has_java_frames first.jfr
    [[ ! -e /tmp/.attach_pid$jvm ]]
    end_jvm
    run -1 grep 'Full thread dump' jvm.out
}

@test "attach loads flyrec into a running JDK 17" {
    attaches_twice java "${QUICK[@]}"
}

@test "attach loads flyrec into a running JDK 25, also with -Xrs" {
    use_jdk jdk25
    attaches_twice "$JAVA" "${QUICK[@]}" -Xrs
}

@test "attach loads flyrec from a path with a blank and a colon" {
    cmake --install "$BUILD" --prefix installed
    mv installed 'a blank:colon'
    start_jvm java "${QUICK_START[@]}" Resident
    FLYREC='a blank:colon/bin/flyrec' flyrec attach "$jvm" --duration 100ms
    grep -qF 'a blank:colon/lib/libflyrec.so' "/proc/$jvm/maps"
    end_jvm
    assert_holds "$(flyrec print --events flyrec.Process flyrec.jfr)" "pid = $jvm"
}

@test "attach reaches a JVM with its own pids and /tmp and without flyrec, and says when it cannot load a copy" {
    unshare --pid --mount --fork true || skip 'cannot make namespaces'
    [[ $(realpath "$BUILD") != /tmp/* ]] || skip 'the build is in /tmp'
    # shellcheck disable=SC2016
    start_jvm TMPDIR=/tmp unshare --pid --mount --fork --mount-proc sh -c \
        'mount -t tmpfs -o noexec none /tmp && mount -t tmpfs none "$0" && exec "$@"' "$BUILD/lib" \
        java "${QUICK[@]}" Resident
    local outer
    outer=$(pgrep -P "$jvm_job")
    run -1 flyrec attach "$outer"
    assert_holds "$output" 'did not load flyrec' 'into its container'
    nsenter --mount --pid --target "$outer" mount -o remount,exec /tmp
    flyrec attach "$outer" --duration 1s
    has_java_frames flyrec.jfr
    run -1 grep libflyrec < <(ls "/proc/$outer/root/tmp")
}

@test "attach sends no signal to what is no JVM, even if it handles SIGQUIT" {
    # shellcheck disable=SC2016
    start_jvm bash -c 'trap "echo signalled" QUIT; echo pid $$; read -r; true'
    run -0 flyrec attach --duration 100ms "$jvm"
    assert_holds "$output" 'from outside'
    end_jvm
    run -1 grep signalled jvm.out
}

@test "another user's JVM is refused with the cause" {
    local stranger=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${stranger[@]}" test -x "$FLYREC" || skip 'cannot run flyrec as another user'
    start_jvm java "${QUICK[@]}" Resident
    run -1 "${stranger[@]}" "$FLYREC" attach "$jvm" -o "/tmp/unwritten-$jvm.jfr"
    assert_holds "$output" "belongs to user $UID"
    end_jvm
    run -1 grep 'Full thread dump' jvm.out
}

@test "a JVM without the attach mechanism gets no signal" {
    echo -XX:+DisableAttachMechanism >options
    start_jvm java "${QUICK[@]}" @options Resident
    run -1 flyrec attach "$jvm"
    assert_holds "$output" 'runs with -XX:+DisableAttachMechanism'
    end_jvm
    run -1 grep 'Full thread dump' jvm.out
}

@test "a JVM that refuses agents says so, and one with -Xrs that lost its socket lives on" {
    use_jdk jdk21
    start_jvm "$JAVA" "${QUICK[@]}" -Xrs -XX:-EnableDynamicAgentLoading Resident
    run -1 flyrec attach "$jvm"
    assert_holds "$output" EnableDynamicAgentLoading
    rm "/tmp/.java_pid$jvm"
    run -1 flyrec attach "$jvm"
    assert_holds "$output" -Xrs
    end_jvm
}
