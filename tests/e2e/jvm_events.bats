#!/usr/bin/env bats
# --jvm-events: one recording with the JVM's own events and our samples.
# shellcheck disable=SC2154
# bats file_tags=unsanitized

load lib/helpers
load lib/collector
load lib/runtimes
load lib/resident

PAUSES=("${QUICK_START[@]}" Pauses)
FULL_GC='type == "jdk.GarbageCollection" && field("cause") == "System.gc()"'

# A start script with two JVMs, of which the second has a recording of its own.
setup_file() {
    enter_folder "$SHARED"
    cat >start <<END
java -version 2>&1 | head -n 1
echo | java ${PAUSES[*]} >first.out
echo | ${FLYREC_JDK25:+$FLYREC_JDK25/bin/}java -Xlog:jfr+startup=off \
    -XX:StartFlightRecording=filename=own.jfr,settings=profile ${PAUSES[*]} >second.out
END
    CLASSPATH=$CLASSES flyrec record --jvm-events -o tree.jfr -- sh start >tree.out 2>tree.said
    judge tree.jfr
}

# events FILE TYPE
events() {
    flyrec summary "$1" | awk -v type="$2" '$1 == type { sum += $2 } END { print sum + 0 }'
}

# assert_joined FILE
assert_joined() {
    assert_holds "$(flyrec print --events GarbageCollection "$1")" 'System.gc()'
    assert_holds "$(flyrec print --events CPUTimeSample "$1")" Pauses.burn
}

run_round() {
    echo >&9
    wait_until grep -q "^round $1" jvm.out
}

# has_dumped_gc [ARGUMENT]: a flush may come between the two events.
has_dumped_gc() {
    flyrec cmd "$jvm_job" JFR.dump filename=dump.jfr "$@" >/dev/null &&
        assert_holds "$(flyrec print --events GarbageCollection,SystemGC dump.jfr)" 'cause = "System.gc()"' jdk.SystemGC
}

@test "a start script and its JVMs print what they always do, and leave nothing behind" {
    assert_equal "$(<"$SHARED/tree.out")" "$(java -version 2>&1 | head -n 1)"
    assert_equal "$(cut -d ' ' -f 1 "$SHARED/first.out" "$SHARED/second.out" | xargs)" 'pid round pid round'
    run -1 grep -v '^flyrec: \|^  ' "$SHARED/tree.said"
    assert_empty "$SHARED/tmp"
}

@test "each JVM's collections, locks and compiler are there once, beside our samples" {
    local file=$SHARED/tree.jfr type
    assert_equal "$(count "$file" "$FULL_GC")" 2
    assert_equal "$(count "$file" 'type == "jdk.JavaMonitorEnter" && thread == "rival" && has("enter")')" 2
    for type in JavaMonitorWait ThreadPark ThreadSleep; do
        assert_equal "$(count "$file" "type == \"jdk.$type\" && has(\"round\")")" 2
    done
    # JDK 17 stores milliseconds there, and JDK 25 nanoseconds.
    assert_all "$file" 'type == "jdk.ThreadSleep" && has("round")' 'field("time") == 50000000'
    assert_equal "$(count "$file" 'type == "jdk.JVMInformation" && field("pid") == '"$(value_of pid "$SHARED/first.out")")" 1
    assert_some "$file" 'type == "jdk.CompilerConfiguration"'
    assert_some "$file" 'sample && has("burn;round;main")'
    assert_all "$file" 'type == "jdk.ExecutionSample" && has("burn") && !truncated' 'has("JavaMain")'
    assert_none "$file" 'type == "jdk.NativeMethodSample"'
}

@test "both kinds of event are on one clock, and have the same threads" {
    local file=$SHARED/tree.jfr pid main
    for pid in "$(value_of pid "$SHARED/first.out")" "$(value_of pid "$SHARED/second.out")"; do
        # The thread parks, burns, and then has the heap collected.
        main=$(flyrec convert --to ndjson --process "$pid" --events ThreadPark --thread main "$file" |
            jq -r '.eventThread.osThreadId' | sort -u)
        assert_equal "$(query "$file" "tid == $main && (type == \"jdk.ThreadPark\" && has(\"round\") ||
            sample && has(\"burn\") || type == \"jdk.SystemGC\") { print time_us, type }" |
            sort -n | cut -d ' ' -f 2 | uniq | xargs)" 'jdk.ThreadPark jdk.CPUTimeSample jdk.SystemGC'
    done
    # Only the JVM's constants have a group.
    assert_holds "$(flyrec print --json --events CPUTimeSample --stack-depth 0 "$file" |
        jq -c '.recording.events[].values.eventThread | [.javaName, .group.name]')" '["main","main"]'
}

@test "the sleep of the JVM's own threads is idle, and the program's is not" {
    run -0 flyrec view waits --width 200 --limit 1000 "$SHARED/tree.jfr"
    assert_match "$output" $'\nidle [^\n]*WatcherThread::sleep'
    run -1 grep '^idle .*Pauses.round in java.lang.Thread.sleep' <<<"$output"
}

