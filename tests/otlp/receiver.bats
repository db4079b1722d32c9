#!/usr/bin/env bats
# The OpenTelemetry Collector's receiver as the judge of OTLP; `make otlp` runs it. It accepts an
# index that is out of range, so the stacks are resolved here.

load ../e2e/lib/helpers
load ../e2e/lib/corpus

teardown() {
    kill "$receiver"
}

start_receiver() {
    "${FLYREC_OTLP_RECEIVER:?}" port >requests 3>&- &
    receiver=$!
    wait_until test -s port
    url=http://127.0.0.1:$(<port)
    export no_proxy=127.0.0.1
}

add_up() {
    awk -F '\t' '{ sum[$1] += $2 } END { for (stack in sum) printf "%s\t%.0f\n", stack, sum[stack] }' | sort
}

# received TYPE: each trace id and stack, from the top down, with its sum.
received() {
    jq -r --arg type "$1" '.dictionary as $tables | $tables.stringTable as $strings
        | .resourceProfiles[].scopeProfiles[].profiles[]
        | select($strings[.sampleType.typeStrindex] == $type) | .samples[]
        | [$tables.stackTable[.stackIndex // 0].locationIndices[]? | $tables.locationTable[.].lines[]
           | $strings[$tables.functionTable[.functionIndex].nameStrindex]] as $stack
        | "\($tables.linkTable[.linkIndex // 0].traceId // "") \($stack | join(";"))\t\(.values[0])"' \
        requests | add_up
}

# recorded [OPTION]... FILE: the same of its CPU samples.
recorded() {
    flyrec convert --to ndjson --events jdk.CPUTimeSample "$@" |
        jq -r '"\(.eventThread.traceId // "") \(.stackTrace | join(";"))\t\(.samplingPeriod)"' | add_up
}

@test "what is sent while programs run has the recording's stacks, ids and sums" {
    start_receiver
    # shellcheck disable=SC2016 # The inner shell expands these.
    flyrec record -o out.jfr --otlp "$url" --push-interval 1s --wall 20ms --alloc -- \
        sh -c 'sqlite3 :memory: <"$1" & "$0" requests helpers; wait' \
        "$PROGRAMS/linked/traced" "$BATS_TEST_DIRNAME/../../scripts/demo.sql"
    diff <(recorded --no-lines out.jfr) <(received cpu)
    assert_holds "$(received cpu)" sqlite3VdbeExec '11111111111111111111111111111111 '
    assert_holds "$(received wall)" serve_second
    assert_holds "$(received alloc_space)" serve_second
    assert_holds "$(<requests)" process.executable.build_id.gnu service.name
}

@test "so has the request that convert writes" {
    start_receiver
    flyrec record -o out.jfr -- "$PROGRAMS/linked/traced" requests
    flyrec convert --to otlp -o request.pb out.jfr
    curl -sf -H 'Content-Type: application/x-protobuf' --data-binary @request.pb "$url/v1development/profiles"
    diff <(recorded out.jfr) <(received cpu)
    assert_holds "$(received cpu)" serve_first
}

@test "a JVM's file is taken" {
    require_corpus
    start_receiver
    flyrec push --otlp "$url" "$CORPUS/jmc-hotmethods.jfr"
    assert_holds "$(received cpu)" Integer.equals
}
