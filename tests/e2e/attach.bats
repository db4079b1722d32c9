#!/usr/bin/env bats
# Processes that are already running, recorded from outside through perf events.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154

load lib/helpers
load lib/collector
load lib/container
load lib/watched

setup() {
    need_perf
    enter_folder "$BATS_TEST_TMPDIR"
}

@test "old and new threads have whole stacks, and the time adds up" {
    watch work
    worked in_main in_old_thread in_new_thread
    assert_near "$(cpu_ms flyrec.jfr)" 800 10
    assert_holds "$(<said)" 'from outside' 'has ended' 'wrote ' 'nothing was lost'
    assert_some flyrec.jfr "$(of flyrec.Process) && field(\"commandLine\") ~ /watched work/"
}

@test "root gets the kernel's frames, above the program's" {
    need_root
    watch work
    worked in_kernel
    assert_share_of flyrec.jfr 'sample && has("in_kernel")' 'stack ~ /^<kernel>!.*vfs_read.*!in_kernel/' 80
    [[ $(<said) != *unknown* ]]
}

# bats test_tags=unsanitized
@test "a setting adds the kernel's frames to a program that is recorded from inside" {
    need_root
    flyrec record --cpu 2ms --set jdk.CPUTimeSample#kernelFrames=true -- "$WATCHED" work </dev/null
    flyrec record --cpu 2ms -o plain.jfr -- "$WATCHED" work </dev/null
    judge flyrec.jfr plain.jfr
    assert_share_of flyrec.jfr 'sample && has("in_kernel")' 'has("vfs_read")' 70
    assert_none plain.jfr 'has("vfs_read")'
}

@test "an exec is followed" {
    watch replaced "$PROGRAMS/spin-static" 200
    worked in_main spin_here
}

@test "a library that takes another's place has its own names" {
    for name in first second; do
        cc -O2 -shared -fPIC -D_GNU_SOURCE -Dplugin_private="in_$name" -o $name.so "$BATS_TEST_DIRNAME/../programs/libplugin.c"
    done
    start_target "$WATCHED" plugins first.so second.so
    start_attach
    for name in first second; do
        go_on
        wait_until grep -qs $name target.out
        flyrec cmd "$target" JFR.dump filename="$PWD/dump.jfr"
    done
    finish_both
    worked 'in_first;plugin_run;plugins' 'in_second;plugin_run;plugins'
}

@test "with too few descriptors for its events, a process still has wall-clock samples" {
    start_target "$WATCHED" crowded
    LAUNCH=(prlimit --nofile=256 "${LAUNCH[@]}")
    run -0 flyrec attach --duration 500ms "$target"
    assert_holds "$output" 'ulimit -Hn'
    judge flyrec.jfr
    assert_some flyrec.jfr "$WALL && has(\"stuck_on_lock\")"
}

@test "only one exec waits for a collector that does not answer" {
    start_target "${LAUNCH[@]}" "$FLYREC" record -- sh -c 'echo ready; read -r line
        for i in $(seq 200); do "$0" 0; done; echo done; read -r line; "$0" 200' "$PROGRAMS/spin-static"
    await_collector
    kill -STOP "$collector"
    go_on
    await_done
    kill -CONT "$collector"
    is_answering() { [[ -z $(find "$TMPDIR" -name 'unanswered*') ]]; }
    wait_until is_answering
    go_on
    wait "$target"
    judge flyrec.jfr
    assert_some flyrec.jfr 'has("spin_here")'
}

@test "a program and a library that were deleted keep their names" {
    cp "$WATCHED" "$PROGRAMS/libplugin.so" .
    start_target ./watched kept_plugin ./libplugin.so
    rm watched libplugin.so
    start_attach
    go_on
    await_done
    kill -INT "$started"
    wait_until grep -qs wrote said
    finish_both
    worked 'plugin_run;kept_plugin'
}

@test "files and the perf map are found inside a container" {
    require_containers
    start_target "${CONTAINER[@]}" sh -c 'cp "$1" /tmp/inner; exec /tmp/inner generated' sh "$WATCHED"
    pid=$(pgrep -P "$target")
    start_attach
    go_on
    await_done
    kill -INT "$started"
    wait_until grep -qs wrote said
    finish_both
    assert_near "$(cpu_ms flyrec.jfr 'begins("count_down;generated") && stack ~ /inner!main/')" 200 20
}

@test "a stack that passes the kernel's copy is marked as truncated" {
    watch deep
    assert_all flyrec.jfr 'sample && has("descend;descend")' 'truncated && depth > 40 && !has("main")'
    assert_holds "$(<said)" 'do not reach their root'
    assert_holds "$(flyrec view flyrec.jfr)" 'is in stacks that do not reach their root'
}

@test "a page of the stack that was never touched does not cut stacks for long" {
    watch sparse
    assert_share_of flyrec.jfr 'sample && has("in_main")' 'has("sparse_thread") && !truncated' 50
}