@test "the JDK's views find the JVM's types, though a shell was recorded too" {
    require_jdk25
    assert_match "$(jfr25 view gc-pauses "$SHARED/tree.jfr")" 'Number of Pauses: [1-9]'
}

@test "--during a GC pause means all threads, and so does all:" {
    local file=$SHARED/tree.jfr
    threads_during() {
        flyrec convert --to ndjson --events "$1" --during "$2" "$file" | jq -r .eventThread.name | sort -u
    }
    assert_equal "$(threads_during GCPhasePause SystemGC)" ''
    assert_equal "$(threads_during GCPhasePause all:SystemGC)" 'VM Thread'
    assert_holds "$(flyrec convert --to collapsed --events WaitSample --during GCPhasePause "$file")" Finalizer
}

@test "fields keep their values, whatever their names and their types' namesakes" {
    cat >Odd.java <<'END'
import jdk.jfr.*;
public class Odd {
    @Name("test.Odd") static class First extends Event { long n_ = 11, n = 22, only = 33; }
    @Name("test.Odd") static class Second extends Event { long n_ = 44, n = 55, other = 66; }
    public static void main(String[] none) { new First().commit(); new Second().commit(); }
}
END
    flyrec record --jvm-events -- java "${QUICK_START[@]}" Odd.java
    assert_holds "$(flyrec print --events test.Odd flyrec.jfr)" 'n_ = 11' 'n = 22' 'only = 33' 'n = 55' 'other = 66'
}

@test "a JVM's own recording goes on, and is not counted again beside ours" {
    local own=$SHARED/own.jfr joined=$SHARED/tree.jfr
    assert_holds "$(flyrec print --events ExecutionSample "$own")" Pauses.burn
    run -0 flyrec merge -o both.jfr "$own" "$joined"
    assert_holds "$output" 'what both have counts once'
    assert_equal "$(events both.jfr jdk.SystemGC)" 2
}

@test "the samples of a JVM's file give way to ours of the same run" {
    echo | CLASSPATH=$CLASSES flyrec record -- java -XX:StartFlightRecording=filename=own.jfr,settings=profile "${PAUSES[@]}"
    burnt() {
        flyrec convert --to collapsed "$@" | awk '/Pauses.burn/ { sum += $NF } END { print sum }'
    }
    assert_between "$(burnt own.jfr)" 1 1e12
    assert_holds "$(flyrec view gc flyrec.jfr 2>&1)" 'with --jvm-events'
    assert_equal "$(burnt own.jfr flyrec.jfr)" "$(burnt flyrec.jfr)"
    flyrec merge -o both.jfr flyrec.jfr own.jfr
    assert_equal "$(events both.jfr jdk.SystemGC)" 1
    assert_equal "$(flyrec print --events ThreadSleep both.jfr | grep -c Pauses.round)" 1
}

@test "a dump has what the JVM has flushed, and so has the file after its kill" {
    start_jvm "$FLYREC" record --jvm-events -- java "${PAUSES[@]}"
    run_round 1
    wait_until has_dumped_gc
    assert_joined dump.jfr
    assert_holds "$(flyrec cmd "$jvm" JFR.dump filename=own.jfr)" "left out; 'flyrec cmd $jvm_job JFR.dump'"
    flyrec cmd "$jvm_job" JFR.dump filename=small.jfr maxsize=$(($(stat -c %s dump.jfr) - 10000))
    assert_between "$(stat -c %s small.jfr)" 1 "$(stat -c %s dump.jfr) - 10000"
    local between
    between=$(date -u +%FT%T.%3NZ)
    run_round 2
    wait_until has_dumped_gc "begin=$between"
    assert_equal "$(events dump.jfr jdk.SystemGC) $(events dump.jfr jdk.JVMInformation)" '1 1'
    kill -KILL "$jvm"
    end_jvm || true
    assert_joined flyrec.jfr
    assert_empty tmp
}

recovers_from() {
    local place=$1
    start_jvm "$FLYREC" record --jvm-events --repository "$place" -- java "${PAUSES[@]}"
    run_round 1
    wait_until has_dumped_gc
    await_collector
    kill -KILL "$jvm_job" "$collector" "$jvm"
    end_jvm || true
    wait_until flyrec recover "$place" -o recovered.jfr
    assert_joined recovered.jfr
    rm -f "/tmp/.flyrec_pid$jvm"
    is_clean() {
        flyrec clean "$place" && assert_empty "$place"
    }
    wait_until is_clean
}

@test "recover has the JVM's events after all were killed, and clean removes them" {
    recovers_from left
}

@test "so it does from a folder whose name the JVM cannot keep its chunks under" {
    recovers_from left😀
}

