#!/usr/bin/env bats
# The system's own programs and runtimes, on a platform that may be emulated. So these judge stacks
# and survival, and neither speed nor accuracy. `make aarch64` leaves out those tagged as long.
# shellcheck disable=SC2154

load ../e2e/lib/helpers
load ../e2e/lib/runtimes
load ../e2e/lib/victim
load ../e2e/lib/watched

QUERY='WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 60000)
    SELECT count(DISTINCT x % 1000) FROM c'

# assert_whole PERCENT [WHICH]: it prints the share too.
assert_whole() {
    local which="sample && (${2:-1})"
    echo "# whole: $(count flyrec.jfr "$which && !truncated") of $(count flyrec.jfr "$which")" >&3
    assert_share_of flyrec.jfr "$which" '!truncated' "$1"
}

record() {
    flyrec record "$@" >out 2>said || fail "$(<said)"
    judge flyrec.jfr
}

# survive_kills COUNT
survive_kills() {
    local round files=()
    RANDOM=20261231
    for ((round = 0; round < $1; round++)); do
        "$PROGRAMS/assassin" $((RANDOM * 4)) "$VICTIM" \
            'JFR.configure repositorypath=repository thread_buffer_size=8k' \
            'JFR.start settings=none maxsize=0 flush-interval=10ms' storm
        flyrec recover repository -o "$round.jfr" 2>/dev/null
        mv tally "$round.tally"
        rm -rf repository dump.jfr
        files+=("$round.jfr")
    done
    judge "${files[@]}"
    for ((round = 0; round < $1; round++)); do
        assert_exactly_once "$round.jfr" "$round.tally"
    done
}

@test "sqlite3 has whole stacks, allocations and waits" {
    record --cpu 4ms --alloc --alloc-interval 16k -- sqlite3 :memory: "$QUERY" '.system sleep 0.5'
    assert_equal "$(<out)" 1000
    assert_whole 99
    assert_some flyrec.jfr 'sample && has("sqlite3VdbeExec;sqlite3_step")'
    assert_all flyrec.jfr 'type == "jdk.ObjectAllocationSample" && has("sqlite3_step")' '!truncated'
    assert_all flyrec.jfr "$WALL"' && has("wait4")' '!truncated'
    assert_all flyrec.jfr 'type == "jdk.ThreadSleep"' '!truncated'
}

@test "a signal handler that flyrec passes on to keeps its frames" {
    record --cpu 4ms -- "$PROGRAMS/signals" roomy_handler
    assert_share_of flyrec.jfr 'sample && has("roomy_handler")' 'has("work_with_much_stack")' 50
}

@test "a running program is recorded from outside" {
    start_target "$WATCHED" family
    start_attach --cpu 4ms --children
    go_on
    finish_both
    assert_some flyrec.jfr 'sample && has("in_new_child")'
    assert_whole 95 'has("in_main") || has("in_old_child") || has("in_new_child")'
}

# bats test_tags=long
@test "a page fault's frames are not given to later samples at its place" {
    record --cpu 4ms --set jdk.CPUTimeSample#kernelFrames=true -- "$WATCHED" refilling
    assert_some flyrec.jfr 'has("fill_cold") && stack ~ /mem_abort/'
    assert_share_of flyrec.jfr 'sample && has("fill_warm")' 'stack !~ /mem_abort/' 90
}

@test "a few kills lose nothing" {
    survive_kills 2
}

# bats test_tags=long
@test "nor do 50" {
    survive_kills 50
}

# bats test_tags=long
@test "Python has whole stacks, and from 3.12 on its own frames" {
    record --python -- python3 "$SCRIPTS/work.py" 5000
    assert_whole 99
    if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
        assert_most flyrec.jfr 'calls ~ /;Work.leaf /' 'calls ~ /;key .*;outer .*;<module> /'
    fi
}

# bats test_tags=long
@test "Node has whole stacks, with its JavaScript functions" {
    # Before Node 20, flyrec does not add these itself.
    record -- node --perf-basic-prof --interpreted-frames-native-stack "$SCRIPTS/work.js" 8000
    assert_whole 99
    assert_most flyrec.jfr 'calls ~ /;(leaf|revive) /' 'calls ~ /JsonParse.*;middle .*;outer .*;node::/'
}

# bats test_tags=long
@test "a Java loop has whole stacks, interpreted and compiled" {
    record -- java -XX:+UseSerialGC -cp "$PROGRAMS/java" Shapes 3000 interpreted compiled megamorphic inflate
    local main
    main=$(query flyrec.jfr 'has("interpreted") { print tid; exit }')
    assert_whole 95 "tid == $main"
    assert_most flyrec.jfr 'has("inner")' 'has("inner;outer;compiled;main;call_stub") && has("JavaMain")'
    assert_most flyrec.jfr 'has("dispatch")' 'has("dispatch;megamorphic;main")'
    assert_most flyrec.jfr 'has("inflate;inflate")' 'has("inflate;main;call_stub")'
}

# bats test_tags=long
@test "the example of a JIT compiler has its frames" {
    record -- "$BUILD/examples/toy"
    assert_holds "$(<out)" 24157817 5133
    assert_whole 99 'stack ~ /guest/'
}
