#!/usr/bin/env bats
# The overview, the views of functions and processes, and what all views take.
# shellcheck disable=SC2016,SC2154

load lib/helpers
load lib/container
load lib/runtimes

setup_file() {
    enter_folder "$SHARED"
    cc -O1 -g -D_GNU_SOURCE -o shop "$BATS_TEST_DIRNAME/../programs/foreign/shop.c" \
        -I"$BATS_TEST_DIRNAME/../../include" -L"$BUILD/lib" -lflyrec -Wl,-rpath,"$BUILD/lib"
    flyrec record --cpu 4ms -o 'a run.jfr' -- sh -c './shop; ./shop crash; /bin/false; /bin/true; /bin/true'
    cp 'a run.jfr' run.jfr
}

# rows JQ-PROGRAM ARGUMENT...: of that view of the run.
rows() {
    flyrec view --json "${@:2}" "$SHARED/run.jfr" | jq -rs "map(select(.table)) | $1"
}

@test "a lone file gives the overview, in which a child's crash is the child's" {
    cd "$SHARED"
    run -0 flyrec view 'a run.jfr'
    assert_match "$output" $'Command: sh -c ./shop[^\n]*\nEnding:  exit 0\nKilled:  shop \\(process [0-9]+\\), by SIGABRT\n +in abort < [^\n]*\nMemory: '
    assert_holds "$output" 'Time of all threads: CPU' price_cart
    assert_match "${lines[-1]}" "^For more: flyrec view (functions|waits) 'a run.jfr'\$"
}

@test "functions has self and total time, and counts recursion once" {
    assert_near "$(rows 'map(select(.Function == "price_cart"))[0].Total / 1e6' functions)" 300 25
    assert_between "$(rows 'map(select(.Function == "serve"))[0] | .Self / .Total' functions)" 0 0.1
    assert_between "$(rows 'map(.["Total %"]) | max' functions)" 90 100
}

@test "callers has a tree each way, and takes a frame as print shows it" {
    local name
    for name in price_cart 'price_c*' 'shop.price_cart()'; do
        assert_equal "$(rows 'map(select(.table == "Callers") | "\(.Depth) \(.Function)")[:3] | join("|")' callers "$name")" \
            '0 price_cart|1 serve|2 main'
    done
    assert_equal "$(rows 'map(select(.table == "Callees").Function)[:2] | join("|")' callers serve)" 'serve|price_cart'
    run -1 flyrec view callers price_kart "$SHARED/run.jfr"
    assert_holds "$output" "did you mean 'price_cart'"
    run -2 flyrec view callers "$SHARED/run.jfr"
}

@test "lines has the source text, and says what has no lines" {
    assert_equal "$(rows 'map(select(.Function == "serve")) | max_by(.Total).Source' lines)" 'price_cart(3);'
    assert_holds "$(flyrec view --no-lines lines "$SHARED/run.jfr")" 'is in code without lines'
}

@test "processes sums up by command" {
    assert_equal "$(rows 'map("\(.Count) \(.Command): \(.Endings)") | sort | join("|")' --process '/bin/[ft]*' processes)" \
        '1 false: exit 1|2 true: exit 0 (2)'
    assert_equal "$(rows '.[0] | "\(.Command): \(.Endings)"' processes)" 'shop: SIGABRT (1), exit 0 (1)'
    assert_between "$(rows '.[0] | .CPU / 1e6' processes)" 400 900
    assert_between "$(rows '.[0] | .Wall / .CPU' processes)" 0.9 1000
}

@test "--process picks by command line or pid, in the JDK's views too" {
    local pid
    pid=$(rows '.[0]["Child Process Id"]' 'ChildEnd{signal=6}' | tr -d ,)
    assert_equal "$(rows 'map(select(.Function | test("cart|last_words"))) | map(.Function | sub(".* in "; "")) | unique[]' --process "$pid" functions)" last_words
    assert_match "$(rows '.[0].Method' --process '*crash' hot-methods)" 'last_words$'
}

@test "a process goes by the name that it was called by, and by each program that it ran" {
    ln -s /bin/sleep nap
    mkfifo go
    start_flyrec record -- sh -c 'read -r line <go; exec ./nap 0'
    wait_until flyrec cmd "$started" JFR.dump filename=early.jfr
    echo >go
    finish_flyrec
    local name
    for name in sh nap sleep; do
        assert_equal "$(flyrec view --json --process "$name" processes flyrec.jfr | jq -r .Command)" nap
    done
    assert_holds "$(flyrec view --process sh flyrec.jfr)" 'Command: sh -c read' ' --process sh flyrec.jfr'
}

@test "a command that is killed keeps its CPU time" {
    run flyrec record -- "$PROGRAMS/sleepers" killed 1300
    assert_between "$(flyrec view --json processes flyrec.jfr | jq '.CPU / 1e6')" 1295 1500
}

