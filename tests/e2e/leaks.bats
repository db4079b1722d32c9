#!/usr/bin/env bats
# A server that leaks slowly, beside a large cache and heavy churn: the views, exports and retention.
# shellcheck disable=SC2154 # bats sets $stderr, and start_flyrec $started.
# bats file_tags=unsanitized

load lib/helpers
load lib/collector
load lib/memory
load lib/page
load lib/runtimes

LEAKY=$SHARED/leaky.jfr
CACHE_BYTES=$((3200 * 16384))

# serve FILE LEAKED-BYTES [OPTION]...
serve() {
    start_flyrec record --alloc-interval 16k -o "$1" "${@:3}" -- "$PROGRAMS/blocks" server "$2" >out 2>said
}

await_requests() {
    wait_until grep -qx "served $1" out
}

kill_server() {
    kill -KILL "$(value_of pid out)"
    finish_flyrec
}

setup_file() {
    enter_folder "$SHARED"
    serve sound.jfr 0
    await_requests 1000
    kill_server
    rm out
    serve "$LEAKY" 2000
    await_requests 1500
    kill_server
}

@test "the leak is the first row after a kill, and the cache and the table are level" {
    assert_equal "$(first_leak "$LEAKY")" 'remember_session: grows'
    assert_equal "$(cell leaks "$LEAKY" fill_cache Trend)" level
    assert_equal "$(cell leaks "$LEAKY" replace_entry Trend)" level
    assert_equal "$(live "$LEAKY" fill_cache)" $CACHE_BYTES
    assert_match "$(cell leaks "$LEAKY" remember_session Line)" 'blocks.c:[0-9]+$'
    assert_equal "$(cell leaks "$LEAKY" remember_session Caller)" server
}

@test "the summary and the overview mention growth only where there is some" {
    assert_match "$(<"$SHARED/said")" 'memory grows, most of all \+[0-9.]+ .B/[a-z]+ in remember_session'
    assert_holds "$(flyrec view "$LEAKY")" 'Growth:  +' ' in remember_session' 'For more: flyrec view leaks'
    [[ $(flyrec view "$SHARED/sound.jfr") != *'Growth:  +'* ]]
}

@test "recovery finds the leak when flyrec was killed too" {
    serve unwritten.jfr 2000 --repository repository
    await_requests 1500
    await_collector
    # Stopped first, so that neither finishes the run when the other dies.
    kill -STOP "$started" "$collector"
    kill -KILL "$(value_of pid out)" "$started" "$collector"
    finish_flyrec
    wait_until has_no_collector
    wait_until is_recovered
    assert_equal "$(first_leak recovered.jfr)" 'remember_session: grows'
}

@test "live blocks outlast retention, in a dump and in the file" {
    serve last.jfr 2000 --maxage 1s
    forgotten() {
        flyrec cmd "$started" JFR.dump "filename=$PWD/dump.jfr" >/dev/null &&
            (($(allocated dump.jfr fill_cache) == 0))
    }
    await_requests 2000
    wait_until forgotten
    kill_server
    local file
    for file in dump.jfr last.jfr; do
        assert_equal "$(cell functions $file fill_cache Self --events OldObjectSample)" $CACHE_BYTES
        assert_equal "$(live $file fill_cache)" $CACHE_BYTES
        assert_equal "$(first_leak $file)" 'remember_session: grows'
    done
}

@test "--end gives what was alive at that time" {
    local half
    half=+$(flyrec view --json "$LEAKY" | jq 'select(.Length) | .Length * 0.6 | floor')ns
    assert_between "$(live "$LEAKY" replace_entry --end "$half")" 32768 $((64 * 32768))
    assert_between "$(live "$LEAKY" remember_session --end "$half")" 1 "$(live "$LEAKY" remember_session) - 1"
    assert_equal "$(live "$LEAKY" replace_entry --thread nobody)" 0
}

