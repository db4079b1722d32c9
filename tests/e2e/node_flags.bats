#!/usr/bin/env bats
# What flyrec's flags do to V8's code caches, and the switch that leaves the flags alone.
# bats file_tags=unsanitized

load lib/helpers
load lib/runtimes

# V8 makes this number of its version and its flags.
TAG='v8.cachedDataVersionTag()'

setup() {
    local newest
    newest=$(tool node)
    require_node
    NODES=(node ${newest:+"$newest/bin/node"})
    enter_folder "$BATS_TEST_TMPDIR"
}

@test "--no-node-flags and nodeflags=false leave V8's flags as they are, and say what that costs" {
    record_in option --no-node-flags -- sh -c "node -p '$TAG'; true"
    FLYREC_OPTIONS=nodeflags=false record_in variable -- node -p "$TAG"
    for name in option variable; do
        assert_equal "$(<$name.out)" "$(node -p "$TAG")"
        assert_match "$(<$name.said)" 'not named, because of --no-node-flags or nodeflags=false'
    done
}

@test "with the switch, Node loads its built-in modules from its code cache as in a plain run" {
    export NODE_DEBUG_NATIVE=CODE_CACHE
    node -e 'require("http")' 2>plain.said
    record_in off --no-node-flags -- node -e 'require("http")'
    grep -qi 'code cache' plain.said
    assert_equal "$(grep -i 'code cache' off.said)" "$(grep -i 'code cache' plain.said)"
}

@test "a plain run's code cache is rejected, and the program goes on; the switch keeps it" {
    for node in "${NODES[@]}"; do
        enter_folder "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
        assert_equal "$("$node" "$SCRIPTS/cached.js" cache)" made
        record_in on -- "$node" "$SCRIPTS/cached.js" ../cache
        record_in off --no-node-flags -- "$node" "$SCRIPTS/cached.js" ../cache
        assert_equal "$(<on.out) $(<off.out)" 'rejected accepted'
    done
}

@test "a recorded run's code cache serves the next, and the functions from it have names" {
    for node in "${NODES[@]}"; do
        enter_folder "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
        for name in made accepted; do
            record_in $name -- "$node" --max-opt=0 "$SCRIPTS/cached.js" ../cache 200
            assert_equal "$(<$name.out)" $name
        done
        judge_runs
        assert_most made 'calls ~ /;spin /' 'has("spin (/app/spin.js:6)")'
        # Newer versions of V8 give a wrong line here.
        assert_most accepted 'calls ~ /;spin /' 'calls ~ /;spin \(.app.spin.js:[0-9]+\)/'
    done
}

@test "Node's compile cache gets one folder for all recorded runs, and the plain one is untouched" {
    require_tool node
    export NODE_COMPILE_CACHE=$PWD/caches
    "${NODES[-1]}" "$SCRIPTS/work.js" 0
    cp -R caches before
    record_in first -- "${NODES[-1]}" "$SCRIPTS/work.js" 0
    record_in second -- "${NODES[-1]}" "$SCRIPTS/work.js" 0
    run diff -r before caches
    assert_equal "${#lines[@]}" 1
    assert_match "$output" '^Only in caches: '
}

@test "the switch leaves a perf map that the user asked for, and its names" {
    record_in own --no-node-flags -- node --perf-basic-prof "$SCRIPTS/work.js" 300
    rm "/tmp/perf-$(value_of pid own.out).map"
    judge_runs
    (($(count own "sample && has(\"leaf ($SCRIPTS/work.js:4)\")") > 0))
    assert_equal "$(grep -c 'not named' own.said)" 0
}

@test "the user's --no-interpreted-frames-native-stack wins, and spares V8's code space" {
    local script='
        const all = eval("[" + Array.from({ length: 10000 }, (_, i) => "() => " + i) + "]");
        all.forEach(each => each());
        v8.getHeapSpaceStatistics().find(space => space.space_name == "code_space").space_used_size'
    for node in "${NODES[@]}"; do
        enter_folder "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
        record_in with -- "$node" -p "$script"
        record_in argument -- "$node" --no-interpreted-frames-native-stack -p "$script"
        NODE_OPTIONS=--no-interpreted-frames-native-stack record_in variable -- "$node" -p "$script"
        for name in argument variable; do
            assert_between "$(<$name.out)" 0 "$(<with.out) / 4"
        done
    done
}

@test "a Node that runs out of memory is told what the flags take" {
    ulimit -c 0
    run flyrec record -- node --max-old-space-size=16 -e 'for (const all = []; ; ) all.push([all.length])'
    assert_holds "$output" SIGABRT 'if Node ran out of memory'
}
