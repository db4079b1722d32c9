#!/usr/bin/env bats
# A JVM in Java's terms: its waits, virtual threads, thread names and code cache.
# shellcheck disable=SC2016,SC2154
# bats file_tags=unsanitized

load lib/helpers
load lib/runtimes
load lib/resident

CLASSES=$PROGRAMS/java
JAVAS_WAITS='type ~ /^jdk.(JavaMonitor|ThreadPark|ThreadSleep)/'

# A Compiler command has flyrec learn the JVM before it replies.
await_adoption() {
    knows() { flyrec cmd "$jvm" Compiler.codecache 2>&1 | grep -q 'adapters=[1-9]'; }
    wait_until knows
}

run_locks() {
    start_jvm "$@" -XX:TieredStopAtLevel=1 Locks
    await_adoption
    echo >&9
    wait_until grep -q blocked jvm.out
    # A waiter wakes now and then.
    shows_it() { flyrec cmd "$jvm" Thread.print >dump && grep -q 'BLOCKED (on object monitor)' dump; }
    wait_until shows_it
    end_jvm
    judge flyrec.jfr
}

blocked_ms() {
    query flyrec.jfr "type == \"jdk.JavaMonitorEnter\" && begins(\"$1\") { sum += field(\"duration\") }
        END { print int(sum / 1e6) }"
}

