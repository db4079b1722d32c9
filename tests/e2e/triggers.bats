#!/usr/bin/env bats
# --dump-on and JFR.trigger.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # Inner shells expand quotes; helpers set variables.

load lib/helpers
load lib/linked

TRACED=$PROGRAMS/linked/traced
NOTE='type == "flyrec.DumpTrigger"'
SHORT=(--dump-dir dumps --dump-before 100ms --dump-after 100ms)

# has_dumps COUNT: and sets $dumps, and $dump to the last.
has_dumps() {
    mapfile -t dumps < <(find dumps -name 'flyrec-dump-*.jfr' 2>/dev/null | sort)
    dump=${dumps[*]: -1}
    ((${#dumps[@]} == $1))
}

judge_dumps() {
    has_dumps "$1" || fail "there are ${#dumps[@]} dumps, not $1" || return
    judge "${dumps[@]}"
}

go_on() {
    touch go
    wait_until test ! -e go
}

@test "an event that took too long gets a file with the time around it, while the program runs" {
    start_flyrec record -o out.jfr "${SHORT[@]}" --dump-on 'test.Request>100ms' -- \
        "$TRACED" requests rest slow rest quick wait_for_go 2>messages
    wait_until has_dumps 1
    go_on
    finish_flyrec
    judge_dumps 1
    assert_all "$dump" "$NOTE" 'field("trigger") == "test.Request>100ms" && field("traceId") ~ /^4+$/'
    assert_equal "$(numbers "$dump" test.Request)" 4
    assert_near "$(cpu_ms "$dump" 'has("dawdle")')" 150 25
    assert_none "$dump" 'sample && has("do_chores")'
    assert_holds "$(flyrec view "$dump")" 'Trigger: test.Request took'
    assert_holds "$(<messages)" "${dump##*/}" 'wrote 1 dump'
}

@test "a storm makes one file, and what was passed over is counted" {
    run -0 flyrec record -o out.jfr --dump-dir dumps --dump-on test.Request -- "$TRACED" storm rest storm
    assert_holds "$output" 'for 2000 triggers; 1999 passed over'
    judge_dumps 1
    assert_all "$dump" "$NOTE" 'field("count") == 2000 && field("passedOver") == 1999'
}

@test "a load and a size fire once, when they pass their limit" {
    start_flyrec record -o out.jfr "${SHORT[@]}" --dump-gap 1s --dump-on 'cpu>10%' --dump-on 'rss>48M' -- \
        "$TRACED" spin_until_go grow wait_for_go
    wait_until has_dumps 1
    go_on
    wait_until has_dumps 2
    flyrec cmd "$started" JFR.trigger off='rss>48M' on='rss>49M'
    wait_until has_dumps 3
    go_on
    finish_flyrec
    judge_dumps 3
    assert_all "${dumps[0]}" "$NOTE" 'field("cause") ~ /used [0-9]+%25 of a core/'
    assert_some "${dumps[0]}" 'sample && has("spin_until_go")'
    assert_all "${dumps[1]}" "$NOTE" 'field("cause") ~ /MB resident/ && field("count") == 1'
}

@test "the crash of a child or of the command fires, and a plain end does not" {
    flyrec record -o out.jfr "${SHORT[@]}" --dump-on crash -- sh -c 'sh -c "kill \$\$"; exit 3' || (($? == 3))
    has_dumps 0
    flyrec record -o out.jfr "${SHORT[@]}" --dump-on crash -- \
        sh -c '/bin/true; sleep 0.3; "$0" slow die; exit 0' "$TRACED"
    flyrec record -o out.jfr "${SHORT[@]}" --dump-on crash -- "$TRACED" slow die || (($? == 137))
    judge_dumps 2
    for dump in "${dumps[@]}"; do
        assert_all "$dump" "$NOTE" 'field("cause") ~ /killed by SIGKILL/ && field("count") == 1'
        assert_some "$dump" 'sample && has("dawdle")'
    done
}

@test "a process that ended before the window does not seem alive in it" {
    flyrec record -o out.jfr "${SHORT[@]}" -- sh -c '/bin/true; "$0" rest; "$0" rest ask' "$TRACED"
    has_dumps 1
    run -0 flyrec view processes "$dump"
    run -1 grep 'true .*no end' <<<"$output"
}

@test "a dump has a process that came and went just before it, also with a file for each process" {
    flyrec record -o 'out-%p.jfr' --dump-dir dumps --dump-after 2s --dump-on crash -- \
        sh -c '"$0" ask; sleep 1.7; "$0" quick die; until [ -e dumps/*.jfr ]; do sleep 0.1; done' "$TRACED"
    mapfile -t dumps < <(ls dumps/*.jfr)
    judge "${dumps[@]}"
    assert_some "${dumps[-1]}" "$(of test.Request)"
}

@test "it says when the trigger's own time was gone before its turn came" {
    start_flyrec record -o out.jfr --maxage 1s --dump-dir dumps --dump-gap 4s --dump-after 0s -- \
        "$TRACED" ask wait_for_go ask spin_until_go 2>messages
    wait_until has_dumps 1
    run -1 grep dropped messages
    go_on
    wait_until grep -q 'had been dropped, so raise --maxage' messages
    go_on
    finish_flyrec
}

@test "a program fires one itself, and its reason stays text" {
    run -0 flyrec record -o out.jfr "${SHORT[@]}" -- "$TRACED" ask
    assert_holds "$output" 'asked for it: the queue is'
    [[ $output != *$'\e'* ]]
    judge_dumps 1
    assert_all "$dump" "$(of flyrec.Trigger)" 'begins("ask") || begins("main")'
    flyrec record -o out.jfr -- "$TRACED" ask
    assert_equal "$(find . -name 'flyrec-dump-*.jfr' | wc -l)" 1
}

@test "a file is shortened to its limit, and says so" {
    run -0 flyrec record -o out.jfr --dump-dir dumps --dump-maxsize 256k -- "$TRACED" flood ask
    judge_dumps 1
    assert_between "$(stat -c %s "$dump")" 50000 262144
    assert_all "$dump" "$NOTE" 'field("remark") ~ /shortened/'
    assert_some "$dump" "$(of flyrec.Trigger)"
}

@test "triggers are added to a running recording, and only the first and the latest files stay" {
    start_flyrec record -o out.jfr -- "$TRACED" storm wait_for_go quick wait_for_go >said 2>messages
    wait_until grep -q waiting said
    run -0 flyrec cmd "$started" JFR.trigger on=test.Request dir=dumps before=0s after=0s maxfiles=2
    assert_holds "$output" 'Trigger: test.Request (fired 0)'
    go_on
    wait_until has_dumps 1
    flyrec cmd "$started" JFR.trigger fire=second
    wait_until has_dumps 2
    flyrec cmd "$started" JFR.trigger fire=third
    run -1 flyrec cmd "$started" JFR.trigger on='cpu>lots'
    assert_holds "$output" 'cpu>lots'
    go_on
    finish_flyrec
    judge_dumps 2
    assert_all "${dumps[0]}" "$NOTE" 'field("trigger") == "test.Request" && field("count") == 1'
    assert_all "${dumps[1]}" "$NOTE" 'field("cause") ~ /third/'
    assert_holds "$(<messages)" 'deleted 1 dump'
}

@test "--on-dump gets the path as one argument, and holds nothing up" {
    local folder='a b;$(touch pasted)'
    mkfifo gate
    start_flyrec record -o out.jfr --dump-dir "$folder" --dump-after 0s --dump-before 1s \
        --on-dump 'echo "$1" >>paths; cat gate; exit 7' -- "$TRACED" ask wait_for_go ask wait_for_go 2>messages
    wait_until test -s paths
    go_on
    wait_until awk 'END { exit NR != 2 }' paths
    : >gate
    go_on
    finish_flyrec
    assert_equal "$(<paths)" "$(find "$PWD/$folder" -name '*.jfr' | sort)"
    [[ ! -e pasted ]]
    assert_holds "$(<messages)" '--on-dump exited with status 7'
}

@test "--on-dump never runs the dump, and has the secrets that the program does not get" {
    FLYREC_HEADERS='A: b' run -0 flyrec record -o out.jfr "${SHORT[@]}" --on-dump 'env >hook; ' -- \
        sh -c 'env >host; exec "$0" ask' "$TRACED"
    [[ $output != *--on-dump* ]]
    grep -qx 'FLYREC_HEADERS=A: b' hook
    run -1 grep FLYREC_HEADERS host
}

# bats test_tags=unsanitized
@test "attach has triggers, for a process with flyrec in it and for one without" {
    local target
    linked traced take_commands wait_for_go slow die >said 3>&- &
    wait_until grep -q waiting said
    target=$(pgrep -P $! -x traced)
    start_flyrec attach -d 0 -o in.jfr "${SHORT[@]}" --dump-on 'test.Request>100ms' "$target" 2>messages
    wait_until grep -qi recording messages
    go_on
    finish_flyrec
    has_dumps 1

    sh -c 'until [ -e go ]; do :; done; kill -KILL $$' 3>&- &
    start_flyrec attach -d 0 -o out.jfr "${SHORT[@]}" --dump-on crash $! 2>outside
    wait_until grep -qi recording outside
    touch go
    finish_flyrec
    judge_dumps 2
    assert_some "${dumps[0]}" 'sample && has("dawdle")'
    assert_all "${dumps[1]}" "$NOTE" 'field("cause") ~ /killed by SIGKILL/'
}

@test "a bad trigger or limit is refused before the command starts, and one that cannot fire is named" {
    local option cause
    while IFS='|' read -r option cause; do
        run flyrec record "$option" -- touch ran
        ((status != 0))
        assert_holds "$output" "$cause"
    done <<'END'
--dump-on=cpu|as in 'cpu>90%'
--dump-on=rss>much|needs a size
--dump-on=jdk.FileRead>soon|TYPE>DURATION
--dump-before=2d|is not from 0s to 24h
--dump-maxsize=1k|less than 256k
--dump-maxfiles=0|--dump-maxfiles
--dump-dir=/dev/null/dumps|cannot write dumps
END
    [[ ! -e ran ]]
    run -0 flyrec record -o out.jfr --dump-on jdk.Misspelt --dump-on 'test.Request{m=5}' -- "$TRACED" quick
    assert_holds "$output" "no event of the trigger 'jdk.Misspelt'" "of the trigger 'test.Request{m=5}'"
}

# bats test_tags=unsanitized
@test "the manual's query over many machines' dumps gives their sums" {
    local duckdb machine
    duckdb=$("$BATS_TEST_DIRNAME/../../scripts/conda-tool" duckdb)
    [[ -n $duckdb ]] || skip 'no DuckDB; run scripts/conda-tool --install duckdb'
    for machine in east west; do
        flyrec record -o out.jfr --dump-dir dumps/$machine -- "$TRACED" slow ask
    done
    judge_dumps 2
    sed -n '/^```bash/,/^```$/{/^```/!p}' "$BATS_TEST_DIRNAME/../../docs/fleet.md" >query
    PATH=$BUILD/bin:$duckdb/bin:$PATH bash -e query >answer
    assert_equal "$(awk -F , '$1 == "west" { ms += $NF } END { printf "%.1f", ms }' answer)" "$(cpu_ms "$dump")"
    assert_match "$(<answer)" $'\neast,(dawdle|work_a_little),'
}
