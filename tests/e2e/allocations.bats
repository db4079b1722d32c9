#!/usr/bin/env bats
# flyrec record --alloc: what is sampled, and what it weighs. leaks.bats has what grows.
# Each margin is more than six standard deviations.
# shellcheck disable=SC2154 # bats sets $stderr.
# bats file_tags=unsanitized

load lib/helpers
load lib/memory
load lib/runtimes

BLOCKS=$PROGRAMS/blocks
LIBRARIES=/usr/lib/x86_64-linux-gnu
MIB=1048576

# assert_sites FILE FUNCTION...: each has allocated 24 MB, and keeps half.
assert_sites() {
    local name
    flyrec view allocations --json "$1" >allocated
    flyrec view leaks --json "$1" >alive
    for name in "${@:2}"; do
        assert_near "$(jq --arg name "$name" 'select(.Function == $name) | .Bytes' allocated)" 24200000 17
        assert_near "$(jq --arg name "$name" 'select(.Function == $name) | .Live' alive)" 12100000 25
    done
}

assert_calls() {
    assert_sites "$1" by_malloc by_calloc by_realloc by_reallocarray by_memalign by_aligned_alloc \
        by_posix_memalign by_strdup tiny large
}

assert_operators() {
    assert_sites "$1" by_new by_new_array by_nothrow by_aligned by_vector
}

@test "each of malloc's relatives has the right sums, for small and large blocks" {
    flyrec record --alloc-interval 16k -o calls.jfr -- "$BLOCKS" calls
    assert_calls calls.jfr
    assert_equal "$(allocated calls.jfr large)" 24000000
    assert_near "$(cell allocations calls.jfr tiny Blocks)" 600000 10
    judge calls.jfr
    assert_near "$(weight_of calls.jfr jdk.ObjectAllocationSample by_strdup)" 24000000 10
    assert_equal "$(count calls.jfr 'type == "flyrec.LiveSet"')" 1
    assert_near "$(weight_of calls.jfr jdk.OldObjectSample tiny)" 12000000 25
    assert_all calls.jfr 'type == "jdk.OldObjectSample" && begins("tiny")' '!truncated && has("main")'
}

@test "C++'s operators count once, for the function that used them or a container" {
    run -0 --separate-stderr flyrec record --alloc-interval 16k -o new.jfr -- "$PROGRAMS/objects"
    assert_equal "$output" caught
    assert_operators new.jfr
}

@test "jemalloc, tcmalloc and mimalloc stay the allocator, and their own mappings do not count" {
    local name
    for name in jemalloc.so.2 tcmalloc.so.4 mimalloc.so.2; do
        LD_PRELOAD=$LIBRARIES/lib$name flyrec record --alloc-interval 16k -o c.jfr -- "$BLOCKS" calls
        assert_calls c.jfr
        assert_between "$(jq -s '[.[] | select(.Kind == "mmap") | .Bytes] | add // 0' allocated)" 0 $MIB
        # mimalloc aborts where the others throw. A script puts the library before ours.
        # shellcheck disable=SC2016 # The inner shell expands these.
        run flyrec record --alloc-interval 16k -o new.jfr -- \
            sh -c 'ulimit -c 0; LD_PRELOAD=$0:$LD_PRELOAD exec "$1"' "$LIBRARIES/lib$name" "$PROGRAMS/objects"
        [[ $name == mimalloc* ]] || assert_holds "$output" caught
        assert_operators new.jfr
    done
}

@test "a linked jemalloc is followed through its own calls too" {
    cat >mixed.c <<'END'
#include <stdlib.h>
void *mallocx(size_t, int), sdallocx(void *, size_t, int);
void *volatile kept;
int main(void) { sdallocx(kept = malloc(1 << 20), 1 << 20, 0); kept = mallocx(2 << 20, 0); return 0; }
END
    # So many libraries push the table of their names far down the dynamic section.
    cc -shared -o lib0.so -x c /dev/null
    for i in {1..70}; do cp lib0.so "lib$i.so"; done
    cc -o mixed mixed.c "$LIBRARIES/libjemalloc.so.2" -Wl,--no-as-needed "$PWD"/lib*.so
    flyrec record --alloc -o mixed.jfr -- ./mixed
    assert_equal "$(allocated mixed.jfr main)" $((3 * MIB))
    assert_equal "$(live mixed.jfr main)" $((2 * MIB))
}