check_waits() {
    local account='Locks$AnAccountWithALongName' enter='type == "jdk.JavaMonitorEnter" && has("withdraw")'
    assert_all flyrec.jfr "$enter" "begins(\"withdraw\") && index(field(\"monitorClass\"), \"$account\")"
    assert_between "$(blocked_ms withdraw)" 100 1e6
    assert_between "$(blocked_ms deposit)" 150 1e6
    assert_some flyrec.jfr "type == \"jdk.JavaMonitorWait\" && stack ~ /^java.lang.Object!wait/ &&
        index(field(\"monitorClass\"), \"$account\") && field(\"timedOut\") == \"true\""
    assert_some flyrec.jfr "type == \"jdk.ThreadPark\" && begins(\"park;parkNanos;main\") &&
        index(field(\"parkedClass\"), \"$account\")"
    assert_all flyrec.jfr "$JAVAS_WAITS && has(\"doze\")" \
        'type == "jdk.ThreadSleep" && stack ~ /^java.lang.Thread!sleep/ && field("time") + 0 > 0'
    assert_none flyrec.jfr "$JAVAS_WAITS && stack ~ /^libjli|WatcherThread|VMThread/"
    assert_match "$(<dump)" '"a latecomer with a long name" #.*at withdraw\(Locks:'
}

check_recorded() {
    use_jdk "$1"
    run_locks "$FLYREC" record -- "$JAVA" "${@:2}" -Dshown=yes
    check_waits
    run -0 flyrec print --events jdk.JVMInformation flyrec.jfr
    assert_holds "$output" 'jvmName = "OpenJDK 64-Bit Server VM"' -Dshown=yes 'javaArguments = "Locks"' "pid = $jvm"
    flyrec view waits flyrec.jfr >shown
    grep 'Locks\..* main' shown
    run -1 grep 'Locks\..* DestroyJavaVM' shown
}

@test "JDK 11: a monitor, a wait, a park and a sleep are the JDK's events" { check_recorded jdk11; }
@test "JDK 17: a monitor, a wait, a park and a sleep are the JDK's events" { check_recorded jdk17; }
@test "JDK 25: a monitor, a wait, a park and a sleep are the JDK's events" {
    check_recorded jdk25 -XX:+UseCompactObjectHeaders
}

@test "JDK 11: the rest of a safepoint in which a park ends is no second park" {
    use_jdk jdk11
    start_jvm "$FLYREC" record --set jdk.ThreadPark#threshold=1ms -- "$JAVA" -XX:+UseSerialGC Naps
    await_adoption
    end_jvm
    judge flyrec.jfr
    local parks='type == "jdk.ThreadPark" && has("nap")'
    assert_some flyrec.jfr "$parks"
    # A safepoint may end just as the thread goes to wait for that.
    assert_between "$(query flyrec.jfr "$parks && field(\"timeout\") + 0 <= 0 { n++ } END { print n + 0 }")" 0 3
}

@test "the agent records them too, and the main thread has its name from the first sample" {
    use_jdk jdk21
    run_locks "$JAVA" "$AGENT=filename=flyrec.jfr,flush-interval=1h"
    check_waits
    # Only the launcher's first thread, which is none of Java's, keeps the program's name.
    run -0 flyrec print --events 'jdk.CPUTimeSample,flyrec.WaitSample' flyrec.jfr
    assert_holds "$output" '"main" (javaThreadId'
    assert_equal "$(grep -F '"java" (osThreadId' <<<"$output" | grep -cv "= $jvm)")" 0
}

check_virtual_threads() {
    use_jdk "$1"
    flyrec record --cpu 2ms -- "$JAVA" "${@:2}" -cp "$CLASSES" Requests 1000 20000 2>said
    judge flyrec.jfr
    assert_most flyrec.jfr 'stack ~ /Requests!compute/' \
        '!truncated && stack ~ /service;Requests!handle/ && has("enter;enterSpecial;run")'
    assert_all flyrec.jfr 'stack ~ /Requests!compute/ && !truncated' 'stack ~ /Requests!handle/'
    assert_none flyrec.jfr 'stack ~ /Requests!handle.*Requests!handle/'
    assert_most flyrec.jfr 'has("handleCheckout")' 'thread == "checkout"'
    assert_none flyrec.jfr 'has("handleCheckout") && thread == "search"'
    flyrec print --events jdk.CPUTimeSample flyrec.jfr | grep -E '"search" .javaThreadId = [0-9]+, virtual' >/dev/null
}

@test "JDK 21: virtual threads have their own callers and names" { check_virtual_threads jdk21; }
@test "JDK 25: virtual threads have their own callers and names" { check_virtual_threads jdk25; }

@test "where frozen frames cannot be read, the stack is truncated and the summary says so" {
    use_jdk jdk21
    local home
    home=$(dirname "$(dirname "$(realpath "$JAVA")")")
    cp -rs "$home" jdk
    cp --remove-destination "$home/bin/java" jdk/bin
    cp --remove-destination "$home/lib/libjli.so" jdk/lib
    rm jdk/lib/server/libjvm.so
    strip -o jdk/lib/server/libjvm.so "$home/lib/server/libjvm.so"
    LD_LIBRARY_PATH=$home/.. flyrec record --cpu 2ms -- jdk/bin/java -cp "$CLASSES" Requests 600 20000 2>said
    judge flyrec.jfr
    assert_all flyrec.jfr 'stack ~ /frozen frames/' truncated
    assert_match "$(<said)" "[0-9]% .*virtual threads' outer frames"
}

check_full_cache() {
    use_jdk "$1"
    start_jvm "$FLYREC" record -- "$JAVA" -Xbatch -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet \
        '-XX:CompileCommand=compileonly,Plugin::*' -XX:+SegmentedCodeCache -XX:ReservedCodeCacheSize=8400k \
        -XX:NonNMethodCodeHeapSize=8m -XX:-UseCodeCacheFlushing -Xnoclassgc Filler
    # JDK 17 has no line of sums.
    figures() {
        grep -v 'Kb,' | grep -oE '[a-z_]+=[0-9]+|0x[0-9a-f]+|(en|dis)abled' | sort
    }
    # The first call of jcmd may still make the JVM generate adapters.
    agree() {
        "${JAVA%java}jcmd" "${QUICK_START[@]/#/-J}" "$jvm" Compiler.codecache | figures >theirs
        flyrec cmd "$jvm" Compiler.codecache | figures >ours
        diff theirs ours
    }
    wait_until agree
    assert_match "$(xargs <ours)" 'disabled .*full_count=[1-9]'
    end_jvm
}

@test "JDK 17: Compiler.codecache agrees with jcmd on a full cache" { check_full_cache jdk17; }
@test "JDK 25: Compiler.codecache agrees with jcmd on a full cache" { check_full_cache jdk25; }

@test "a release that is too old is named, and the summary has no advice for it" {
    use_jdk jdk8
    run -0 flyrec record --cpu 1ms -- "$JAVA" -Xshare:off -version
    assert_holds "$output" 'native frames only: it is JDK 8,'
    [[ $output != *DebugNonSafepoints* ]]
}

@test "the summary mentions DebugNonSafepoints where compiled code is on top without it" {
    run -0 flyrec record -- java -cp "$CLASSES" Shapes 800 compiled
    assert_holds "$output" '-XX:+DebugNonSafepoints'
    JAVA_TOOL_OPTIONS='-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints' \
        run -0 flyrec record -- java -cp "$CLASSES" Shapes 800 compiled
    [[ $output != *flyrec:*DebugNonSafepoints* ]]
}