@test "the report has the same live bytes at a time, whichever other events are selected" {
    local half name
    half=+$(flyrec view --json "$LEAKY" | jq 'select(.Length) | .Length * 0.6 | floor')ns
    flyrec report --end "$half" -o all.html "$LEAKY"
    flyrec report --end "$half" --events OldObjectSample -o some.html "$LEAKY"
    for name in all some; do
        data_of $name.html | jq -e '.. | objects | select(.name == "Live bytes")' >$name.json
    done
    cmp all.json some.json
}

@test "a cut keeps the live blocks that it selects" {
    flyrec merge --thread blocks -o thread.jfr "$LEAKY"
    flyrec merge --events OldObjectSample,ObjectAllocationSample -o types.jfr "$LEAKY"
    assert_equal "$(live thread.jfr fill_cache)" $CACHE_BYTES
    assert_equal "$(live types.jfr fill_cache)" $CACHE_BYTES
}

@test "a profile for a server has no live bytes once all are freed" {
    cc -x c -o holder - <<<'#include <stdlib.h>
        #include <unistd.h>
        int main(void) { void *block = malloc(1 << 28); write(1, "held\n", 5); read(0, block, 1); free(block); }'
    mkfifo input
    exec 8<>input
    start_flyrec record --alloc-interval 4M -o all.jfr -- sh -c 'exec ./holder <input' >out
    wait_until grep -q held out
    wait_until flyrec cmd "$started" JFR.dump "filename=$PWD/early.jfr"
    echo >&8
    finish_flyrec
    flyrec convert --to otlp -o early.pb early.jfr
    flyrec convert --to otlp -o all.pb all.jfr
    grep -qa inuse_space early.pb
    grep -qa alloc_space all.pb
    run -1 grep -a inuse_space all.pb
}

@test "the JDK's views name the program's functions" {
    require_tool jdk25
    local jfr
    jfr=$(tool jdk25)/bin/jfr
    assert_match "$("$jfr" view allocation-by-site "$LEAKY" | grep -m1 '%')" '^blocks.handle_request'
    assert_holds "$("$jfr" view memory-leaks-by-site "$LEAKY")" blocks.remember_session blocks.fill_cache
}

@test "pprof gets the four heap values, and collapsed stacks the live bytes" {
    flyrec convert --events OldObjectSample -o heap.pb.gz "$LEAKY"
    go tool pprof -raw heap.pb.gz >raw
    grep -qx 'alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes.dflt.' raw
    grep -Eq "^ *3200 +$CACHE_BYTES +3200 +$CACHE_BYTES:" raw
    flyrec convert --to collapsed --events jdk.OldObjectSample "$LEAKY" | grep -q ";fill_cache $CACHE_BYTES\$"
}

@test "diff finds the site that has begun to leak" {
    flyrec diff --json "$SHARED/sound.jfr" "$LEAKY" >changes
    assert_equal "$(jq -r '.live[0] | "\(.name) \(.verdict) \(.old.bytes)"' changes)" 'remember_session grew 0'
    assert_equal "$(jq -r '.allocated[] | select(.name == "fill_cache") | .verdict' changes)" noise
    assert_holds "$(flyrec diff "$SHARED/sound.jfr" "$LEAKY")" 'Live bytes at the end'
    flyrec record -o plain.jfr -- true
    run -0 --separate-stderr flyrec diff plain.jfr "$LEAKY"
    assert_holds "$stderr" 'plain.jfr: it has no allocation samples'
    [[ $output != *'Live bytes'* ]]
}

@test "what grew until a clean-up at exit comes first, with its peak" {
    # shellcheck disable=SC2016 # These are Perl's.
    run -0 --separate-stderr flyrec record --alloc-interval 64k -o perl.jfr -- perl -e \
        'my @kept; for (1 .. 300) { push @kept, "x" x 100000; select undef, undef, undef, 0.005 } @kept = ()'
    assert_holds "$stderr" 'until it was freed at the end'
    assert_equal "$(first_leak perl.jfr)" 'Perl_sv_grow: grew, was freed'
    assert_between "$(cell leaks perl.jfr Perl_sv_grow Peak)" 15000000 40000000
}
