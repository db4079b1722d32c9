#!/usr/bin/env bats
# The commands of docs/guide.md, as they stand there.
# bats file_tags=unsanitized
# shellcheck disable=SC2016

load lib/helpers

GUIDE=$BATS_TEST_DIRNAME/../../docs/guide.md

# follow HEADING: runs that section's commands, with their output in ./answer.
follow() {
    sed -n "/^## $1/,/^## /p" "$GUIDE" | sed -n '/^```sh/,/^```$/{/^```/!p}' >commands
    [[ -s commands ]]
    PATH=$BUILD/bin:/usr/bin:$PATH sh -e commands >answer
}

@test "where the CPU time goes, and what changed" {
    follow 'Where does'
    assert_match "$(<answer)" $'Functions\n.*sqlite3.*Callers\n.*pwrite\n'
    follow 'What changed'
    assert_holds "$(<answer)" pwrite
}

@test "why it is slow while the CPU is idle" {
    follow 'Why is it slow'
    assert_match "$(<answer)" $'\nlock [^\n]* in flock [^\n]*/jobs.lock\n'
}

@test "what a running process is doing" {
    follow 'What is that'
    assert_match "$(<answer)" $'\nlock [^\n]* in flock [^\n]*/jobs.lock'
}

@test "why its memory grows" {
    follow 'Why does its memory'
    assert_match "$(<answer)" ' grows .* open_session +shop.c:4 .* level .* load_catalog +shop.c:3 '
}

@test "what happened before the kill" {
    follow 'What happened'
    assert_match "$(<answer)" 'Killed:  gzip \(process [0-9]+\), by SIGKILL'
}
