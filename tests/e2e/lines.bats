#!/usr/bin/env bats
# Source lines, inlined frames and names that the readers add by themselves.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/page

setup_file() {
    enter_folder "$SHARED"
    cat >inlined.h <<'C'
static volatile unsigned sink;
static inline __attribute__((always_inline)) void inner(void)
{
    for (int i = 0; i < 1000000; i++) sink += (unsigned)i; /* The hot line. */
}
C
    cat >inlined.c <<'C'
#include "inlined.h"
#include <time.h>
static inline __attribute__((always_inline)) void middle(void) { inner(); }
static __attribute__((noinline)) void outer(void) { middle(); }
int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        outer();
}
C
    cc -O2 -g -Wl,--build-id inlined.c -o whole
    cc -O1 -g -Wl,--build-id inlined.c -o other
}

# Records a copy of a program, as ./program, into in.jfr.
record_copy() {
    cp "$1" program
    flyrec record -o in.jfr -- ./program
}

collapse() {
    flyrec convert --to collapsed "$@" in.jfr
}

assert_inlined() {
    run -0 --separate-stderr collapse
    assert_match "$output" ';main;outer;middle;inner [0-9]'
    [[ -z $stderr ]]
}

# assert_not_inlined REASON
assert_not_inlined() {
    run -0 --separate-stderr collapse
    assert_match "$output" ';main;outer [0-9]'
    assert_equal "$(grep -c 'no lines for program' <<<"$stderr")" 1
    assert_match "$(grep 'no lines for program' <<<"$stderr")" "\(build id [0-9a-f]+\): .*$1"
}

@test "views, exports and the report show inlined frames, unless told not to" {
    record_copy "$SHARED/whole"
    assert_inlined
    assert_match "$(flyrec view hot-methods in.jfr)" $'\ninner in outer +[0-9]'
    assert_match "$(flyrec view --width 200 CPUTimeSample in.jfr)" ' inner in outer '
    assert_holds "$(flyrec convert --to ndjson in.jfr)" '["inner","middle","outer","main",'
    assert_match "$(collapse --filter middle)" ';outer;inner [0-9]'
    flyrec report in.jfr
    assert_holds "$(data_of in.html)" '["program","inner",0,""]' ',"inlined.h",4,'
    [[ $(data_of in.html) != *'The hot line'* ]]
    flyrec report --source in.jfr
    assert_holds "$(data_of in.html)" 'The hot line'

    assert_match "$(collapse --no-lines)" ';main;outer [0-9]'
    assert_match "$(flyrec view --no-lines hot-methods in.jfr)" $'\nouter +[0-9]'
    flyrec report --no-lines in.jfr
    data_of in.html >data
    grep -q '"outer"' data
    run -1 grep '"inner"' data
}

@test "a symbolized file reads as the recording does, with or without the program" {
    record_copy "$SHARED/whole"
    collapse >before
    flyrec symbolize in.jfr in.jfr
    collapse | cmp - before
    rm program
    collapse | cmp - before
    grep -q ';inner ' before
}

@test "a filter takes a call out of a symbolized file's tables, with what was inlined there" {
    record_copy "$SHARED/whole"
    flyrec symbolize in.jfr out.jfr
    for file in in.jfr out.jfr; do
        assert_match "$(flyrec view --filter outer hot-methods $file)" $'-\nmain +[0-9]'
        assert_match "$(flyrec view --width 200 --cell-height 3 --filter '^main' CPUTimeSample $file)" ' main '
    done
}

@test "pprof lists the code, and has the lines that addr2line gives" {
    command -v go >/dev/null || skip 'no Go'
    record_copy "$SHARED/whole"
    flyrec convert -o out.pprof in.jfr
    assert_match "$(go tool pprof -list '^inner$' out.pprof)" '[0-9]+ms +4: +for .*The hot line'
    assert_holds "$(go tool pprof -top out.pprof)" 'File: program' 'inner (inline)'
    go tool pprof -raw out.pprof | awk '
        /^Mappings/ { exit }
        $3 ~ /^M=/ { address = $3 == "M=1" && $4 != "_start" ? $2 : ""; $1 = $2 = $3 = ""; $0 = $0 }
        address && /:[1-9]/ { print address, $1, $2 }' >ours
    assert_holds "$(<ours)" "inner $SHARED/inlined.h:4" "middle $SHARED/inlined.c:3"
    cut -d' ' -f1 ours | uniq | while read -r address; do
        addr2line -fi -e program "$address" | paste -d' ' - - | sed "s/ (.*//; s/^/$address /"
    done >theirs
    assert_equal "$(<ours)" "$(<theirs)"
}

