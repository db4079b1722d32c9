#!/usr/bin/env bats
# The collector's process, and kills of it, of the launcher, and of all.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/collector

teardown() {
    touch enough
    [[ -z ${started-} ]] || { kill "$started" 2>/dev/null && wait "$started"; } || true
    wait_until has_no_collector
}

@test "the collector is nobody's child in the run, and holds none of the command's streams" {
    mkfifo go
    start_flyrec record -- sh -c 'echo $$ >pid; read -r _ <go; wait' <<<'' >out 2>err 8>other
    wait_until test -s pid
    wait_until tree_has 1
    await_collector
    assert_equal "$(pgrep -P "$started")" "$(<pid)"
    assert_equal "$(pgrep -P "$(<pid)" || true)" ''
    assert_equal "$(readlink "/proc/$collector/fd/"[012] | sort -u)" /dev/null
    assert_equal "$(find "/proc/$collector/fd" -lname "$PWD/other")" ''
    assert_equal "$(tr -d '\0' <"/proc/$collector/cmdline")" flyrec-collect
    local first=$collector signal
    for signal in HUP INT QUIT TERM TSTP; do kill "-$signal" "$collector"; done
    tree_has 1
    assert_equal "$(collectors)" "$first"
    echo >go
    finish_flyrec
    wait_until has_no_collector
    assert_empty tmp
}

@test "the output may be one of the launcher's descriptors" {
    flyrec record -o /dev/fd/8 -- "$PROGRAMS/spin" 100 8> >(cat >part && mv part piped.jfr)
    wait_until test -e piped.jfr
    judge piped.jfr
    assert_some piped.jfr 'has("spin_here")'
}

@test "a stopped collector does not keep the launcher from ending" {
    mkfifo go
    start_flyrec record -- sh -c 'read -r _ <go'
    await_collector
    kill -STOP "$collector"
    echo >go
    wait_until test -s flyrec.jfr
    finish_flyrec
    assert_equal "$status" 0
}

# Runs children, whose pids it lists, until the file "enough" appears.
BREEDER='while [[ ! -e enough ]] && ((SECONDS < 100)); do "$1" 1 & echo $! >>children; wait; done'

has_bred() {
    [[ -e children ]] && (($(wc -l <children) >= $1))
}

start_breeder() {
    rm -f enough children
    start_flyrec record "$@" -- bash -c "$BREEDER" bash "$PROGRAMS/spin" 2>messages
    wait_until has_bred 1
}

seeded_pause() {
    sleep "0.$(printf %03d $((RANDOM % $1)))"
}

# ends_in FILE...: the pids of the processes whose exit is recorded, as often as it is.
ends_in() {
    flyrec print --events flyrec.ProcessEnd "$@" | awk '$1 == "processId" { print $3 }' | sort
}

# assert_each_child_once FILE...: all but the last two, which a kill of the command may have cut short.
assert_each_child_once() {
    ends_in "$@" >ends
    assert_equal "$(uniq -d ends)" ''
    assert_equal "$(head -n -2 children | sort | comm -23 - ends)" ''
}

# kill_collectors TIMES MILLISECONDS
kill_collectors() {
    local round
    for ((round = 0; round < $1; round++)); do
        seeded_pause "$2"
        for collector in $(collectors); do kill -KILL "$collector" 2>/dev/null || true; done
    done
}

@test "collectors that are killed at seeded moments are replaced, and lose and double nothing" {
    RANDOM=20261229
    start_breeder --maxsize 0
    kill_collectors 15 250
    touch enough
    kill_collectors 4 10
    finish_flyrec
    assert_equal "$status" 0
    judge flyrec.jfr
    assert_each_child_once flyrec.jfr
    assert_all flyrec.jfr 'type == "flyrec.Process" && /executable=[^;]*spin;/' 'field("pid") == field("processId")'
    assert_match "$(<messages)" "it merges $(($(wc -l <children) + 1)) processes"
    assert_match "$(<messages)" 'the collector died [0-9]+ times? and was replaced'
    [[ $(<messages) != *'nothing was lost'* ]]
    assert_empty tmp
}

@test "with %p, killed collectors leave each process in one file" {
    RANDOM=7
    start_breeder -o 'p-%p.jfr'
    kill_collectors 8 200
    touch enough
    finish_flyrec
    assert_each_child_once p-*.jfr
    assert_empty tmp
}

@test "the recording of a killed launcher is finished" {
    start_breeder
    wait_until has_bred 30
    kill -KILL "$started"
    finish_flyrec
    wait_until has_bred $(($(wc -l <children) + 30))
    await_collector
    wait_until flyrec cmd "$collector" JFR.dump filename=meanwhile.jfr
    touch enough
    wait_until has_no_collector
    judge flyrec.jfr meanwhile.jfr
    assert_each_child_once flyrec.jfr
    assert_equal "$(echo ./*.jfr)" './flyrec.jfr ./meanwhile.jfr'
    assert_empty tmp
}

@test "a killed launcher's --maxsize still holds" {
    start_breeder --maxsize 96k
    kill -KILL "$started"
    finish_flyrec
    wait_until has_bred 500
    touch enough
    wait_until has_no_collector
    assert_equal "$(echo ./*.jfr)" ./flyrec.jfr
    assert_between "$(stat -c %s flyrec.jfr)" 1 98304
    assert_equal "$(ends_in flyrec.jfr | grep -cxF "$(head -1 children)" || true)" 0
    assert_equal "$(ends_in flyrec.jfr | grep -cxF "$(tail -1 children)")" 1
}

@test "after seeded kills of all, each process is in the output or is recovered, never both" {
    local round command files
    RANDOM=1229
    for ((round = 0; round < 12; round++)); do
        start_breeder --repository repository
        command=$(pgrep -P "$started")
        seeded_pause 300
        await_collector
        # The collector then finishes the run, and is killed in the middle of that or before.
        ((round % 2)) || kill -STOP "$collector"
        kill -KILL "$command"
        seeded_pause 20
        kill -KILL "$started" "$collector" 2>/dev/null || true
        finish_flyrec
        wait_until has_no_collector
        wait_until is_recovered
        mapfile -t files < <(compgen -G '*.jfr')
        assert_each_child_once "${files[@]}"
        flyrec clean repository
        rm -r repository tmp/* "${files[@]}"
    done
}

@test "what a kill left behind after the output was written is not recovered again" {
    mkfifo go
    start_flyrec record --repository repository -- bash -c '"$1" 100 & wait; echo $! >pid; read -r <go' \
        bash "$PROGRAMS/spin"
    wait_until is_gathered repository pid
    # Hard links outlast the collector's removal of the folder.
    local merged=(repository/*_"$started")
    cp -al "${merged[0]}" kept
    echo >go
    finish_flyrec
    cp -a kept "${merged[0]}"
    flyrec recover repository -o unmarked.jfr
    ln -s "$(stat -c %s flyrec.jfr)$PWD/flyrec.jfr" "${merged[0]}/delivery"
    touch -h -d '1 minute' "${merged[0]}/delivery"
    flyrec recover repository -o announced.jfr
    # As if the output had appeared after its announcement.
    touch -h -d '1 minute ago' "${merged[0]}/delivery"
    run -1 flyrec recover repository -o delivered.jfr
    assert_holds "$output" "what is in $PWD/flyrec.jfr already is left out"
    flyrec clean repository
    assert_empty repository
}