@test "an allocator inside the executable is named, in the summary and in the views" {
    cat >own.c <<'END'
#include <stddef.h>
void *__libc_malloc(size_t);
void *malloc(size_t size) { return __libc_malloc(size); }
int main(void) { return !malloc(1 << 20); }
END
    cc -o own own.c
    run -0 --separate-stderr flyrec record --alloc -o own.jfr -- ./own
    assert_holds "$stderr" 'malloc of own is not sampled, because its allocator is inside the executable'
    [[ $stderr != *'nothing was lost'* ]]
    assert_holds "$(flyrec view leaks own.jfr)" 'inside the executable'
}

@test "an allocator that does not load leaves no trace of its functions" {
    local library
    printf '%s\n' 'void mallocx(void) __attribute__((weak)), _Znwm(void) __attribute__((weak));' \
        'int main(void) { return mallocx || _Znwm; }' | cc -fPIC -xc -o probe -
    echo 'int unused;' | cc -shared -xc -o libmalloc_helper.so -
    for library in /nowhere/libjemalloc.so.2 libjemalloc.so.99 "$PWD/libmalloc_helper.so"; do
        # shellcheck disable=SC2016 # The inner shell expands these.
        flyrec record --alloc -- sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec ./probe' "$library"
    done
    LD_PRELOAD=libjemalloc.so.2 flyrec record --alloc-interval 16k -o new.jfr -- "$PROGRAMS/objects"
    assert_operators new.jfr
}

@test "glibc's debugging allocator stays in charge, and is named" {
    printf '#include <malloc.h>\nint main(void) { return malloc_usable_size(malloc(100)); }\n' |
        cc -xc -o checked -
    # shellcheck disable=SC2016 # The inner shell expands it.
    run -100 --separate-stderr flyrec record --alloc -- \
        sh -c 'MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0:$LD_PRELOAD exec ./checked'
    assert_holds "$stderr" "malloc of checked is not sampled, because it has glibc's debugging allocator"
}

@test "C23's frees are followed, and calls that cannot be are named" {
    cat >frees.c <<'END'
#include <stdlib.h>
void free_sized(void *, size_t) __attribute__((weak)), mi_free(void *);
int main(void) { free_sized(malloc(4 << 20), 4 << 20); mi_free(malloc(1)); }
END
    cc -fPIC -o frees frees.c "$LIBRARIES/libmimalloc.so.2"
    flyrec record --alloc -o frees.jfr -- ./frees
    assert_between "$(live frees.jfr main)" 0 $MIB
    assert_holds "$(flyrec view leaks frees.jfr)" 'mi_free or tc_free of frees is not sampled'

    echo 'void *__libc_malloc(long); void *malloc(unsigned long n) { return __libc_malloc(n); }' |
        cc -shared -fPIC -xc -o libapp.so -
    LD_PRELOAD=$PWD/libapp.so flyrec record --alloc -o app.jfr -- "$BLOCKS" loader
    assert_holds "$(flyrec view leaks app.jfr)" 'that library is also its allocator'
}

@test "a program with a sanitizer runs, and is named" {
    echo 'int main(void) { return 0; }' | cc -fsanitize=address -xc -o guarded -
    run -0 --separate-stderr flyrec record --alloc -- ./guarded
    assert_holds "$stderr" 'malloc of guarded is not sampled, because it has a sanitizer'
}

@test "without --alloc nothing is interposed, and with it the environment stays as it was" {
    # shellcheck disable=SC2016 # The inner shell expands it.
    local script='grep -c libflyrec-alloc /proc/self/maps; echo "$LD_PRELOAD"'
    flyrec record -o plain.jfr -- sh -c "$script" >plain
    flyrec record --alloc -- sh -c "$script" >sampled
    assert_equal "$(head -1 plain)" 0
    assert_between "$(head -1 sampled)" 1 9
    assert_equal "$(tail -1 sampled)" "$(tail -1 plain)"
    assert_holds "$(flyrec view leaks plain.jfr)" "'flyrec record --alloc' takes them"
}

