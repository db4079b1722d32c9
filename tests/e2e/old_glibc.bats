#!/usr/bin/env bats
# This build, in programs that run on glibc 2.28. `make platforms` has other releases and the tarball.
# bats file_tags=unsanitized

load lib/helpers
load lib/porter
load lib/runtimes

setup_file() {
    enter_folder "$SHARED"
    local root
    root=$(tool oldglibc)
    # bats cannot skip from here.
    [[ -n $root && -n $(tool node) ]] || return 0
    # pthread_exit loads this, and the machine's own needs a newer glibc.
    cp "$(tool node)/lib/libgcc_s.so.1" .
    root+=/x86_64-conda-linux-gnu/sysroot
    cc -O2 -pthread -D_GNU_SOURCE --sysroot="$root" -B"$root/usr/lib64" -L"$root/usr/lib64" -o porter \
        "-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath=$root/lib64:$PWD" \
        "$BATS_TEST_DIRNAME/../programs/foreign/porter.c" -ldl
    "$BATS_TEST_DIRNAME/../platforms/job" "$FLYREC" ./porter
    judge ./*.jfr
}

setup() {
    require_tool oldglibc
    require_tool node
    enter_folder "$BATS_TEST_TMPDIR"
    cp -p "$SHARED"/*.* .
}

@test "threads and children are recorded from inside, with whole stacks" {
    check_family
    run -1 grep outside family.said
}

@test "a kill loses nothing" { check_killed; }
@test "flyrec's threads keep no process from ending" { check_orphan; }
@test "a condition's timeout is right for either clock" { check_conditions; }
@test "a program gets the versions of libc's functions that it would have" { check_versions; }
@test "a thread that waits for a child can be cancelled" { check_cancelled; }
