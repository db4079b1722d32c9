#!/usr/bin/env bats
# Trace ids on samples and events, and --trace-id.
# shellcheck disable=SC2154 # bats sets $stderr.

load lib/helpers
load lib/linked

TRACED=$PROGRAMS/linked/traced
OWN=$SHARED/own.jfr
FIRST=11111111111111111111111111111111
SECOND=22222222222222222222222222222222

# in_request N: the condition that an event has the ids of that request.
in_request() {
    echo "trace_id ~ /^$1+\$/ && length(trace_id) == 32 && span_id == \"$(printf "${1}0%.0s" {1..8})\""
}

setup_file() {
    enter_folder "$SHARED"
    flyrec record -o "$OWN" --cpu 5ms --wall 10ms --alloc -- "$TRACED" requests helpers
    flyrec record -o killed.jfr --cpu 5ms -- "$TRACED" requests die || (($? == 137))
    linked traced 'JFR.start filename=linked.jfr' requests >/dev/null
    judge "$OWN" killed.jfr linked.jfr
}

@test "samples and events have their thread's ids, also after a kill and without the launcher" {
    local file
    for file in "$OWN" "$SHARED/killed.jfr" "$SHARED/linked.jfr"; do
        assert_all "$file" 'sample && has("serve_first")' "$(in_request 1)"
        assert_all "$file" 'sample && has("serve_second")' "$(in_request 2)"
        assert_all "$file" 'sample && has("do_chores")' 'trace_id == ""'
        assert_all "$file" "$(of test.Request) && field(\"n\") == 2" "$(in_request 2)"
        assert_all "$file" "$(of test.Request) && field(\"n\") == 0" 'trace_id == ""'
    done
}

# bats test_tags=unsanitized
@test "wall-clock samples, waits and allocations have them" {
    local type
    for type in profiler.WallClockSample jdk.ThreadSleep jdk.ObjectAllocationSample; do
        assert_all "$OWN" "$(of $type) && has(\"serve_second\")" "$(in_request 2)"
    done
}

@test "a thread that waits for a processor has the ids that go with its stack" {
    local one
    one=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    # shellcheck disable=SC2016
    flyrec record -o out.jfr --wall 10ms -- taskset -c "$one" sh -c 'for i in 1 2 3; do "$0" requests & done; wait' "$TRACED"
    judge out.jfr
    local queued='type == "profiler.WallClockSample" && field("state") == "STATE_RUNNABLE"'
    assert_some out.jfr "$queued"' && trace_id != ""'
    assert_none out.jfr "$queued && has(\"serve_first\") && !($(in_request 1))"
    assert_none out.jfr "$queued && has(\"serve_second\") && !($(in_request 2))"
    assert_none out.jfr "$queued"' && has("do_chores") && trace_id != ""'
}

@test "a tick or a handler's own call in the middle of a change leaves no mixed ids" {
    flyrec record -o out.jfr --cpu 1ms -- "$TRACED" churn
    judge out.jfr
    assert_all out.jfr 'trace_id != ""' "($(in_request 1)) || ($(in_request 2)) || ($(in_request 3))"
}

@test "otel_thread_ctx_v1 is read from a program, and from libraries that come early or late" {
    flyrec record -o program.jfr -- "$PROGRAMS/tracer-own"
    flyrec record -o early.jfr -- "$PROGRAMS/tracer-linked"
    flyrec record -o late.jfr -- "$PROGRAMS/tracer" "$PROGRAMS/libtracer.so"
    flyrec record -o desc.jfr -- "$PROGRAMS/tracer" "$PROGRAMS/libtracer-desc.so"
    local file files=(program.jfr early.jfr late.jfr desc.jfr)
    judge "${files[@]}"
    for file in "${files[@]}"; do
        assert_share_of "$file" 'sample && has("in_span")' 'trace_id ~ /^(ab)+$/ && span_id ~ /^(cd)+$/' 80
        assert_all "$file" 'has("in_no_span") || has("in_invalid_span") || has("in_freed_span")' 'trace_id == ""'
    done
}

@test "--trace-id selects one request across threads and processes" {
    local id
    for id in "$FIRST" 1010101010101010 "00-$FIRST-1010101010101010-01"; do
        flyrec convert --to collapsed --trace-id "$id" "$OWN" >stacks
        assert_equal "$(awk '{ sum += $NF } END { print sum }' stacks)" \
            "$(count "$OWN" "sample && trace_id == \"$FIRST\"")"
    done
    flyrec merge --trace-id "$FIRST" -o cut.jfr "$OWN"
    judge cut.jfr
    assert_all cut.jfr sample "$(in_request 1)"
    assert_equal "$(query cut.jfr 'sample { print tid }' | sort -u | wc -l)" 3
}

@test "an id that is malformed, or that nothing has, is named" {
    run -2 flyrec view --trace-id 12345 functions "$OWN"
    assert_holds "$output" "'12345' is no trace's id"
    run --separate-stderr flyrec view --trace-id ffffffffffffffff functions "$OWN"
    assert_holds "$stderr" ffffffffffffffff
}

@test "print and the exports show the ids" {
    assert_holds "$(flyrec print --events test.Request "$OWN")" "$SECOND" 2020202020202020
    local format
    for format in ndjson csv trace; do
        assert_holds "$(flyrec convert --to $format --events test.Request "$OWN")" "$SECOND" 2020202020202020
    done
    flyrec convert -o out.pb.gz "$OWN"
    assert_holds "$(go tool pprof -symbolize=none -tags out.pb.gz)" trace_id "$SECOND" span_id
}

@test "a thread stays one thread, whatever its spans" {
    assert_equal "$(flyrec convert --to speedscope "$SHARED/killed.jfr" | jq '.profiles | length')" 1
}