@test "anonymous mappings count, as far as they stay mapped" {
    flyrec record --alloc -o maps.jfr -- "$BLOCKS" mappings
    assert_equal "$(allocated maps.jfr map_cut)" $((16 * MIB))
    assert_equal "$(live maps.jfr map_cut)" $((12 * MIB))
    assert_equal "$(live maps.jfr map_committed)" $((5 * MIB))
    assert_equal "$(live maps.jfr remap_anonymous)" $((7 * MIB))
    assert_equal "$(live maps.jfr map_gone)" 0
    assert_equal "$(allocated maps.jfr map_reserved)" 0
    assert_equal "$(allocated maps.jfr remap_file)" 0
}

@test "threads that unmap one mapping in pieces leave none of it" {
    flyrec record --alloc -o p.jfr -- "$BLOCKS" pieces 40
    assert_equal "$(allocated p.jfr map_gone)" $((40 * 256 * MIB))
    assert_equal "$(live p.jfr map_gone)" 0
}

@test "a call that fails keeps its result and errno, and a failed realloc its block" {
    local interval
    "$BLOCKS" failures >expected
    assert_holds "$(<expected)" 'malloc null 12'
    for interval in 0 512k; do
        flyrec record --alloc-interval $interval -o f.jfr -- "$BLOCKS" failures | diff - expected
        assert_equal "$(live f.jfr by_malloc)" $MIB
        assert_equal "$(live f.jfr by_calloc)" 0
    done
}

@test "a forked child has its parent's blocks, which count once, and frees only its own copies" {
    local options
    for options in '' stackdepth=512; do
        env ${options:+FLYREC_OPTIONS=$options} "$FLYREC" record --alloc -o f.jfr -- "$BLOCKS" forks >out
        assert_equal "$(live f.jfr before_fork --process "$(value_of parent out)")" $((6 * MIB))
        assert_equal "$(live f.jfr before_fork --process "$(value_of child out)")" $((5 * MIB))
        assert_equal "$(live f.jfr before_fork)" $((7 * MIB))
        assert_equal "$(live f.jfr in_child)" $((8 * MIB))
        assert_equal "$(cell leaks f.jfr in_child Process)" "$(value_of child out)"
        assert_equal "$(cell leaks f.jfr before_fork Process)" several
    done
}

@test "a parent's new block is not taken for its child's old one at that address" {
    assert_equal "$(flyrec record --alloc-interval 64k -o r.jfr -- "$BLOCKS" reuse)" 'same 1'
    assert_equal "$(live r.jfr before_fork)" 204800
}

@test "short threads have their share, also as they exit, and free the blocks of others" {
    flyrec record --alloc-interval 64k -o t.jfr -- "$BLOCKS" threads 3000
    assert_near "$(allocated t.jfr in_short_thread)" $((3000 * 10240)) 30
    assert_equal "$(live t.jfr in_destructor)" $((3000 * 102400))
    assert_equal "$(live t.jfr by_malloc)" 0
    assert_equal "$(live t.jfr by_calloc)" 0
}

@test "blocks from before main, from before flyrec has started, and from dlsym are seen" {
    printf '#include <stdlib.h>\nvoid *early;\n%s\n' \
        '__attribute__((constructor)) void first(void) { free(malloc(1 << 20)); early = malloc(3 << 20); }' |
        cc -shared -fPIC -fno-builtin -Wl,-z,initfirst -xc -o libfirst.so -
    LD_PRELOAD=$PWD/libfirst.so flyrec record --alloc-interval 0 -o l.jfr -- "$BLOCKS" loader |
        diff - <("$BLOCKS" loader)
    assert_equal "$(live l.jfr first)" $((3 * MIB))
    assert_equal "$(live l.jfr in_constructor)" $MIB
    assert_between "$(allocated l.jfr loader)" 1 $MIB
}