@test "a program that has changed is said so once, and its debug file still counts" {
    record_copy "$SHARED/whole"
    cat in.jfr in.jfr >twice.jfr
    mv twice.jfr in.jfr
    cp "$SHARED/other" program
    assert_not_inlined '/program has changed since it was recorded'
    run -0 --separate-stderr collapse --no-lines
    [[ -z $stderr ]]
    cp "$SHARED/whole" program.debug
    assert_inlined
}

@test "a baseline whose build is gone is compared without inlined frames, unless it was symbolized" {
    record_copy "$SHARED/other"
    mv in.jfr old.jfr
    flyrec symbolize old.jfr kept.jfr
    record_copy "$SHARED/whole"
    run -0 flyrec report --baseline - in.jfr <old.jfr
    assert_holds "$output" 'compared without inlined frames'
    data_of in.html >data
    grep -q '"outer"' data
    run -1 grep '"inner"' data

    run -0 flyrec report --baseline kept.jfr in.jfr
    assert_equal "$output" 'flyrec: wrote in.html'
    assert_holds "$(data_of in.html)" '"inner"'
}

@test "a program with DWARF and no build id is said so" {
    cc -O2 -g -Wl,--build-id=none "$SHARED/inlined.c" -o anonymous
    record_copy anonymous
    run -0 --separate-stderr collapse
    assert_equal "$stderr" 'flyrec: no lines for program: it has no build id; link it with --build-id'
}

@test "a debug file is found by its debuglink, with zlib or zstd sections" {
    mkdir .debug
    local packing
    for packing in zlib zlib-gnu zstd; do
        objcopy --only-keep-debug --compress-debug-sections=$packing "$SHARED/whole" .debug/any.dbg
        objcopy -S --add-gnu-debuglink=.debug/any.dbg "$SHARED/whole" stripped
        record_copy stripped
        assert_inlined
    done
    flyrec symbolize in.jfr out.jfr
    assert_holds "$(flyrec print --events CPUTimeSample out.jfr)" 'program.inner() line: 4'
}

@test "a dwz file is followed, and only the right one" {
    command -v dwz >/dev/null || skip 'no dwz'
    cp "$SHARED/whole" one
    cp "$SHARED/whole" two
    dwz -m common.dwz -M common.dwz one two
    objcopy --compress-debug-sections=zstd common.dwz
    record_copy one
    assert_inlined
    cp "$SHARED/other" common.dwz
    assert_not_inlined 'needs the dwz file common.dwz'
}

@test "a dwz file may hold only strings" {
    command -v dwz >/dev/null || skip 'no dwz'
    cp "$SHARED/whole" one
    cp "$SHARED/other" two
    dwz -m common.dwz -M common.dwz one two
    objcopy --wildcard --remove-section='.debug_[!s]*' common.dwz
    record_copy one
    [[ $(collapse 2>&1) != *'was not found'* ]]
}

@test "MiniDebugInfo names frames as they are recorded, or else as they are read" {
    objcopy --only-keep-debug "$SHARED/whole" mini
    objcopy -S -K main -K outer mini
    xz mini
    objcopy -S --add-section .gnu_debugdata=mini.xz "$SHARED/whole" packed
    record_copy packed
    assert_match "$(collapse --no-lines)" ';main;outer [0-9]'

    FLYREC_OPTIONS=stackdepth=64 flyrec record -o in.jfr -- ./program
    assert_match "$(collapse --no-lines)" ';program\+0x[0-9a-f]+ [0-9]'
    assert_match "$(collapse)" ';main;outer [0-9]'
    assert_match "$(flyrec view hot-methods in.jfr)" $'\nouter +[0-9]'

    truncate -s -40 mini.xz
    objcopy -S --add-section .gnu_debugdata=mini.xz "$SHARED/whole" packed
    record_copy packed
    assert_match "$(collapse)" ';program\+0x[0-9a-f]+ [0-9]'
}