# bats test_tags=unsanitized
@test "two recordings with one pid are two processes" {
    require_containers
    local name
    for name in first second; do
        ln -s "$PROGRAMS/spin" "$name"
        "${CONTAINER[@]}" "$FLYREC" record -o "$name.jfr" -- "./$name" 200
    done
    assert_equal "$(flyrec view --json processes first.jfr second.jfr | jq -r .Command | sort | xargs)" 'first second'
    assert_near "$(flyrec view --json --process first functions first.jfr second.jfr | jq -s 'map(.Total // 0) | max / 1e6')" 200 30
}

# bats test_tags=unsanitized
@test "and each keeps its own crash" {
    require_containers
    ulimit -c 0
    local how
    for how in write abort; do
        run "${CONTAINER[@]}" "$FLYREC" record -o $how.jfr -- \
            sh -c '"$0/spin" 200; exec "$0/crashes" $1' "$PROGRAMS" $how
    done
    assert_holds "$(flyrec view write.jfr abort.jfr)" ' in touch < crash' ' in abort < crash'
}

@test "--during and a type take tests on fields" {
    assert_equal "$(rows 'map(.Path) | join(" ")' 'shop.Request{path=/c*,status=200}')" /cart
    assert_match "$(rows '.[0].Function' --during 'shop.Request{path=/home}>1ms' functions)" 'render_home$'
    assert_equal "$(rows length 'shop.Request{eventThread=sho*}')" 2
    run -1 flyrec view 'shop.Request{statsu=1}' "$SHARED/run.jfr"
    assert_holds "$output" "no field 'statsu'"
    run -2 flyrec view --during 'shop.Request{path}' functions "$SHARED/run.jfr"
    assert_holds "$output" 'TYPE{FIELD=VALUE'
}

@test "a table of events can be sorted and cut" {
    assert_equal "$(rows 'map(.Path) | join(" ")' --sort status shop.Request)" '/home /cart'
    assert_equal "$(rows 'map(.Path) | join(" ")' --sort path --limit 1 shop.Request)" /cart
    assert_equal "$(rows 'map(.Number) | join(" ")' --sort number --limit 3 shop.Tick)" '100 99 98'
    assert_equal "$(flyrec view --limit 3 shop.Tick "$SHARED/run.jfr" | tail -1)" 'and 98 more'
    run -1 flyrec view --sort colour shop.Request "$SHARED/run.jfr"
    assert_holds "$output" "no field 'colour'"
}

@test "a filter applies to the JDK's views, and takes a frame as print shows it" {
    assert_match "$(rows '.[0].Method' hot-methods)" 'price_cart$'
    assert_equal "$(rows '.[0].Method' --filter 'shop.price_cart()' hot-methods)" serve
}

@test "each part of a selection that matches nothing warns" {
    local option
    for option in --events=Nothing --thread=nobody --process=nobody --filter=nothing --during=Nothing --begin=+1h; do
        run -0 --separate-stderr flyrec view "$option" functions "$SHARED/run.jfr"
        # shellcheck disable=SC2154 # run sets it.
        assert_match "$stderr" "warning: .*${option%=*}"
    done
    run -0 --separate-stderr flyrec view --thread shop --filter main --begin +0s --process shop functions "$SHARED/run.jfr"
    [[ $stderr != *warning* ]]
}

@test "an empty view says how to record what it needs" {
    flyrec record --cpu 1s --wall off -- true
    assert_holds "$(flyrec view functions flyrec.jfr)" 'no CPU samples' 'flyrec record --cpu'
    run -0 flyrec view contention-by-site flyrec.jfr
    assert_holds "$output" 'No events found' 'jdk.JavaMonitorEnter#enabled=true'
}

@test "a program's name stays text, on a terminal and in JSON" {
    local name=$'a"\033[31m'
    cp /bin/true "$name"
    flyrec record -- "./$name"
    run -0 flyrec view flyrec.jfr
    assert_holds "$output" 'a"\x1b[31m'
    assert_equal "$(flyrec view --json processes flyrec.jfr | jq -r .Command)" 'a"\x1b[31m'
    flyrec view --json flyrec.jfr | jq -e .
}

# bats test_tags=unsanitized
@test "a language's own functions come first, and --all-frames shows the rest" {
    require_node
    echo 'function hashAll() { for (let i = 0; i < 300; i++) require("crypto").pbkdf2Sync("a", "b", 3000, 32, "sha256") }
          hashAll()' >work.js
    flyrec record --cpu 4ms -- node work.js
    top() { flyrec view --json --limit 1 "$@" functions flyrec.jfr | jq -r 'select(.table) | .Module'; }
    assert_match "$(top)" '^<jit>$'
    assert_holds "$(flyrec view callers hashAll flyrec.jfr)" Callers pbkdf2Sync
    assert_match "$(top --all-frames)" '^[a-z]'
}
