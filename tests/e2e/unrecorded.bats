#!/usr/bin/env bats
# Programs that cannot take flyrec's libraries as they are, or are not to. They run as they would
# have, and the summary names those that went unrecorded.
# bats file_tags=unsanitized
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/linked
load lib/runtimes

setup_file() {
    enter_folder "$SHARED"
    local source=$BATS_TEST_DIRNAME/../programs/foreign/greeter.c
    cc -O1 -pthread -o plain "$source"
    cc -O1 -pthread -static -o static "$source"
    cc -O1 -pthread -m32 -o narrow "$source"
    musl-gcc -O1 -pthread -o musl "$source"
    for sanitizer in address thread undefined leak; do
        cc -O1 -pthread -fsanitize=$sanitizer -o $sanitizer "$source"
    done
}

setup() {
    enter_folder "$BATS_TEST_TMPDIR"
    unset ASAN_OPTIONS UBSAN_OPTIONS
    cp "$SHARED"/{plain,static,narrow,musl} .
}

# same [OPTION]... -- COMMAND...: its stdout, stderr and status are those of a plain run.
same() {
    local options=() status=0
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    "${@:2}" >plain.out 2>&1 || status=$?
    run "-$status" flyrec record "${options[@]}" -- sh -c '"$@" >recorded.out 2>&1' sh "${@:2}"
    assert_equal "$(<recorded.out)" "$(<plain.out)"
    assert_holds "$(<plain.out)" hello
    assert_empty "$TMPDIR"
}

# named PROGRAM WHY: in the summary and in the recording.
named() {
    assert_holds "$output" "$1 ran unrecorded, because it $2"
    [[ $output != *'nothing was lost'* ]]
    judge flyrec.jfr
    assert_some flyrec.jfr "$(of flyrec.Notice)"" && index(field(\"message\"), \"$1 ran unrecorded\")"
}

# from_outside PROGRAM: its samples are there, where perf events are allowed.
from_outside() {
    [[ $output != *"$1 ran unrecorded"* ]]
    judge flyrec.jfr
    ! "$PROGRAMS/probe_perf" || assert_some flyrec.jfr "sample && stack ~ /$1!greet/"
}

@test "a musl program runs, however it is started" {
    same -- "$PROGRAMS/spawner" every_way ./musl
    from_outside musl
}

@test "so does one whose parent has no interposers" {
    same -- ./static ./musl
    from_outside static
    from_outside musl
}

@test "a 32-bit program hears nothing from its loader" {
    same -- "$PROGRAMS/spawner" every_way ./narrow
    named ./narrow 'is a 32-bit program'
}

@test "as the command itself it runs too, and keeps its status" {
    run -0 --separate-stderr flyrec record -- ./narrow
    assert_equal "$output" hello
    assert_holds "$stderr" './narrow ran unrecorded' 'nothing was recorded'
}

@test "a program on an older glibc without its libdl runs, and its children are recorded" {
    local root
    root=$(tool oldglibc)
    [[ -n $root ]] || skip 'no old glibc; run scripts/conda-tool --install oldglibc'
    root+=/x86_64-conda-linux-gnu/sysroot
    cc -O1 -pthread --sysroot="$root" -B"$root/usr/lib64" -L"$root/usr/lib64" -o old \
        "-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath=$root/lib64" \
        "$BATS_TEST_DIRNAME/../programs/foreign/greeter.c"
    same -- ./old ./plain
    from_outside old
    assert_some flyrec.jfr 'stack ~ /plain!greet/'
}

@test "sanitized programs are recorded" {
    for sanitizer in address thread undefined leak; do
        same -- setarch -R "$SHARED/$sanitizer"
        mv flyrec.jfr $sanitizer.jfr
    done
    judge ./*.jfr
    for file in *.jfr; do assert_some "$file" 'has("greet")'; done
}

@test "AddressSanitizer still finds its bugs, as the command or under a static parent" {
    OVERRUN=1 run -1 flyrec record -- "$SHARED/address"
    assert_holds "$output" heap-buffer-overflow 'greet  (address)'
    run -0 flyrec record -- env ./static "$SHARED/address"
    assert_holds "$output" 'greet  (address)'
}

@test "a sanitizer's runtime is not handed on to its children" {
    run -0 flyrec record -- "$SHARED/address" sh -c 'echo "preload=$LD_PRELOAD."'
    assert_match "$output" 'preload=[^: ]*libflyrec-preload.so\.'
}

@test "valgrind finds no error of flyrec's" {
    same -- valgrind -q --error-exitcode=99 ./plain true
    named ./plain 'runs under valgrind'
}

@test "qemu-user is recorded, and its guest is not" {
    same --cpu 1ms -- qemu-x86_64 ./plain true
    judge flyrec.jfr
    assert_between "$(cpu_ms flyrec.jfr)" 50 "$(grep -oP 'of the \K[0-9.]+' <<<"$output") * 1200"
}

@test "a program that is started with an empty environment is named" {
    same -- env -i ./plain
    named ./plain 'was started without LD_PRELOAD'
}

@test "--skip leaves programs alone by name or by path, but not their children" {
    cp plain other
    cp plain third
    same --skip 'pl[a]*' --skip "$PWD/oth*" -- ./plain ./other ./third
    named ./plain 'matches --skip'
    named ./other 'matches --skip'
    assert_all flyrec.jfr 'has("greet")' 'stack ~ /third!greet/'
    run -0 flyrec record --skip sh -- sh -c 'echo /proc/$$/task/*; cat /proc/$$/timers'
    assert_match "${lines[0]}" '^/proc/[0-9]+/task/[0-9]+$'
    [[ $output != *ClockID* ]]
    run -2 flyrec record --skip '' -- true
    assert_holds "$output" '--skip needs a pattern'
}

@test "--skip finds a script behind env, also by its whole path" {
    printf '#!/usr/bin/env bash\necho hello /proc/$$/task/* | wc -w\ncat /proc/$$/timers\necho hello\n' >tool
    chmod +x tool
    for pattern in tool "$PWD/tool"; do
        same --skip "$pattern" -- ./tool
        named ./tool 'matches --skip'
    done
}

@test "a child that changes its directory first is judged by the program that it finds there" {
    mkdir below
    mv narrow below
    same -- "$PROGRAMS/spawner" from_folder below ./narrow
    assert_holds "$output" 'narrow ran unrecorded'
}

@test "looking at a program does not drop the host's locks on its file" {
    same -- "$PROGRAMS/spawner" while_locked ./plain
}

@test "names stay text, and many of them are counted" {
    for i in {1..25}; do ln narrow "m$i"$'\e[2J'; done
    run -0 flyrec record -- sh -c 'for program in ./m[0-9]*; do "$program" & done; wait'
    assert_holds "$output" '\x1b[2J ran unrecorded' 'there are 5 more such notices'
    [[ $output != *$'\e'* ]]
}

@test "a mistake in FLYREC_OPTIONS goes to the launcher, and not into a child's stderr" {
    run -0 flyrec record -- sh -c 'FLYREC_OPTIONS=nonsense=1 /bin/true 2>said'
    assert_equal "$(<said)" ''
    assert_holds "$output" 'FLYREC_OPTIONS: ' nonsense
}