# assert_distinct_names COMPILER
assert_distinct_names() {
    cat >scopes.cpp <<'C'
#include <time.h>
#define INLINE __attribute__((always_inline))
#define SPIN for (long end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) for (int i = 0; i < 999999; i++) asm volatile("")
namespace {
struct Parser { INLINE void run() { SPIN; } };
struct Writer { INLINE void run() { SPIN; } };
struct a_type_whose_name_is_far_too_long_for_any_table_of_sixty_columns;
template <class T> struct Box { INLINE void run() { SPIN; } };
}
inline INLINE void a_function_of_the_kind_that_generic_libraries_have_with_a_name_so_long_that_it_has_to_be_cut() { SPIN; }
template <class F> static inline INLINE void call(F f) { f(); }
int main()
{
    Parser().run();
    Writer().run();
    call([]() INLINE { SPIN; });
    call([]() INLINE { SPIN; }); call([]() INLINE { SPIN; });
    Box<a_type_whose_name_is_far_too_long_for_any_table_of_sixty_columns>().run();
    a_function_of_the_kind_that_generic_libraries_have_with_a_name_so_long_that_it_has_to_be_cut();
}
C
    "$1" -O2 -g -Wl,--build-id scopes.cpp -o scopes
    record_copy scopes
    collapse >stacks
    assert_holds "$(<stacks)" ';main;(anonymous namespace)::Parser::run ' '::Writer::run ' \
        '{lambda at scopes.cpp:16' '{lambda at scopes.cpp:17' '_sixty_columns>::run '
    assert_equal "$(grep -o ';call<[^;]*' stacks | sort -u | wc -l)" 3
    assert_equal "$(grep -o ';main::[^;]*operator()' stacks | sort -u | wc -l)" 3
    assert_holds "$(flyrec view --width 100 hot-methods in.jfr)" '::Box<...>::run in main' \
        '_with_a_name_so_long_that_it_has_to_be_cut in main'
}

@test "members keep their scope and lambdas their place, with gcc" {
    assert_distinct_names g++
}

@test "members keep their scope and lambdas their place, with clang" {
    command -v clang++ >/dev/null || skip 'no clang'
    assert_distinct_names clang++
}

# bats test_tags=unsanitized
@test "an event's stack starts at its commit, not in flyrec's header" {
    cat >emit.c <<'C'
#include <flyrec.h>
int main(void)
{
    flyrec_event *mark = flyrec_event_register(FLYREC_EVENT_SPEC(.name = "test.Mark", .stack_trace = true));
    flyrec_emit(mark, "");
}
C
    cc -O2 -g -Wl,--build-id -I"$BATS_TEST_DIRNAME/../../include" emit.c -o emit \
        -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lflyrec
    record_copy emit
    assert_match "$(collapse --events test.Mark)" ';main 1$'
    flyrec symbolize in.jfr in.jfr
    assert_match "$(collapse --events test.Mark)" ';main 1$'
    assert_holds "$(flyrec print --events test.Mark in.jfr)" 'program.main() line: 5'
}

@test "two long names that differ only at their ends stay two" {
    local long
    long=$(printf 'n%.0s' {1..9000})
    cat >long.c <<C
#include <time.h>
#define SPIN(until) while (clock() < until) for (volatile int i = 0; i < 999999; i++)
void ${long}_one(void) { SPIN(CLOCKS_PER_SEC / 10); }
void ${long}_two(void) { SPIN(CLOCKS_PER_SEC / 5); }
int main(void) { ${long}_one(); ${long}_two(); }
C
    cc -g long.c -o long
    record_copy long
    assert_holds "$(collapse)" ";${long}_one " ";${long}_two "
    flyrec symbolize in.jfr in.jfr
    assert_holds "$(collapse)" ";${long}_one " ";${long}_two "
}

# change_dwarf FILE PYTHON: runs it with `data`, and the `start` and `size` of .debug_info and of
# each later section of DWARF.
change_dwarf() {
    readelf -SW "$1" | sed -nE 's/.*\.debug_(info|abbrev|line|str|rnglists) +PROGBITS +\S+ (\S+) (\S+).*/\2 \3/p' |
        python3 -c 'import random, sys
data = bytearray(open(sys.argv[1], "rb").read())
for start, size in ([int(word, 16) for word in line.split()] for line in sys.stdin):
    exec(sys.argv[2])
open(sys.argv[1], "wb").write(data)' "$@"
}

