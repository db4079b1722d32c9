#!/usr/bin/env bats
# Go programs, stripped, from Debian's Go and from conda-forge's newest.
# bats file_tags=unsanitized
# shellcheck disable=SC2154

load lib/helpers
load lib/runtimes
load lib/watched

SOURCES=$BATS_TEST_DIRNAME/../programs/go

# record_shapes VERSION GO
record_shapes() {
    export GOCACHE=${XDG_CACHE_HOME:-$HOME/.cache}/flyrec/go-build GOFLAGS=-buildvcs=false GOTOOLCHAIN=local
    (cd "$SOURCES" &&
        CGO_ENABLED=0 "$2" build -ldflags='-s -w' -o "$SHARED/shapes-$1" ./shapes &&
        CGO_ENABLED=1 CC=gcc "$2" build -buildmode=pie -o "$SHARED/calls_c-$1" ./calls_c)
    for shape in leaf deep too-deep clock; do
        flyrec record --cpu 2ms -o "$shape-$1.jfr" -- "./shapes-$1" $shape 300 &>/dev/null
    done
    # Only a small part of this is on the system stack.
    flyrec record --cpu 500us -o "allocate-$1.jfr" -- "./shapes-$1" allocate 900 &>/dev/null
    flyrec record --cpu 2ms -o "c-$1.jfr" -- "./calls_c-$1" 600 &>/dev/null
}

setup_file() {
    "$PROGRAMS/probe_perf" || return 0 # bats cannot skip from here.
    enter_folder "$SHARED"
    record_shapes old /usr/bin/go
    export VERSIONS=old
    if [[ -n $(tool go) ]]; then
        record_shapes new "$(tool go)/bin/go"
        VERSIONS='old new'
    fi
    judge ./*.jfr
}

setup() {
    need_perf
    enter_folder "$BATS_TEST_TMPDIR"
}

# in_each SHAPE WHICH CONDITION: most samples that match WHICH meet it, under each version.
in_each() {
    local version
    for version in $VERSIONS; do
        assert_share_of "$SHARED/$1-$version.jfr" "sample && ($2)" "$3" 90
    done
}

line_of() {
    grep -n "// line: $1" "$SOURCES/shapes/main.go" | cut -d: -f1
}

@test "the newest Go is among them" {
    require_tool go
    [[ -s $SHARED/leaf-new.jfr.tsv ]]
}

@test "a leaf without a frame has its caller, and inlined calls are frames" {
    in_each leaf 1 'has("main.leaf;main.inner;main.middle;main.outer;main.repeat;main.main;runtime.main") && !truncated'
}

@test "frames have their lines and files" {
    for version in $VERSIONS; do
        run -0 jfr print --events jdk.CPUTimeSample "$SHARED/leaf-$version.jfr"
        for name in inner middle outer; do
            assert_match "$output" "main\\.$name\\(\\) +line: $(line_of $name)"$'\n'
        done
        flyrec convert -o cpu.pb.gz "$SHARED/leaf-$version.jfr"
        run -0 go tool pprof -lines -top cpu.pb.gz
        assert_holds "$output" "shapes/main.go:$(line_of middle)"
    done
}

@test "a cut keeps the files" {
    flyrec merge --events CPUTimeSample -o cut.jfr "$SHARED/leaf-old.jfr"
    flyrec convert -o cpu.pb.gz cut.jfr
    assert_holds "$(go tool pprof -lines -top cpu.pb.gz)" "shapes/main.go:$(line_of middle)"
}

@test "a stack goes on beyond the kernel's copy, as far as frame pointers were followed" {
    in_each deep 'has("main.leaf")' 'has("main.main") && depth > 100 && !truncated'
    in_each too-deep 'has("main.leaf")' 'truncated && depth > 100'
}

@test "work on the system stack belongs to its goroutine" {
    in_each allocate 'has("runtime.(*mheap).alloc.func1")' 'has("main.allocate") && !truncated'
}

@test "so does a call of the vDSO" {
    in_each clock 'stack ~ /vdso/ && !has("runtime.sysmon")' 'has("main.main") && !truncated'
}

@test "C frames have the Go frames that called them, and callbacks their goroutine" {
    in_each c 'has("work_in_c")' 'truncated || has("main.first")'
    in_each c 'has("other_work_in_c")' 'truncated || has("main.second")'
    in_each c 'has("main.backInGo")' 'has("main.third") && has("main.main")'
    for version in $VERSIONS; do
        assert_some "$SHARED/c-$version.jfr" 'has("work_in_c") && has("main.first") && !truncated'
        assert_none "$SHARED/c-$version.jfr" 'has("work_in_c") && has("main.second")'
    done
}

@test "a blocked goroutine shows on its thread" {
    mkfifo input
    "$SHARED/shapes-old" block 0 <input >out 3>&- &
    target=$!
    exec 8>input
    wait_until grep -qs hello out
    shows_it() { flyrec cmd "$target" Thread.print | grep -q main.blockInKernel; }
    wait_until shows_it
}

@test "the children of a Go program are recorded" {
    run -0 flyrec record --cpu 2ms -- env "$SHARED/shapes-old" child 0 "$PROGRAMS/spin" 200
    judge flyrec.jfr
    worked spin_here
}