@test "--maxsize keeps the latest of both, also where the JVM has dropped chunks" {
    cat >Flood.java <<'END'
public class Flood extends jdk.jfr.Event {
    long number;
    String text = "x".repeat(1000);

    public static void main(String[] arguments) {
        for (long number = 1; number <= 60000; number++) {
            Flood event = new Flood();
            event.number = number;
            event.commit();
        }
    }
}
END
    javac "${QUICK_START[@]/#/-J}" Flood.java
    run -0 flyrec record --jvm-events --maxsize 8M -- java "${QUICK_START[@]}" -cp . Flood
    assert_holds "$output" 'only the latest data is kept'
    assert_between "$(stat -c %s flyrec.jfr)" '1024 * 1024' '8 * 1024 * 1024'
    flyrec convert --to ndjson --events Flood flyrec.jfr | jq .number | sort -n >numbers
    assert_equal "$(tail -n 1 numbers)" 60000
    assert_between "$(head -n 1 numbers)" 2 59999
}

@test "after --duration the JVM's later events are left out" {
    start_jvm "$FLYREC" record --jvm-events --duration 1s -- java "${PAUSES[@]}"
    wait_until test -e flyrec.jfr
    run_round 1
    end_jvm
    assert_equal "$(events flyrec.jfr jdk.SystemGC)" 0
    assert_empty tmp
}

@test "a JVM that outlives its script gets a file with both" {
    # shellcheck disable=SC2016
    start_jvm "$FLYREC" record --jvm-events -- sh -c 'exec 8<&0; "$@" <&8 & until grep -q pid jvm.out; do sleep 0.1; done' \
        - java "${PAUSES[@]}"
    wait "$jvm_job"
    run_round 1
    end_jvm
    wait_until test -e "flyrec-$jvm.jfr"
    assert_joined "flyrec-$jvm.jfr"
    wait_until assert_empty tmp
}

@test "a JVM without JFR runs on, and the summary says what is missing" {
    export CLASSPATH=$CLASSES
    run -0 flyrec record --jvm-events -- java --limit-modules java.base "${PAUSES[@]}" </dev/null
    assert_holds "$output" 'pid ' "a JVM's own events are missing, because it has no JFR"
    run -0 flyrec record --jvm-events -- java -XX:-FlightRecorder "${PAUSES[@]}" </dev/null
    assert_holds "$output" 'pid ' 'its JFR is turned off'
    assert_empty tmp
    run -2 flyrec record --jvm-events --idle -- true
    run -1 flyrec record --jvm-settings absent.jfc -- true
    assert_holds "$output" 'cannot read absent.jfc'
}

# start_attach: sets $started once it records.
start_attach() {
    start_flyrec attach "$jvm" --jvm-events --duration 0 "$@" 2>attach.said 9>&-
    wait_until grep -q 'until Ctrl-C' attach.said
}

@test "attach adds the JVM's events, and leaves no recording in it even if it is killed" {
    start_jvm java "${PAUSES[@]}"
    start_attach
    run_round 1
    kill -INT "$started"
    finish_flyrec
    assert_equal "$status" 0
    assert_joined flyrec.jfr
    rm attach.said
    start_attach
    kill -KILL "$started"
    finish_flyrec
    is_idle() {
        assert_holds "$(jcmd "${QUICK_START[@]/#/-J}" "$jvm" JFR.check)" 'No available recordings'
    }
    wait_until is_idle
    end_jvm
    assert_equal "$(cut -d ' ' -f 1 jvm.out | xargs)" 'pid round'
}

@test "attach ends when several JVMs have ended before it" {
    mkfifo input
    CLASSPATH=$CLASSES sh -c 'for i in 1 2; do java "$@" <input >>jvm.out & done; wait' sh "${PAUSES[@]}" 3>&- &
    local parent=$!
    exec 9>input
    have_started() { (($(grep -c ^pid jvm.out) == 2)); }
    wait_until have_started
    jvm=$parent start_attach --children
    exec 9>&-
    wait "$parent"
    has_ended() { ! kill -0 "$started" 2>/dev/null; }
    wait_until has_ended
    finish_flyrec
}

@test "under attach, the JVM's events fire triggers, and are in the dump" {
    start_jvm java "${PAUSES[@]}"
    start_attach --dump-dir dumps --dump-after 0s --dump-on 'jdk.GarbageCollection{cause=System.gc*}'
    run_round 1
    wait_until grep -q 'wrote .*/dumps/' attach.said
    kill -INT "$started"
    finish_flyrec
    end_jvm
    local dumps=(dumps/*.jfr)
    judge "${dumps[0]}"
    assert_some "${dumps[0]}" "$FULL_GC"
    assert_some "${dumps[0]}" sample
}

@test "attach works on JDK 8, and says each time that there are no Java frames" {
    use_jdk jdk8
    start_jvm "$JAVA" "${PAUSES[@]}"
    start_attach
    run_round 1
    kill -INT "$started"
    finish_flyrec
    assert_equal "$status" 0
    assert_holds "$(<attach.said)" 'native frames only'
    assert_holds "$(flyrec print --events GarbageCollection flyrec.jfr)" 'System.gc()'
    run -0 flyrec attach "$jvm" --duration 100ms
    assert_holds "$output" 'native frames only'
}
