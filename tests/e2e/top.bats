#!/usr/bin/env bats
# flyrec top
# shellcheck disable=SC2154

load lib/helpers

start_busy() {
    start_flyrec record "$@" -- "$PROGRAMS/busy" >said 2>/dev/null
    wait_until grep -q ready said
    pid=$(pgrep -P "$started")
}

has_no_recording() {
    flyrec cmd "$pid" JFR.check | grep -q 'No available recordings'
}

@test "without a terminal it prints one plain snapshot, and leaves no recording behind" {
    start_busy --idle
    run -0 flyrec top "$pid"
    assert_match "$output" "^Process $pid used [0-9.]+% of a core"
    assert_match "$output" $'FUNCTION\n +[0-9.]+%  crunch\n'
    assert_match "$output" "%  \\\\x1b\\[2Jworker \\($pid\\)"
    assert_match "$output" '[0-9.]+s +[0-9]+  sleep  nap'
    [[ $output != *$'\e'* ]]
    wait_until has_no_recording
}

@test "on a terminal it refreshes until q, and puts the screen back" {
    start_busy
    mkfifo keys
    script -qefc "${LAUNCH[*]} $FLYREC top $pid" /dev/null <>keys >shown 3>&- &
    local viewer=$!
    has_refreshed() { (($(grep -c crunch shown) >= 2)); }
    wait_until has_refreshed
    printf q >keys
    wait "$viewer"
    assert_equal "$(tail -c 8 shown)" $'\e[?1049l'
    run -1 grep -F $'\e[2J' shown
}

@test "a process that has ended is refused, and so is none" {
    true &
    wait $!
    run -1 flyrec top $!
    assert_holds "$output" 'there is no process'
    run -2 flyrec top
}
