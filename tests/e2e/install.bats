#!/usr/bin/env bats
# The installed tree, and what its libraries show to a host.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/linked

PREFIX="$SHARED/moved"
LIBRARY=$PREFIX/lib/libflyrec.so
PRELOAD=$PREFIX/lib/flyrec/libflyrec-preload.so

setup_file() {
    enter_folder "$SHARED"
    cmake --install "$BUILD" --prefix "$SHARED/installed"
    mv installed "$PREFIX"
}

exported() {
    nm --dynamic --defined-only --format=posix "$1" | awk '$2 != "A" { sub(/@.*/, "", $1); print $1 }' |
        sort -u
}

needed() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\.so.*/\1/p' | grep -v ^ld-linux | sort | xargs
}

@test "the tree works after a move and through a link, with its own libraries" {
    ln -s "$PREFIX/bin/flyrec" link
    FLYREC=./link flyrec record -- cat /proc/self/maps >maps
    grep -qF "$PRELOAD" maps
    grep -qF "$LIBRARY" maps
    FLYREC=./link flyrec record -- "$PROGRAMS/spin" 200
    judge flyrec.jfr
    assert_near "$(cpu_ms flyrec.jfr 'has("spin_here;main")')" 200 25
}

# Sets $FLYREC to a copy of the tree, under a path that LD_PRELOAD cannot hold.
move_to_odd_path() {
    cp -a "$PREFIX" "$1"
    export FLYREC=$PWD/$1/bin/flyrec
}

# bats test_tags=unsanitized
@test "record follows children from a path with a blank, a colon or a dollar sign" {
    for name in 'a blank' 'a:colon' '$LIB'; do
        move_to_odd_path "$name"
        run -0 flyrec record --settings profile -- sh -c 'cat /proc/self/maps >maps; "$0" 50; true' \
            "$PROGRAMS/spin"
        [[ $output != *ld.so* ]]
        assert_holds "$(<maps)" "$name/lib/libflyrec.so" "$name/lib/flyrec/libflyrec-preload.so"
        assert_holds "$(flyrec convert --to collapsed flyrec.jfr)" 'main;spin_here'
    done
}

# bats test_tags=unsanitized
@test "record works where TMPDIR has a blank too" {
    move_to_odd_path 'my tools'
    mkdir 'my files'
    TMPDIR="$PWD/my files" flyrec record -- sh -c 'echo "$LD_PRELOAD" >preload; "$0" 50' "$PROGRAMS/spin"
    assert_match "$(<preload)" "^/tmp/flyrec-$EUID/lib-[0-9a-f]+/libflyrec-preload.so\$"
    rm "$(dirname "$(<preload)")"
    assert_holds "$(flyrec convert --to collapsed flyrec.jfr)" 'main;spin_here'
}

# bats test_tags=unsanitized
@test "the notices are installed, and none is owed for libiberty's table of characters" {
    assert_holds "$(<"$PREFIX/share/doc/flyrec/NOTICE")" 'Clark Cooper' 'hereby granted' libiberty
    nm "$PREFIX/lib/libflyrec.a" >names
    grep -q rust_demangle_callback names
    run -1 grep _sch_toupper names
}

# bats test_tags=unsanitized
@test "a system's archive is taken anew when it changes, although its date is older" {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(own C)' \
        "include(\"$BATS_TEST_DIRNAME/../../cmake/Archives.cmake\")" \
        'flyrec_renamed_archive(OWN own RENAME old=renamed)' >CMakeLists.txt
    for name in first second; do
        cc -c -x c -o own.o - <<<"int old, $name;"
        ar rcs libown.a own.o
        touch --date 2001-01-01 libown.a
        cmake -B build -DOWN_SYSTEM_ARCHIVE="$PWD/libown.a"
        assert_holds "$(nm build/libown-flyrec.a)" renamed $name
    done
}

# bats test_tags=unsanitized
@test "the public ABI is the recorded one" {
    [[ $(readelf --sections "$LIBRARY") == *.debug_info* ]] || skip 'built without debug information'
    "$BATS_TEST_DIRNAME/../../scripts/abi" check "$LIBRARY"
}

# bats test_tags=unsanitized
@test "libflyrec needs only libc, and exports only its own names" {
    assert_equal "$(needed "$LIBRARY")" libc
    exported "$LIBRARY" >names
    [[ -s names ]]
    run -1 grep -vE '^(flyrec_|Agent_On(Load|Attach))' names
}

# bats test_tags=unsanitized
@test "beside a libflyrec of another release, the interposers pass every call on" {
    mkdir other
    echo 'FLYREC_PRIVATE { global: *; };' >other/map
    cc -shared -xc /dev/null -Wl,-soname,libflyrec.so.0,--version-script=other/map -o other/libflyrec.so.0
    cat >script.py <<'END'
import faulthandler, os, signal, subprocess, threading, time
faulthandler.enable()
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
thread = threading.Thread(target=time.sleep, args=[0.01])
thread.start()
thread.join()
os.kill(os.getpid(), signal.SIGUSR1)
print(subprocess.check_output(["echo", "child"], text=True), end="")
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
print("libflyrec-preload" in open("/proc/self/maps").read())
END
    run env LD_PRELOAD="$PWD/other/libflyrec.so.0 $PRELOAD" /usr/bin/python3 script.py
    assert_equal "$status $output" $'0 child\nhandled\nTrue'
}

# bats test_tags=unsanitized
@test "the preload library needs only libflyrec and libc, and exports only libc's names" {
    assert_equal "$(needed "$PRELOAD")" 'libc libflyrec'
    exported "$PRELOAD" >names
    grep -qx pthread_create names
    exported "$(ldd "$PRELOAD" | awk '$1 ~ /^libc\.so/ { print $3 }')" >libc
    # pidfd_spawn came with glibc 2.39.
    assert_equal "$(comm -23 names libc | grep -vE '^(GLIBC_|pidfd_spawn)' | xargs)" \
        '__asan_default_options flyrec_private_interposer_5'
}

# bats test_tags=unsanitized
@test "neither library calls the host's allocator or its stdio streams" {
    nm --dynamic --undefined-only "$LIBRARY" "$PRELOAD" >imports
    # strdup makes the reply of flyrec_command, which its caller frees.
    run -1 grep -E ' (malloc|calloc|realloc|qsort|opendir|fopen|fprintf|printf|exit)(@|$)' imports
}