@test "an interval of 0 takes every call, and a full live set is thinned without bias" {
    flyrec record --alloc-interval 0 -o many.jfr -- "$BLOCKS" many 20000
    assert_equal "$(cell allocations many.jfr tiny Samples)" 20000
    assert_equal "$(allocated many.jfr by_malloc)" 8000000
    assert_between "$(cell leaks many.jfr by_malloc Samples)" 2000 8192
    assert_near "$(live many.jfr by_malloc)" 8000000 10
    assert_near "$(live many.jfr tiny)" 800000 35
    assert_equal "$(live many.jfr large)" $((3 * MIB))
    assert_holds "$(flyrec view leaks many.jfr)" 'The live set was full'
}

@test "a loop over one large buffer is sampled less often, and keeps its sum" {
    flyrec record --alloc -o storm.jfr -- "$BLOCKS" storm 2000000
    assert_between "$(cell allocations storm.jfr large Samples)" 1000 500000
    assert_near "$(allocated storm.jfr large)" $((2000000 * MIB)) 60
}

@test "forks and signal handlers find no lock held" {
    run -0 --separate-stderr timeout -s KILL 120 "$FLYREC" record --alloc-interval 0 -- "$BLOCKS" tumult 40
    assert_equal "$output" 'done'
}

@test "Debian's Python, whose malloc has an address in the executable, runs and is sampled" {
    PYTHONMALLOC=malloc flyrec record --alloc-interval 64k -o py.jfr -- /usr/bin/python3 -c \
        'import os; kept = [bytearray(50000) for _ in range(1000)]; os._exit(0)'
    assert_near "$(flyrec view leaks --json py.jfr | jq -s '[.[].Live // 0] | add')" 51000000 15
}

@test "a stripped library's allocator is passed over, with its unnamed part" {
    flyrec record --alloc -o sql.jfr -- /usr/bin/sqlite3 :memory: 'select length(randomblob(9000000))'
    assert_match "$(flyrec convert --to collapsed --events ObjectAllocationSample sql.jfr)" 'sqlite3VdbeExec;[^;]* 900000'
}

@test "Python's and Node's native blocks belong to their functions" {
    require_tool python312
    require_tool node
    printf 'import os\ndef hoard(): return bytearray(4 << 20)\nkept = hoard()\nos._exit(0)\n' >hoard.py
    flyrec record --alloc --python -o py.jfr -- "$(tool python312)/bin/python3" hoard.py
    assert_near "$(live py.jfr "hoard ($PWD/hoard.py)")" $((4 * MIB)) 30
    echo 'function hoard() { return Buffer.alloc(4 << 20); } globalThis.kept = hoard(); process.exit(0);' >hoard.js
    flyrec record --alloc -o js.jfr -- "$(tool node)/bin/node" hoard.js
    assert_near "$(live js.jfr "hoard ($PWD/hoard.js:1)")" $((4 * MIB)) 30
}

@test "a JVM's native blocks are told apart from its objects" {
    cat >Both.java <<'END'
public class Both {
    static Object kept;
    static void onHeap() { for (int i = 0; i < 300_000; i++) kept = new byte[1000]; }
    static void offHeap() { kept = java.nio.ByteBuffer.allocateDirect(32 << 20); }
    public static void main(String[] arguments) { onHeap(); offHeap(); }
}
END
    javac Both.java
    flyrec record --alloc --jvm-events -o both.jfr -- java -cp . Both
    flyrec view allocations --json --limit 9999 both.jfr >rows
    grep -q '"table":"Java.s allocations".*"Kind":"Java","Function":"Both.onHeap"' rows
    grep -q '"table":"Native allocations".*"Kind":"heap","Function":"Both.offHeap"' rows
    assert_near "$(live both.jfr Both.offHeap)" $((32 * MIB)) 10
    [[ $(flyrec view leaks --json --limit 9999 both.jfr) != *'"Kind":"Java"'* ]]
    judge both.jfr
    assert_some both.jfr 'type == "jdk.ObjectAllocationSample" && field("objectClass") == "native.malloc"'
}

@test "--alloc-interval refuses what is no size" {
    local bad
    for bad in lots -1 2G; do
        run -2 --separate-stderr flyrec record --alloc-interval "$bad" -- true
        assert_holds "$stderr" "--alloc-interval cannot be '$bad'"
    done
}