@test "samples that find no room are counted" {
    start_target "$WATCHED" work
    start_attach --cpu 500us
    await_collector
    kill -STOP "$collector"
    go_on
    await_done
    kill -CONT "$collector"
    finish_both
    assert_some flyrec.jfr "$(of jdk.CPUTimeSamplesLost) && field(\"lostSamples\") > 100"
    [[ $(<said) != *'nothing was lost'* ]]
}

@test "--children takes those that are there and those that come" {
    start_target "$WATCHED" family
    start_attach --children
    go_on
    finish_both
    worked in_main in_old_child in_new_child
    assert_equal "$(list flyrec.jfr flyrec.Process 'field("pid")' | tr ' ' '\n' | sort -u | wc -l)" 3
}

@test "without it they are left alone" {
    watch family
    worked in_main
    assert_none flyrec.jfr 'has("in_old_child") || has("in_new_child")'
    assert_holds "$(<said)" 'only --children records'
}

@test "an always-on recorder takes commands, and writes its file when the target dies" {
    start_target "$WATCHED" crashing
    start_attach --maxage 10m
    run -0 flyrec cmd "$target" JFR.check
    assert_holds "$output" maxage=10m
    go_on
    wait "$target" || true
    finish_flyrec
    judge flyrec.jfr
    worked in_main
    assert_holds "$(<said)" wrote
}

@test "what a process did before the attach is in neither of its times" {
    start_target "$WATCHED" endless
    go_on
    has_used_a_second() { (($(cut -d' ' -f1 "/proc/$target/schedstat") > 1000000000)); }
    wait_until has_used_a_second
    before=$(now_us)
    start_attach
    kill "$target"
    finish_flyrec
    span=$(($(now_us) - before))
    flyrec view --json processes flyrec.jfr >processes.json
    for ns in $(jq '.CPU, .Wall' processes.json); do
        assert_between "$ns" 0 "$span * 1000"
        seen=1
    done
    ((seen))
}

@test "a second attach has its own file, and the first goes on" {
    start_target "$WATCHED" endless
    start_attach
    go_on
    run -0 flyrec attach --duration 300ms -o second.jfr "$target"
    kill -INT "$started"
    finish_flyrec
    judge flyrec.jfr second.jfr
    assert_some second.jfr 'sample && has("in_main")'
    assert_some flyrec.jfr 'sample && has("in_main")'
}

@test "a killed attach leaves the target running, and no collector" {
    start_target "$WATCHED" endless
    start_attach
    go_on
    await_collector
    kill -KILL "$started"
    wait_until has_no_collector
    is_in_state "$target" R
}

@test "what a killed collector had sampled is kept" {
    start_target "$WATCHED" kept_plugin "$PROGRAMS/libplugin.so"
    start_attach
    go_on
    await_done
    flyrec cmd "$target" JFR.dump filename="$PWD/dump.jfr"
    await_collector
    kill -KILL "$collector"
    finish_both
    worked plugin_private
    assert_holds "$(<said)" collector
}

@test "top and Thread.print work on it" {
    start_target "$WATCHED" endless
    run -0 flyrec cmd "$target" Thread.print
    assert_holds "$output" await_line endless
    go_on
    run -0 flyrec top "$target"
    assert_holds "$output" in_main "attach --children $target"
}

@test "record follows static programs, as the command and further down" {
    cp "$PROGRAMS/spin-static" interpreter
    printf '#!./interpreter 200\n' >script
    chmod +x script
    flyrec record --cpu 2ms -o pie.jfr -- "$PROGRAMS/spin-static-pie" 200
    flyrec record --cpu 2ms -o script.jfr -- ./script
    run -0 flyrec record --cpu 2ms -- sh -c '"$1" 100; "$2" 100' sh "$PROGRAMS/spin-static" "$PROGRAMS/spin"
    [[ $output != *unrecorded* ]]
    judge flyrec.jfr pie.jfr script.jfr
    assert_none flyrec.jfr 'type == "jdk.DataLoss" || type == "jdk.CPUTimeSamplesLost"'
    for file in flyrec.jfr pie.jfr script.jfr; do
        assert_near "$(cpu_ms $file 'has("spin_here;main") && !truncated')" 200 20
    done
    run -0 flyrec view pie.jfr
    assert_match "$output" 'Length: +([2-9][0-9]{2} ms|[0-9.]+ s)'
}

# bats test_tags=unsanitized
@test "musl's stacks reach their root without its unwind tables" {
    local source=$BATS_TEST_DIRNAME/../programs/foreign/printer.c
    musl-gcc -O1 -pthread -static -o static "$source"
    musl-gcc -O1 -pthread -o dynamic "$source"
    for kind in static dynamic; do flyrec record --cpu 2ms -o $kind.jfr -- ./$kind 600; done
    judge static.jfr dynamic.jfr
    for file in static.jfr dynamic.jfr; do
        assert_share_of $file sample 'has("snprintf;print_numbers") && !truncated' 80
        assert_all $file "$WALL && has(\"nanosleep\")" 'has("sleep;nap") && !truncated'
    done
    assert_some static.jfr 'begins("memcpy")'
    run -0 flyrec view waits static.jfr
    assert_match "$output" 'sleep .* nap in '
}
