#!/usr/bin/env bats
# Node, unmodified: the one on PATH, and conda-forge's.
# bats file_tags=unsanitized

load lib/helpers
load lib/runtimes

setup_file() {
    local work=$SCRIPTS/work.js newest
    newest=$(tool node)
    find_node || return 0 # bats cannot skip from here.
    enter_folder "$SHARED"
    record_in main -- node "$work" 300 --log-level=debug
    record_in worker -- sh -c "node '$work' 300 worker; true"
    NODE_OPTIONS=--max-old-space-size=99 record_in interpreted -- node --max-opt=0 "$work" 300
    record_in jitless -- node --jitless -p 6*7
    record_in logging -- node --prof -p 6*7
    record_in dumping -- node --perf-prof "$work" 300
    if [[ $newest ]]; then
        record_in newest -- "$newest/bin/node" "$work" 300
        record_in newest_worker -- "$newest/bin/node" "$work" 300 worker
    fi
    judge_runs
}

setup() {
    require_node
    enter_folder "$BATS_TEST_TMPDIR"
}

shows_javascript() {
    assert_most "$SHARED/$1" 'calls ~ /;(leaf|revive) /' \
        "calls ~ /JsonParse.*;outer .*;node::/ && has(\"outer ($SCRIPTS/work.js:19)\")"
    assert_most "$SHARED/$1" 1 '!truncated && !has("[unknown]")'
}

leaves_nothing() {
    assert_empty "$SHARED/$1"
    assert_no_map "$1"
    assert_equal "$(wc -l <"$SHARED/$1.out")" 1
}

@test "JavaScript functions show with file and line, between their native frames" {
    shows_javascript main
    leaves_nothing main
}

@test "so do a worker's, in a child of a shell" {
    shows_javascript worker
    leaves_nothing worker
}

@test "an interpreted function is the caller of its bytecode handlers" {
    shows_javascript interpreted
    assert_most "$SHARED/interpreted" 'calls ~ /;revive /' 'calls ~ /;leaf /'
}

@test "the program sees its own options, and no others" {
    assert_match "$(<"$SHARED/main.out")" '\[\] undefined$'
    assert_match "$(<"$SHARED/interpreted.out")" "\[ '--max-opt=0' \] --max-old-space-size=99$"
}

@test "without a JIT it runs as ever, and flyrec says why names are missing" {
    assert_equal "$(<"$SHARED/jitless.out")" 42
    assert_match "$(<"$SHARED/jitless.said")" 'JavaScript functions are not named'
}

@test "a log that the user asked V8 for is still written" {
    grep -q ^code-creation "$SHARED"/logging/isolate-*.log
}

@test "V8's own jitdump is followed" {
    shows_javascript dumping
}

@test "a Node that is killed at once leaves no map" {
    run flyrec record --idle -- node -e 'console.log(process.pid); process.kill(process.pid, 9)'
    assert_match "${lines[0]}" '^[0-9]+$'
    [[ ! -e /tmp/perf-${lines[0]}.map ]]
}

@test "the newest Node does the same" {
    require_tool node
    for name in newest newest_worker; do
        shows_javascript $name
        leaves_nothing $name
    done
}
