#!/usr/bin/env bats
# Judges what the tarball has recorded on another platform, in $FLYREC_RESULTS. See scripts/platforms.

load ../e2e/lib/helpers
load ../e2e/lib/porter

setup_file() {
    enter_folder "$SHARED"
    cp "${FLYREC_RESULTS:?}"/* .
    judge ./*.jfr
}

setup() {
    enter_folder "$BATS_TEST_TMPDIR"
    cp -p "$SHARED"/*.* .
}

@test "threads and children have whole stacks" { check_family; }
@test "a kill loses nothing" { check_killed; }
@test "flyrec's threads keep no process from ending" { check_orphan; }
@test "a condition's timeout is right for either clock" { check_conditions; }
@test "a program gets the versions of libc's functions that it would have" { check_versions; }
@test "a thread that waits for a child can be cancelled" { check_cancelled; }

@test "the system's perl has whole stacks, and its allocations" {
    assert_share_of perl.jfr 'sample && has("perl_run")' '!truncated && has("_start")' 99
    assert_some perl.jfr 'type == "jdk.ObjectAllocationSample" && has("perl_run")'
}

@test "attach gives the stack of a process that sleeps" {
    assert_some attached.jfr 'type == "flyrec.WaitSample" && has("perl_run")'
}

@test "the command reads recordings, and names errors" {
    assert_holds "$(<family.view)" compute
    assert_holds "$(<missing.said)" 'No such file or directory'
}