@test "a damaged or huge debug file costs only lines" {
    record_copy "$SHARED/whole"
    change_dwarf program 'data[start:start + size] = b"\xff" * size'
    assert_not_inlined 'program (is damaged|describes no code)'

    objcopy --compress-debug-sections=zstd "$SHARED/whole" program
    change_dwarf program 'data[start + 8:start + 16] = (1 << 50).to_bytes(8, "little")'
    assert_not_inlined 'over a quarter of all memory'

    local seed
    for seed in {1..20}; do
        cp "$SHARED/whole" program
        change_dwarf program "random.seed($seed + start); data[start + random.randrange(size)] ^= 1 << $seed % 8"
        assert_match "$(collapse)" ';main;([^;]*;)*outer[; ]'
    done
}

# bats test_tags=unsanitized
@test "a libdw that crashes or cannot be loaded costs only lines" {
    record_copy "$SHARED/whole"
    echo 'int dwarf_haspc(void) { __builtin_trap(); }' >crash.c
    cc -shared -fPIC crash.c -o libdw.so.1
    LD_LIBRARY_PATH=$PWD assert_not_inlined 'undefined symbol: .*install libdw'
    echo 'void gelf_update_shdr(void) {}' | cc -shared -fPIC -x c - -o libdw.so.1
    LD_LIBRARY_PATH=$PWD assert_not_inlined 'undefined symbol: .*install libdw'

    # It passes all other calls on to the real one, under another name.
    python3 -c 'import sys
open("libdx.so.1", "wb").write(open(sys.argv[1], "rb").read().replace(b"libdw.so.1", b"libdx.so.1"))' \
        "$(cc -print-file-name=libdw.so.1)"
    cc -shared -fPIC crash.c -Wl,--no-as-needed libdx.so.1 -o libdw.so.1
    LD_LIBRARY_PATH=$PWD assert_not_inlined 'program is damaged, or too large to read'
}

# Builds ./namesakes from two files, with the options given.
build_namesakes() {
    cat >spin.h <<'C'
#include <time.h>
#define SPIN for (long end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) for (int i = 0; i < 999999; i++) __asm__ volatile("")
#define APART __attribute__((noipa))
C
    cat >one.cpp <<'C'
#include "spin.h"
struct Row {
    __attribute__((always_inline)) void at(int) { SPIN; }
    __attribute__((always_inline)) void at(int) const { SPIN; }
};
APART void f(int) { SPIN; }
APART void f(double) { SPIN; }
APART void lone(char) { SPIN; }
extern "C" void first(), second();
int main() { f(1), f(1.0), lone(0), Row().at(0), ((const Row &)Row()).at(0), first(), second(); }
C
    local name
    for name in first second; do
        mkdir $name
        printf '#include "../spin.h"\nstatic APART void helper(void) { SPIN; }\nvoid %s(void) { helper(); }\n' $name >$name/util.c
    done
    cc -O2 -Wl,--build-id "$@" one.cpp ./*/util.c -o namesakes
    record_copy namesakes
}

leaves() {
    collapse "$@" | sed 's/ [0-9]*$//; s/;clock.*//' | grep -o 'main;.*' | sort -u
}

@test "overloads and static functions of one name are told apart, and no others" {
    build_namesakes -g
    run -0 flyrec view functions in.jfr
    assert_holds "$output" ' f(int) ' ' f(double) ' ' lone ' ' helper(first/util.c) ' ' helper(second/util.c) ' \
        ' Row::at(int) in main ' ' Row::at(int | const) in main '
    run -0 leaves --filter 'f(double);helper'
    assert_holds "$output" 'main;f(int)'
    [[ $output != *double* && $output != *helper* ]]
    run -0 flyrec view callers 'helper(second/util.c)' in.jfr
    [[ $output == *'helper(second/util.c)'* && $output != *first* ]]

    local before
    before=$(flyrec view functions in.jfr)
    flyrec symbolize in.jfr kept.jfr
    rm program
    assert_equal "$(flyrec view functions kept.jfr)" "$before"
    run -0 flyrec diff --json in.jfr kept.jfr
    [[ $output == *'"f"'* && $output != *'f('* ]]
}

@test "symbols tell overloads apart, also those that a stripped program exports" {
    build_namesakes -s -rdynamic
    run -0 flyrec view functions in.jfr
    assert_holds "$output" ' f(int) ' ' f(double) ' ' lone '
}
